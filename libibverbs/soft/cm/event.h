/* The event queues of channels. Events are allocated in advance, so that none is lost to ENOMEM. */
#ifndef SOFT_CM_EVENT_H
#define SOFT_CM_EVENT_H

#include "soft/cm/state.h"

/*
 * Between these calls, the channel's descriptor counts as valid and is not updated. An event that
 * is queued and delivered meanwhile therefore costs no system call.
 */
void cm_event_begin_command(struct cm_channel *channel);
void cm_event_end_command(struct cm_channel *channel);

/* Allocates `count` more events for `id`. Returns 0 or ENOMEM. */
int cm_event_reserve(struct cm_id *id, unsigned int count);

/* Queues one of the id's reserved events, whose parameters the caller may then fill. */
struct cm_event *cm_event_post(struct cm_id *id, enum cm_event_type type, int status);

/* Queues a CONNECT_REQUEST for `listener`, using an event that `request` has reserved. */
struct cm_event *cm_event_post_request(struct cm_id *listener, struct cm_id *request);

/* Removes the channel's first event and counts it as delivered. Returns 0 or EAGAIN. */
int cm_event_deliver(struct cm_channel *channel, struct rdma_ucm_event_resp *response);

/* Removes a queued event and frees it. */
void cm_event_discard(struct cm_event *event);

/* Moves `id` and its queued events to `channel`. */
void cm_event_migrate_id(struct cm_id *id, struct cm_channel *channel);

#endif
