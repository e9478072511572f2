/* Completion events and asynchronous events. An eventfd counts those that wait in a list. */
#ifndef SOFT_CORE_EVENTS_H
#define SOFT_CORE_EVENTS_H

#include "soft/core/context.h"

/* Both need a section. */
void event_raise(struct soft_context *context, struct event *event, int fd, void *element);
void event_raise_async(struct soft_context *context, struct event *event, enum ibv_event_type type,
		       void *element);

/*
 * Discards the unread occurrences of `event`, which no section may still raise. Returns the number
 * that the program has read.
 */
uint32_t event_discard(struct soft_context *context, struct event *event);

/* Waits as a destroy verb must, unless the context is closing. The caller is outside the verb. */
void event_wait_for_acks(const struct soft_context *context, pthread_mutex_t *mutex,
			 pthread_cond_t *cond, const uint32_t *acknowledged_count,
			 uint32_t delivered_count);

int event_open_descriptor(int *fd);

/* See struct core_ops. */
int event_open_channel(struct ibv_comp_channel *channel);
int event_read_next(struct ibv_context *verbs_context, int fd, struct span result);

/* Returns EIO for a channel of the parent process: either could consume the other's eventfd count.
 */
int event_check_channel(struct ibv_comp_channel *channel);

/* Forgets the parent's events, and gives the context a new `async_fd` with the same number. */
int event_reset_after_fork(struct soft_context *context);

#endif
