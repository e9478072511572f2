#include "soft/core/qp.h"

#include <stdlib.h>

static void unlink_qp(struct qp_queue *queue, struct qp *qp)
{
	list_remove(&qp->sq.wait_link);
	STORE(queue->count, LOAD(queue->count) - 1);
	STORE(qp->sq.wait_queue, nullptr);
}

SLOW_PATH struct qp *qp_queue_pop(struct qp_queue *queue, const struct cq *cq)
{
	struct qp *qp = nullptr;

	spinlock_acquire(&queue->lock);
	if (!list_is_empty(&queue->qps))
		qp = container_of(queue->qps.next, struct qp, sq.wait_link);
	if (qp && cq && qp->send_cq != cq)
		qp = nullptr;
	if (qp)
		unlink_qp(queue, qp);
	spinlock_release(&queue->lock);
	return qp;
}

SLOW_PATH void qp_queue_push(struct qp_queue *queue, struct qp *qp)
{
	spinlock_acquire(&queue->lock);
	list_append(&queue->qps, &qp->sq.wait_link);
	STORE(queue->count, LOAD(queue->count) + 1);
	STORE(qp->sq.wait_queue, queue);
	spinlock_release(&queue->lock);
}

void qp_leave_queue(struct qp *qp)
{
	struct qp_queue *queue = LOAD(qp->sq.wait_queue);

	if (!queue)
		return;
	spinlock_acquire(&queue->lock);
	if (LOAD(qp->sq.wait_queue))
		unlink_qp(queue, qp);
	spinlock_release(&queue->lock);
}

SLOW_PATH void qp_check_drained(struct qp *qp)
{
	if (qp->sq.completed != qp->sq.started)
		return;
	qp->attr.sq_draining = false;
	if (qp->attr.en_sqd_async_notify)
		qp_raise_event(qp, &qp->drained_event, IBV_EVENT_SQ_DRAINED);
}

void qp_complete_send(struct qp *qp, enum ibv_wc_status status)
{
	struct send_queue *sq = &qp->sq;
	const struct send_wqe *wqe = sq_get_wqe(sq, sq->completed++);
	const struct opcode_info *opcode = &opcode_table[wqe->header.opcode];

	sq->timeout_count = 0;
	sq->rnr_count = 0;
	if (!status && !opcode->is_local)
		count_message(qp->shm, &wqe->header, true);
	if (status || wqe->flags & IBV_SEND_SIGNALED)
		cq_add_completion(qp->send_cq, &sq->completions, sq->completed,
				  &(struct ibv_wc){ wqe->wr_id, status, opcode->wc_opcode,
						    .byte_len = status ? 0 : wqe->length,
						    .qp_num = qp->verbs.qp_num },
				  false);
	if (unlikely(qp->attr.sq_draining) && !status)
		qp_check_drained(qp);
}

void qp_rewind_sq(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	if (sq->completed != sq->next)
		sq->psn = sq_get_wqe(sq, sq->completed)->header.psn;
	sq->next = sq->completed;
	sq->offset = sq->mcast_slot = sq->rd_atomic_count = 0;
	sq->transfer_mode = TRANSFER_UNDECIDED;
	sq->is_discarding = sq->inflight_count;
	qp_leave_queue(qp);
}

static void stop_sq(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	sq->generation = ++qp->node->next_sq_generation;
	sq->inflight_count = sq->timeout_count = sq->rnr_count = 0;
	sq->is_backing_off = false;
	qp->attr.sq_draining = false;
	qp_rewind_sq(qp);
	node_cancel_timer(qp->node, &sq->timer);
}

/* During a cross-memory copy, the WQE's buffers are in use. The copying thread then flushes. */
SLOW_PATH void qp_flush_sends(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	stop_sq(qp);
	if (sq->is_copying)
		return;
	while (sq->completed != sq->posted)
		qp_complete_send(qp, IBV_WC_WR_FLUSH_ERR);
	sq->next = sq->started = sq->posted;
}

SLOW_PATH void qp_flush_receives(struct qp *qp)
{
	while (responder_take_wqe(&qp->responder, &qp->rq, nullptr)) {
		cq_add_completion(qp->recv_cq, &qp->recv_completions, 0,
				  &(struct ibv_wc){ qp->responder.wqe->wr_id, IBV_WC_WR_FLUSH_ERR,
						    IBV_WC_RECV, .qp_num = qp->verbs.qp_num },
				  false);
		responder_free_wqe(&qp->responder, &qp->rq);
	}
}

void qp_discard_backlog(struct qp *qp)
{
	for (struct list *link = qp->backlog.packets.next, *next; link != &qp->backlog.packets;
	     link = next) {
		next = link->next;
		free(link);
	}
	list_init(&qp->backlog.packets);
	qp->backlog.packet_count = 0;
	node_cancel_timer(qp->node, &qp->backlog.timer);
	STORE(qp->shm->congestion_end_ms, 0);
}

static void stop_responder(struct qp *qp, enum ibv_qp_state state)
{
	STORE(qp->shm->state, state);
	responder_abort_message(&qp->responder, &qp->rq);
	qp->responder.is_nak_pending = false;
	qp_discard_backlog(qp);
}

SLOW_PATH void qp_enter_error(struct qp *qp)
{
	if (qp_get_state(qp) == IBV_QPS_ERR)
		return;
	stop_responder(qp, IBV_QPS_ERR);
	qp_flush_sends(qp);
	qp_flush_receives(qp);
	if (qp->srq)
		qp_raise_event(qp, &qp->last_wqe_event, IBV_EVENT_QP_LAST_WQE_REACHED);
}

void qp_enter_reset(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	stop_responder(qp, IBV_QPS_RESET);
	stop_sq(qp);
	sq->completed = sq->next = sq->started = sq->posted;
	while (responder_take_wqe(&qp->responder, &qp->rq, nullptr))
		responder_free_wqe(&qp->responder, &qp->rq);
	if (qp->send_cq)
		cq_purge_source(qp->send_cq, &sq->completions);
	if (qp->recv_cq)
		cq_purge_source(qp->recv_cq, &qp->recv_completions);
	STORE(sq->completions.polled_position, sq->posted);
}
