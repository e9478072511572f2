#include "soft/cm/event.h"

#include "soft/cm/descriptor.h"

#include <errno.h>
#include <stdlib.h>

/*
 * Makes the descriptor readable exactly if an event is queued. It signals again if it is readable
 * already, for edge-triggered pollers and further blocked threads.
 */
static void write_descriptor_state(struct cm_channel *channel)
{
	bool was_signalled = channel->is_signalled;

	cm_manager.signalling_channel = channel;
	if (cm_descriptor_get_channel(channel->fd) == channel &&
	    (channel == cm_manager.command_channel || cm_descriptor_is_valid(channel->fd))) {
		channel->is_signalled = !TAILQ_EMPTY(&channel->events);
		if (channel->is_signalled)
			cm_descriptor_signal(channel->fd);
		if (was_signalled)
			cm_descriptor_consume(channel->fd);
	} else {
		cm_descriptor_unregister(channel->fd, channel);
		cm_manager.has_closed_channels = true;
	}
	cm_manager.signalling_channel = nullptr;
}

static void update_descriptor(struct cm_channel *channel)
{
	if (channel == cm_manager.command_channel)
		channel->is_update_deferred = true;
	else
		write_descriptor_state(channel);
}

void cm_event_begin_command(struct cm_channel *channel)
{
	cm_manager.command_channel = channel;
}

void cm_event_end_command(struct cm_channel *channel)
{
	if (channel->is_update_deferred)
		write_descriptor_state(channel);
	channel->is_update_deferred = false;
	cm_manager.command_channel = nullptr;
}

int cm_event_reserve(struct cm_id *id, unsigned int count)
{
	while (count--) {
		struct cm_event *event = calloc(1, sizeof(*event));

		if (!event)
			return ENOMEM;
		TAILQ_INSERT_TAIL(&id->reserved_events, event, id_link);
	}
	return 0;
}

/* Queues an event about `subject` on the channel of `id`. */
static struct cm_event *queue_event(struct cm_id *id, struct cm_id *subject,
				    enum cm_event_type type, int status)
{
	struct cm_event *event = TAILQ_FIRST(&subject->reserved_events);

	TAILQ_REMOVE(&subject->reserved_events, event, id_link);
	event->id = id;
	event->response.uid = id->uid;
	event->response.id = subject->handle;
	event->response.event = type;
	event->response.status = status;
	TAILQ_INSERT_TAIL(&id->queued_events, event, id_link);
	TAILQ_INSERT_TAIL(&id->channel->events, event, channel_link);
	update_descriptor(id->channel);
	return event;
}

struct cm_event *cm_event_post(struct cm_id *id, enum cm_event_type type, int status)
{
	return queue_event(id, id, type, status);
}

struct cm_event *cm_event_post_request(struct cm_id *listener, struct cm_id *request)
{
	struct cm_event *event = queue_event(listener, request, CM_EVENT_CONNECT_REQUEST, 0);

	event->request = request;
	return event;
}

void cm_event_discard(struct cm_event *event)
{
	struct cm_channel *channel = event->id->channel;

	if (event->group)
		event->group->event = nullptr;
	TAILQ_REMOVE(&event->id->queued_events, event, id_link);
	TAILQ_REMOVE(&channel->events, event, channel_link);
	free(event);
	update_descriptor(channel);
}

int cm_event_deliver(struct cm_channel *channel, struct rdma_ucm_event_resp *response)
{
	struct cm_event *event = TAILQ_FIRST(&channel->events);

	if (!event)
		return EAGAIN;
	*response = event->response;
	event->id->delivered_event_count++;
	if (event->request) {
		event->request->channel = channel;
		TAILQ_INSERT_TAIL(&channel->ids, event->request, channel_link);
	}
	cm_event_discard(event);
	return 0;
}

void cm_event_migrate_id(struct cm_id *id, struct cm_channel *channel)
{
	struct cm_channel *previous = id->channel;
	struct cm_event *event;

	TAILQ_REMOVE(&previous->ids, id, channel_link);
	TAILQ_INSERT_TAIL(&channel->ids, id, channel_link);
	id->channel = channel;
	TAILQ_FOREACH(event, &id->queued_events, id_link) {
		TAILQ_REMOVE(&previous->events, event, channel_link);
		TAILQ_INSERT_TAIL(&channel->events, event, channel_link);
	}
	update_descriptor(previous);
	update_descriptor(channel);
}
