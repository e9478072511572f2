/*
 * This process's state on the fabric, which all its contexts share.
 *
 * Lock order: a ring's consumer lock, a QP's lock, then any of: a ring's producer lock, the lock of
 * an SRQ, MW, CQ, qp_queue, the timers or the ring tables, and last a context's event lock. The
 * data path never takes `control_lock`, and nobody waits for a peer or for RCU while holding it.
 */
#ifndef SOFT_CORE_NODE_H
#define SOFT_CORE_NODE_H

#include "soft/base/clock.h"
#include "soft/base/id_table.h"
#include "soft/base/list.h"
#include "soft/base/spinlock.h"
#include "soft/base/timer_heap.h"
#include "soft/shm/doorbell.h"
#include "soft/shm/fabric.h"

#include <pthread.h>

/* In an order in which they can be destroyed. */
enum object_type {
	OBJECT_QP,
	OBJECT_MW,
	OBJECT_MR,
	OBJECT_AH,
	OBJECT_SRQ,
	OBJECT_CQ,
	OBJECT_XRCD,
	OBJECT_PD,
	OBJECT_TYPE_COUNT,
};

enum {
	/* QPs whose send CQs differ use separate rings to a peer, so that threads share none. */
	LANE_COUNT = 16,
	MAX_RINGS = NODE_SLOT_COUNT * LANE_COUNT,
};

/* QPs that wait for their turn, in FIFO order. */
struct qp_queue {
	struct spinlock lock;
	atomic_uint count;
	struct list qps;
};

/* An array that RCU readers scan. It may have NULL entries. */
struct ring_table {
	atomic_uint size;
	struct ring_entry {
		_Atomic(void *) ring;
		/*
		 * The thread that polls the CQ of the ring's latest traffic, or 0. The others
		 * rarely serve the ring, and must not touch its cache lines to find that out.
		 */
		atomic_uint poller_index;
	} entries[MAX_RINGS];
};

/* The message that a QP is receiving. */
struct responder_state {
	struct recv_wqe *wqe;		 /* taken from the receive queue, or NULL */
	struct srq *srq;		 /* the owner of `wqe`, if that is an SRQ */
	uint32_t offset;		 /* of the next packet; 0 between messages */
	uint32_t src_qp_num, message_id; /* of its first packet */
	bool is_nak_pending;		 /* packets out of sequence are expected until the retry */
};

struct xrc_responder {
	struct spinlock lock;
	struct responder_state state;
};

struct soft_node {
	bool is_inherited; /* in a forked child, the parent's node */
	bool uses_cma;
	atomic_bool has_polled;		  /* the program, since the progress thread last checked */
	atomic_bool has_spun;		  /* the same for many polls, with no arming after them */
	atomic_bool is_checking_liveness; /* the progress thread checks peers periodically */
	atomic_bool is_stopping;
	struct id_table qps, srqs, mkeys;
	struct fabric fabric;

	struct spinlock ring_table_lock;
	struct ring_table tx_rings, rx_rings;
	_Atomic(struct tx_ring *) tx_ring_by_lane[NODE_SLOT_COUNT][LANE_COUNT];
	bool is_rx_block[SHM_MAX_BLOCKS]; /* for the progress thread */

	alignas(CACHE_LINE_SIZE) struct qp_queue ready_queue; /* QPs with a long copy to make */
	alignas(CACHE_LINE_SIZE) atomic_uint armed_cq_count, arming_count;
	alignas(CACHE_LINE_SIZE) struct spinlock timer_lock;
	uint64_t wake_deadline_ns; /* the end of the progress thread's sleep */
	struct timer_heap timers;
	struct timer *timer_storage[2 * QUEUE_INDEX_COUNT];

	_Atomic(struct mcast_attachment *) mcast_buckets[MCAST_BUCKET_COUNT];
	struct xrc_responder xrc_responders[XRC_QP_COUNT];
	atomic_uint next_lane, next_sq_generation;

	pthread_mutex_t control_lock; /* for what follows, and for changes to the ID tables */
	struct list contexts, xrc_qp_handles;
	uint32_t object_counts[OBJECT_TYPE_COUNT];
	uint32_t xrc_domain_references[XRC_DOMAIN_COUNT], xrc_qp_references[XRC_QP_COUNT];
	uint32_t mcast_group_count;

	void *allocation; /* contains the node */
	struct soft_node *next_inherited;
	pthread_t progress_thread;
	struct robust_list_head robust_head;
	struct robust_list robust_entry;
};

/* Joins the fabric. Returns 0 or an errno value. */
int node_create(struct soft_node **result);
void node_destroy(struct soft_node *node);

static inline unsigned int node_get_slot(const struct soft_node *node)
{
	return get_node_slot(node->fabric.node_id);
}

static inline struct doorbell *node_get_doorbell(const struct soft_node *node)
{
	return &node->fabric.self->doorbell;
}

static inline struct shm_port *node_get_port(const struct soft_node *node,
					     unsigned int device_index)
{
	return &node->fabric.table->ports[device_index % SOFT_MAX_DEVICES];
}

/* Each reserves or frees an index in an ID table, and takes control_lock. */
int node_allocate_queue_number(struct soft_node *node, struct id_table *table, uint32_t *number);
void node_free_queue_number(struct soft_node *node, struct id_table *table, uint32_t number);
int node_allocate_mkey(struct soft_node *node, uint32_t *key);

/* The next key at this index continues from the low byte of `key`, which a bind may change. */
void node_free_mkey(struct soft_node *node, uint32_t key);

/* Each returns the entry in this node's shared table, or NULL if shared memory is full. */
struct qp_context *node_allocate_qp_context(struct soft_node *node, uint32_t qp_num);
struct shm_mkey *node_allocate_shm_mkey(struct soft_node *node, uint32_t key);

/*
 * Starts or restarts `timer`, inside a section. The progress thread calls `expire` inside a section
 * and without locks, possibly after a concurrent node_cancel_timer().
 */
void node_start_timer(struct soft_node *node, struct timer *timer, uint64_t deadline_ns,
		      void (*expire)(struct timer *timer));
void node_cancel_timer(struct soft_node *node, struct timer *timer);
uint32_t node_count_timers(struct soft_node *node);

#endif
