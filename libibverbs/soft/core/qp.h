/* A queue pair, and what happens to its WQEs when it fails or is reset. */
#ifndef SOFT_CORE_QP_H
#define SOFT_CORE_QP_H

#include "soft/core/mkey.h"
#include "soft/core/path.h"
#include "soft/core/peer.h"
#include "soft/core/recv_queue.h"

struct ah {
	struct ibv_ah verbs;
	struct soft_object object;
	struct path path;
};

struct send_wqe {
	uint64_t wr_id;
	uint64_t length;
	unsigned int flags;
	struct packet_header header;
	union {
		uint64_t operands[2]; /* compare_add and swap */
		struct path path;     /* of a datagram */
		struct mw_bind bind;
	};
	struct ibv_sge sg_list[]; /* or the inline data */
};

/* How the WQE at `next` is transferred. */
enum transfer_mode { TRANSFER_UNDECIDED, TRANSFER_RING, TRANSFER_DIRECT };

struct send_queue {
	/* Positions: polled <= completed <= next <= posted, and next <= started after a rewind. */
	uint32_t completed, next, started, posted;
	uint32_t psn;		 /* of the WQE at `next` */
	uint32_t offset;	 /* in that WQE */
	uint32_t message_id;	 /* of the latest transmission */
	uint32_t mcast_slot;	 /* the first slot to which that WQE has yet to be sent */
	uint8_t transfer_mode;	 /* enum transfer_mode */
	uint8_t rd_atomic_count; /* outstanding reads and atomics */
	uint8_t stream_score;	 /* see direct.c */
	bool has_sent_one_sided;

	/* While any of these is set, nothing is transmitted. */
	bool is_copying;     /* a thread is in a cross-memory copy, with the QP unlocked */
	bool is_backing_off; /* until `timer` expires */
	bool is_discarding;  /* the packets in flight precede a rewind */
	_Atomic(struct qp_queue *) wait_queue;

	uint32_t inflight_count;
	uint32_t generation;	   /* changes when the packets in flight are forgotten */
	struct tx_ring *last_ring; /* contains them; may be freed if there are none */
	uint8_t timeout_count;
	uint32_t rnr_count;
	uint64_t first_rnr_time_ns, resume_time_ns, last_copy_end_ns;
	struct timer timer;
	struct list wait_link;
	struct cq_source completions;
	uint32_t mask, stride;
	char *memory;
};

/* Unreliable packets that wait for a receive WQE. See backlog.h. */
struct backlog {
	struct list packets; /* each starts with its link */
	uint32_t packet_count;
	bool has_expired; /* since the last delivery */
	uint64_t deadline_ns;
	struct timer timer;
};

struct qp {
	union {
		struct ibv_qp verbs;
		struct ibv_qp_ex extended;
	};
	struct verbs_qp_tail tail;
	struct soft_object object;
	struct soft_context *context;
	struct soft_node *node;
	struct qp_context *shm; /* the state, and the attributes that a responder needs */
	struct ibv_qp_cap cap;
	enum service_type service_type;
	bool signals_all, blocks_own_multicast;
	uint32_t pd_handle;
	unsigned int lane;
	struct cq *send_cq, *recv_cq;
	struct srq *srq;
	struct xrcd *xrcd; /* non-NULL if this is a handle of an XRC receive QP */
	struct wr_builder *wr_builder;

	struct spinlock lock; /* for what follows */
	struct send_queue sq;
	struct recv_queue rq;
	struct responder_state responder;
	struct cq_source recv_completions;
	struct backlog backlog;
	struct path path;
	struct ibv_qp_attr attr; /* the attributes that are not in `shm` */
	struct event established_event, drained_event, error_event, last_wqe_event;
	bool has_reported_xrc_event;
	struct list xrc_link; /* in xrc_qp_handles */
};

static_assert(offsetof(struct qp, tail) == sizeof(struct ibv_qp_ex), "see verbs_qp_tail()");

/* An entry of a list in mcast_buckets, which sections read. */
struct mcast_attachment {
	_Atomic(struct mcast_attachment *) next;
	struct qp *qp;
	uint64_t group_id;
};

static inline struct qp *to_qp(const struct ibv_qp *qp)
{
	return container_of(qp, struct qp, verbs);
}

/* Needs a section. Returns the QP at the index of `qp_num`, whose own number may differ. */
static inline struct qp *qp_find_by_index(const struct soft_node *node, uint32_t qp_num)
{
	return id_table_get(&node->qps, get_queue_index(qp_num));
}

static inline enum ibv_qp_state qp_get_state(const struct qp *qp)
{
	return LOAD(qp->shm->state);
}

static inline struct send_wqe *sq_get_wqe(const struct send_queue *sq, uint32_t position)
{
	return (struct send_wqe *)(sq->memory + (size_t)(position & sq->mask) * sq->stride);
}

static inline void qp_raise_event(struct qp *qp, struct event *event, enum ibv_event_type type)
{
	event_raise_async(qp->context, event, type, &qp->verbs);
}

/* Unlinks the first QP, if its send CQ is `cq` or `cq` is NULL. Needs a section. */
struct qp *qp_queue_pop(struct qp_queue *queue, const struct cq *cq);

/* The remaining functions need a section and the QP's lock. */

void qp_queue_push(struct qp_queue *queue, struct qp *qp);
void qp_leave_queue(struct qp *qp);

/* Ends the draining of a QP in SQD, if every WQE that has started is complete. */
void qp_check_drained(struct qp *qp);

/* Completes the oldest send WQE. */
void qp_complete_send(struct qp *qp, enum ibv_wc_status status);

/* Makes the oldest incomplete WQE the next one to transmit. */
void qp_rewind_sq(struct qp *qp);

void qp_flush_sends(struct qp *qp);
void qp_flush_receives(struct qp *qp);
void qp_discard_backlog(struct qp *qp);

void qp_enter_error(struct qp *qp);
void qp_enter_reset(struct qp *qp);

#endif
