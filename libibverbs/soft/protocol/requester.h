/* Executes the WQEs of a send queue. */
#ifndef SOFT_PROTOCOL_REQUESTER_H
#define SOFT_PROTOCOL_REQUESTER_H

#include "soft/core/qp.h"

/* A verb copies at most SHORT_TURN_SIZE bytes. Longer direct copies wait in the ready queue. */
enum { SHORT_TURN_SIZE = 128 << 10, LONG_TURN_SIZE = 1 << 20 };

/* Bounds the work of one QP, so that QPs take turns. */
struct sq_turn {
	int32_t remaining_size;
	const struct tx_ring
		*granted_ring; /* it has waited for this ring, and may pass the queue */
};

/* Needs a section and the QP's lock, which it releases during a direct copy. */
void requester_run_sq(struct qp *qp, struct sq_turn turn);

/* As above, for a QP that is not locked. */
void requester_resume_qp(struct qp *qp, struct sq_turn turn);

/* Needs a section. Starts to acquire the cache line of a connected QP's next packet. */
static inline void requester_prefetch_packet(const struct qp *qp)
{
	const struct tx_ring *ring = LOAD(
		qp->node->tx_ring_by_lane[get_queue_slot(LOAD(qp->shm->dest_qp_num))][qp->lane]);

	if (ring)
		prefetch_for_write(
			&ring->ring.shm->packets[LOAD(ring->ring.sent_count) % RING_PACKET_COUNT]);
}

/* Translates part of the local buffers of `wqe`. Explains a failure. */
static inline bool requester_translate_buffers(const struct qp *qp, const struct send_wqe *wqe,
					       uint32_t offset, uint32_t size,
					       struct iov_list *buffers)
{
	struct mkey_access access = {
		.pd_handle = qp->pd_handle,
		.qp_num = qp->verbs.qp_num,
		.access =
			opcode_table[wqe->header.opcode].is_rd_atomic ? IBV_ACCESS_LOCAL_WRITE : 0,
	};

	if (!(wqe->flags & IBV_SEND_INLINE))
		return mkey_translate_sg_list(qp->node, access, wqe->sg_list, offset, size,
					      buffers);
	buffers->count = 0;
	iov_list_append(buffers, (uintptr_t)wqe->sg_list + offset, size, nullptr);
	return true;
}

#endif
