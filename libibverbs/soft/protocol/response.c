#include "soft/protocol/response.h"

#include "soft/protocol/requester.h"
#include "soft/protocol/retry.h"

/* The QPs that have WQEs to transmit, after a batch of responses. */
struct qp_list {
	unsigned int count;
	struct qp *qps[RING_PACKET_COUNT];
};

static bool scatter_response(const struct qp *qp, const struct send_wqe *wqe,
			     const struct inflight_packet *packet)
{
	struct iov_list buffers;

	return requester_translate_buffers(qp, wqe, packet->offset,
					   MIN(packet->payload_size, wqe->length), &buffers) &&
	       (iov_list_access(&buffers, ACCESS_SCATTER, packet->payload) ||
		mkey_explain_fault(qp->verbs.qp_num));
}

/* A reliable QP has all its packets in one ring, so this one belongs to its oldest WQE. */
static void process_ack(struct qp *qp, const struct inflight_packet *packet,
			enum ack_syndrome syndrome)
{
	struct send_queue *sq = &qp->sq;
	const struct send_wqe *wqe = sq_get_wqe(sq, sq->completed);
	bool is_rd_atomic;

	sq->inflight_count--;
	if (unlikely(sq->is_discarding)) {
		sq->is_discarding = sq->inflight_count;
		return;
	}
	if (!(qp->service_type & SERVICE_RELIABLE))
		return;
	if (unlikely(syndrome)) {
		retry_handle_nak(qp, syndrome);
		return;
	}
	is_rd_atomic = opcode_table[wqe->header.opcode].is_rd_atomic;
	if (is_rd_atomic && !scatter_response(qp, wqe, packet)) {
		retry_fail_request(qp, IBV_WC_LOC_PROT_ERR);
		return;
	}
	sq->rnr_count = sq->timeout_count = 0;
	if (packet->is_last) {
		sq->rd_atomic_count -= is_rd_atomic;
		qp_complete_send(qp, IBV_WC_SUCCESS);
	}
}

static void unlock_qp(struct qp *qp, struct qp_list *runnable)
{
	if (!qp)
		return;
	if (qp->sq.next != qp->sq.posted)
		runnable->qps[runnable->count++] = qp;
	spinlock_release(&qp->lock);
}

/* Consecutive packets of one QP share one acquisition of its lock. */
static void collect_packets(struct soft_node *node, struct tx_ring *ring, uint32_t packet_count,
			    bool are_lost, struct qp_list *runnable)
{
	struct qp *locked_qp = nullptr;

	runnable->count = 0;
	ring_prefetch_responses(&ring->ring, packet_count);
	for (uint32_t i = 0; i < packet_count; i++) {
		enum ack_syndrome syndrome;
		const struct inflight_packet *packet = ring_peek_oldest(&ring->ring, &syndrome);
		struct qp *qp = qp_find_by_index(node, packet->qp_num);

		if (qp && qp != locked_qp) {
			unlock_qp(locked_qp, runnable);
			spinlock_acquire(&qp->lock);
			locked_qp = qp;
		}
		if (qp && qp->sq.generation == packet->generation)
			process_ack(qp, packet, are_lost ? SYNDROME_DROPPED : syndrome);
		ring_free_oldest(&ring->ring);
	}
	unlock_qp(locked_qp, runnable);
}

static void resume_qps(const struct qp_list *runnable)
{
	for (unsigned int i = 0; i < runnable->count; i++)
		requester_resume_qp(runnable->qps[i], (struct sq_turn){ SHORT_TURN_SIZE });
}

FAST_PATH __attribute__((noinline)) void response_process_ring(struct soft_node *node,
							       struct tx_ring *ring)
{
	struct qp_list runnable;
	struct qp *qp;

	collect_packets(node, ring, ring_count_acked(&ring->ring), false, &runnable);
	spinlock_release(&ring->consumer_lock);
	for (unsigned int waiter_count = LOAD(ring->waiters.count);
	     waiter_count && ring_has_space(&ring->ring) &&
	     (qp = qp_queue_pop(&ring->waiters, nullptr));
	     waiter_count--)
		requester_resume_qp(qp, (struct sq_turn){ SHORT_TURN_SIZE, ring });
	resume_qps(&runnable);
}

void response_abandon_ring(struct soft_node *node, struct tx_ring *ring)
{
	struct qp_list runnable;

	collect_packets(node, ring, ring_count_acked(&ring->ring), false, &runnable);
	resume_qps(&runnable);
	collect_packets(node, ring, ring_count_inflight(&ring->ring), true, &runnable);
	resume_qps(&runnable);
	for (struct qp *qp; (qp = qp_queue_pop(&ring->waiters, nullptr));)
		requester_resume_qp(qp, (struct sq_turn){ SHORT_TURN_SIZE });
}
