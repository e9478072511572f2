/* The rings to and from other nodes, and to this one. Only the progress thread detaches them. */
#ifndef SOFT_CORE_PEER_H
#define SOFT_CORE_PEER_H

#include "soft/core/node.h"
#include "soft/shm/cma.h"
#include "soft/shm/ring.h"

struct ring_link {
	struct shm_node *peer;
	uint32_t peer_id;
	uint32_t block_index;
	struct ring_entry *entry; /* in the node's table */
};

struct tx_ring {
	struct ring_link link;
	_Atomic(enum cma_support) cma_support;
	alignas(CACHE_LINE_SIZE) struct spinlock producer_lock;
	struct spinlock consumer_lock;
	struct qp_queue waiters; /* QPs that need space */
	_Atomic uint32_t
		awaited_count; /* ring.sent_count after the last packet whose ACK is urgent */
	/* When the peer was last seen to advance. These need `producer_lock`. */
	uint32_t observed_ack_count;
	uint64_t observed_time_ns;
	struct ring_sender ring;
};

struct rx_ring {
	struct ring_link link;
	alignas(CACHE_LINE_SIZE) struct spinlock consumer_lock;
	struct ring_receiver ring;
};

static inline bool peer_is_alive(const struct ring_link *link)
{
	return shm_node_is_alive(link->peer, link->peer_id);
}

SLOW_PATH int peer_connect(struct soft_node *node, unsigned int slot, unsigned int lane,
			   struct tx_ring **result);

/*
 * Finds or creates the ring to the node in `slot`, inside a section. A lane keeps its ring for as
 * long as that node lives. Returns 0, ENOENT if there is no live node, or ENOMEM.
 */
static inline int peer_get_tx_ring(struct soft_node *node, unsigned int slot, unsigned int lane,
				   struct tx_ring **result)
{
	*result = LOAD(node->tx_ring_by_lane[slot][lane]);
	if (likely(*result && peer_is_alive(&(*result)->link)))
		return 0;
	return peer_connect(node, slot, lane, result);
}

/* Returns whether the peer has left packets unacknowledged for long, as a stopped process does. */
SLOW_PATH bool peer_is_stalled(struct tx_ring *ring);

/* Attaches the rings that peers have offered. Returns false if one has to be retried. */
bool peer_accept_rings(struct soft_node *node);

/* Each unpublishes the ring at `index`, and waits until no section uses it. */
void peer_unlink_tx_ring(struct soft_node *node, unsigned int index);
void peer_unlink_rx_ring(struct soft_node *node, unsigned int index);

void peer_free_tx_ring(struct soft_node *node, struct tx_ring *ring);
void peer_free_rx_ring(struct soft_node *node, struct rx_ring *ring);

/* Frees the private part of every ring, once the node has no thread left. */
void peer_free_all_rings(struct soft_node *node);

#endif
