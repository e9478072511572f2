/* Processes the responses in a ring at the requester. These functions need a section. */
#ifndef SOFT_PROTOCOL_RESPONSE_H
#define SOFT_PROTOCOL_RESPONSE_H

#include "soft/core/peer.h"

static inline bool response_has_work(const struct tx_ring *ring)
{
	return ring_count_acked(&ring->ring) ||
	       (LOAD(ring->waiters.count) && ring_has_space(&ring->ring));
}

/* Returns whether the ring is worth checking in every poll. */
static inline bool response_is_awaited(const struct tx_ring *ring)
{
	return (int32_t)(LOAD(ring->awaited_count) - LOAD(ring->ring.collected_count)) > 0 ||
	       LOAD(ring->waiters.count);
}

/* Needs the ring's consumer lock, and releases it before it resumes the waiting QPs. */
void response_process_ring(struct soft_node *node, struct tx_ring *ring);

/* For the unlinked ring to a dead peer: treats the unacknowledged packets as dropped. */
void response_abandon_ring(struct soft_node *node, struct tx_ring *ring);

#endif
