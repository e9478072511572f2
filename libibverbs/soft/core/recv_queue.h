/* The receive WQEs of a QP or an SRQ. The owner's lock protects a recv_queue. */
#ifndef SOFT_CORE_RECV_QUEUE_H
#define SOFT_CORE_RECV_QUEUE_H

#include "soft/core/cq.h"

struct recv_wqe {
	struct list link;
	uint64_t wr_id;
	uint64_t length;
	uint32_t post_time_ms; /* only if the queue has `records_post_time` */
	struct ibv_sge sg_list[];
};

struct recv_queue {
	struct list posted_wqes, free_wqes;
	uint32_t posted_count;
	uint32_t max_wr, max_sge;
	uint32_t pd_handle;
	bool records_post_time;
	void *memory;
};

struct xrcd {
	struct ibv_xrcd verbs;
	struct soft_object object;
	uint32_t domain_index;
	struct owned_fd file; /* prevents the reuse of the file's inode number */
};

struct srq {
	struct ibv_srq verbs; /* its handle is its number */
	struct soft_object object;
	struct xrcd *xrcd; /* NULL, like `cq`, unless it is an XRC SRQ */
	struct cq *cq;
	struct spinlock lock;
	struct recv_queue queue;
	uint32_t limit;
	struct event limit_event;
};

static inline struct srq *to_srq(const struct ibv_srq *srq)
{
	return srq ? container_of(srq, struct srq, verbs) : nullptr;
}

static inline struct xrcd *to_xrcd(const struct ibv_xrcd *xrcd)
{
	return xrcd ? container_of(xrcd, struct xrcd, verbs) : nullptr;
}

/* Returns 0 or ENOMEM. The caller frees `memory`. */
int recv_queue_init(struct recv_queue *queue, uint32_t pd_handle, uint32_t max_wr,
		    uint32_t max_sge);

int recv_queue_post(struct recv_queue *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/*
 * These move WQEs between a responder and `state->srq`, which they lock, or else `rq`. Taking needs
 * a section, and returns false if none is posted.
 */
bool responder_take_wqe(struct responder_state *state, struct recv_queue *rq, struct srq *srq);
void responder_free_wqe(struct responder_state *state, struct recv_queue *rq);

/* Abandons the current message, and returns its WQE, if any, to the head of the queue. */
void responder_abort_message(struct responder_state *state, struct recv_queue *rq);

#endif
