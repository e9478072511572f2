/* Several requests of one thread. Its waiter stays registered, so other threads can read for it. */
#include "waiter.h"

/* No request has this key, as 0 is not a management class. */
constexpr uint64_t NO_KEY = 0;

struct group_response {
	struct group_response *next;
	struct received_mad packet;
};

/* demux->lock protects every member except `read_buffer`. */
struct demux_group {
	struct waiter waiter;
	struct received_mad read_buffer;
	struct group_response *responses; /* by slot */
	struct group_response *arrived;	  /* list of those that have not been returned */
	size_t slot_count;
	uint64_t keys[]; /* by slot: the key that it awaits */
};

struct demux_group *demux_group_create(struct mad_demux *demux, size_t slot_count)
{
	struct demux_group *group = calloc(1, sizeof(*group) + slot_count * sizeof(uint64_t));
	struct group_response *responses = calloc(slot_count, sizeof(*responses));

	if (!group || !responses) {
		free(group);
		free(responses);
		return nullptr;
	}
	group->waiter = (struct waiter){ .demux = demux,
					 .group = group,
					 .packet = &group->read_buffer,
					 .condvar = PTHREAD_COND_INITIALIZER };
	group->responses = responses;
	group->slot_count = slot_count;
	pthread_mutex_lock(&demux->lock);
	waiter_add(&group->waiter);
	pthread_mutex_unlock(&demux->lock);
	return group;
}

void demux_group_destroy(struct demux_group *group)
{
	if (!group)
		return;
	waiter_remove(&group->waiter);
	free(group->responses);
	free(group);
}

bool demux_group_accept(struct demux_group *group, uint64_t key, struct received_mad *response)
{
	size_t slot = 0;

	while (slot < group->slot_count && group->keys[slot] != key)
		slot++;
	if (slot == group->slot_count || key == NO_KEY)
		return false;
	free(response->reassembled);
	response->reassembled = nullptr;
	group->keys[slot] = NO_KEY;
	group->responses[slot] = (struct group_response){ group->arrived, *response };
	group->arrived = &group->responses[slot];
	return true;
}

static void discard_response(struct demux_group *group, size_t slot)
{
	struct group_response **link = &group->arrived;

	while (*link && *link != &group->responses[slot])
		link = &(*link)->next;
	if (*link)
		*link = (*link)->next;
}

/* Stores the key before sending, since another thread may read the response immediately. */
int demux_group_send(struct demux_group *group, size_t slot, int fd, struct mad_request *request)
{
	struct mad_demux *demux = group->waiter.demux;
	int err;

	pthread_mutex_lock(&demux->lock);
	group->keys[slot] = waiter_get_match_key(umad_get_mad(request->buffer));
	err = waiter_send_request(demux, fd, request);
	if (err) {
		group->keys[slot] = NO_KEY;
		discard_response(group, slot);
	}
	pthread_mutex_unlock(&demux->lock);
	return err;
}

bool demux_group_cancel(struct demux_group *group, size_t slot)
{
	bool was_pending;

	pthread_mutex_lock(&group->waiter.demux->lock);
	was_pending = group->keys[slot] != NO_KEY;
	group->keys[slot] = NO_KEY;
	pthread_mutex_unlock(&group->waiter.demux->lock);
	return was_pending;
}

int demux_group_wait(struct demux_group *group, int fd, int timeout, size_t *slot,
		     struct received_mad *response)
{
	struct mad_demux *demux = group->waiter.demux;
	int err;

	pthread_mutex_lock(&demux->lock);
	group->waiter.completed = group->arrived;
	err = waiter_wait_for_mad(&group->waiter, fd, timeout);
	if (!err) {
		*slot = group->arrived - group->responses;
		*response = group->arrived->packet;
		group->arrived = group->arrived->next;
	}
	waiter_hand_over_and_unlock(demux);
	return err;
}
