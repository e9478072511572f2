/* A thread's registration with a demultiplexer. Private to demux.c and demux_group.c. */
#ifndef MAD_WAITER_H
#define MAD_WAITER_H

#include "demux.h"

/* In demux_receive(), `request` and `group` are both NULL. */
struct waiter {
	struct waiter *next;
	struct mad_demux *demux;
	struct mad_request *request;
	uint64_t key; /* of `request` */
	struct demux_group *group;
	struct received_mad *packet; /* the buffer for reads and, except in a group, the result */
	bool completed, blocked;
	pthread_cond_t condvar;
};

/* Returns the key that a request and its response share: class and lower 32 bits of the TID. */
static inline uint64_t waiter_get_match_key(const uint8_t *mad)
{
	return field_get64(mad, FIELD(IB_MAD_TRID_F)) << 32 |
	       field_get(mad, FIELD(IB_MAD_MGMTCLASS_F));
}

/* Unlinks the struct waiter at `waiter`. It is called without demux->lock, or on cancellation. */
void waiter_remove(void *waiter);

/* The caller of each function below holds demux->lock. */

void waiter_add(struct waiter *self);

/* Releases demux->lock during the send. Returns 0 or an errno value. */
int waiter_send_request(struct mad_demux *demux, int fd, struct mad_request *request);

/* Waits for self->completed. MADs for other threads do not extend `timeout`. Returns 0 or errno. */
int waiter_wait_for_mad(struct waiter *self, int fd, int timeout);

/* Wakes a blocked waiter if there is no reader, and releases demux->lock. */
void waiter_hand_over_and_unlock(struct mad_demux *demux);

/* If a slot of `group` awaits `key`, moves `response` into it and returns true. */
bool demux_group_accept(struct demux_group *group, uint64_t key, struct received_mad *response);

#endif
