#include "soft/cm/id.h"

#include "soft/cm/binding.h"
#include "soft/cm/connection.h"
#include "soft/cm/descriptor.h"
#include "soft/cm/event.h"
#include "soft/cm/handle.h"
#include "soft/cm/timer.h"
#include "soft/cm/util.h"

enum { DEFAULT_ACK_TIMEOUT = 19, PSN_MASK = 0xffffff };

int cm_id_create(struct cm_channel *channel, uint16_t port_space, uint8_t qp_type,
		 struct cm_id **result)
{
	struct cm_id *id = calloc(1, sizeof(*id));

	if (!id || cm_handle_allocate(&cm_manager.ids, id, &id->handle)) {
		free(id);
		return ENOMEM;
	}
	id->channel = channel;
	id->port_space = port_space;
	id->qp_type = qp_type;
	id->ack_timeout = DEFAULT_ACK_TIMEOUT;
	id->local.psn = cm_get_random() & PSN_MASK;
	id->local.qkey = CM_DATAGRAM_QKEY;
	TAILQ_INIT(&id->queued_events);
	TAILQ_INIT(&id->reserved_events);
	TAILQ_INIT(&id->groups);
	if (channel)
		TAILQ_INSERT_TAIL(&channel->ids, id, channel_link);
	*result = id;
	return 0;
}

void cm_id_attach_connection(struct cm_id *id, uint32_t index, enum cm_side side)
{
	id->connection = cm_connection_get(index);
	id->connection_index = index;
	id->side = side;
	id->connection->endpoints[side].id_handle = id->handle;
	id->is_peer_remote = cm_connection_get_owner(index, !side) != cm_manager.token;
	cm_manager.remote_peer_count += id->is_peer_remote;
}

void cm_id_release_connection(struct cm_id *id)
{
	if (!id->connection)
		return;
	cm_connection_release(id->connection_index, id->side);
	cm_manager.remote_peer_count -= id->is_peer_remote;
	id->connection = nullptr;
}

void cm_group_destroy(struct cm_group *group)
{
	if (group->event)
		cm_event_discard(group->event);
	TAILQ_REMOVE(&group->id->groups, group, link);
	cm_handle_release(&cm_manager.groups, group->handle);
	free(group);
}

void cm_id_destroy(struct cm_id *id)
{
	if (id->binding)
		cm_binding_release(id->binding);
	cm_id_release_connection(id);
	cm_timer_stop(id);
	for (struct cm_group *group = TAILQ_FIRST(&id->groups), *next; group; group = next) {
		next = TAILQ_NEXT(group, link);
		cm_group_destroy(group);
	}
	for (struct cm_event *event = TAILQ_FIRST(&id->queued_events), *next; event; event = next) {
		next = TAILQ_NEXT(event, id_link);
		if (event->request)
			cm_id_destroy(event->request);
		cm_event_discard(event);
	}
	for (struct cm_event *event = TAILQ_FIRST(&id->reserved_events), *next; event;
	     event = next) {
		next = TAILQ_NEXT(event, id_link);
		free(event);
	}
	if (id->channel)
		TAILQ_REMOVE(&id->channel->ids, id, channel_link);
	cm_handle_release(&cm_manager.ids, id->handle);
	free(id);
}

static void destroy_channel(struct cm_channel *channel)
{
	for (struct cm_id *id = TAILQ_FIRST(&channel->ids), *next; id; id = next) {
		next = TAILQ_NEXT(id, channel_link);
		cm_id_destroy(id);
	}
	TAILQ_REMOVE(&cm_manager.channels, channel, link);
	free(channel);
}

void cm_destroy_closed_channels(void)
{
	if (!atomic_exchange(&cm_manager.has_closed_channels, false))
		return;
	for (struct cm_channel *channel = TAILQ_FIRST(&cm_manager.channels), *next; channel;
	     channel = next) {
		next = TAILQ_NEXT(channel, link);
		if (cm_descriptor_get_channel(channel->fd) != channel)
			destroy_channel(channel);
	}
}
