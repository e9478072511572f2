/* Posting work requests. */
#include "soft/protocol/backlog.h"
#include "soft/protocol/requester.h"
#include "soft/verbs/verbs.h"

/* Explains an invalid send WR of `qp`, and evaluates to EINVAL. */
#define REJECT_WR(qp, cause, reason, ...)                  \
	soft_reject(EINVAL, cause, "QP {qp_num}: " reason, \
		    AS_HEX(qp_num, (qp)->verbs.qp_num) __VA_OPT__(, ) __VA_ARGS__)

int post_reject_sge_count(const struct qp *qp, int64_t sge_count)
{
	return REJECT_WR(
		qp, "send_sge_limit", "num_sge {num_sge} exceeds max_send_sge {max_send_sge}",
		AS_DECIMAL(num_sge, sge_count), AS_DECIMAL(max_send_sge, qp->cap.max_send_sge));
}

int post_reject_inline_size(const struct qp *qp, uint64_t size)
{
	return REJECT_WR(qp, "inline_limit",
			 "{length} bytes of inline data exceed max_inline_data {max_inline_data}",
			 AS_DECIMAL(length, size),
			 AS_DECIMAL(max_inline_data, qp->cap.max_inline_data));
}

static int copy_sg_list(const struct qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr)
{
	char *cursor = (char *)wqe->sg_list;

	if ((uint32_t)wr->num_sge > qp->cap.max_send_sge)
		return post_reject_sge_count(qp, wr->num_sge);
	for (int i = 0; i < wr->num_sge; i++)
		wqe->length += wr->sg_list[i].length;
	wqe->header.length = wqe->length;
	if (wqe->flags & IBV_SEND_INLINE && wqe->length > qp->cap.max_inline_data)
		return post_reject_inline_size(qp, wqe->length);
	for (int i = 0; i < wr->num_sge; i++) {
		const struct ibv_sge *sge = &wr->sg_list[i];

		if (!(wqe->flags & IBV_SEND_INLINE))
			wqe->sg_list[i] = *sge;
		else if (sge->length)
			cursor = mempcpy(cursor, (const void *)(uintptr_t)sge->addr, sge->length);
	}
	return 0;
}

static int copy_ud_address(const struct qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr)
{
	struct packet_header *header = &wqe->header;
	uint32_t qkey = wr->wr.ud.remote_qkey;

	if (!wr->wr.ud.ah || wr->wr.ud.ah->pd != qp->verbs.pd)
		return REJECT_WR(qp, "invalid_ah", "wr.ud.ah is NULL or belongs to another PD");
	wqe->path = container_of(wr->wr.ud.ah, struct ah, verbs)->path;
	header->remote_address = wqe->path.mcast_group_id;
	header->dest_qp_num = wr->wr.ud.remote_qpn & QP_NUM_MASK;
	header->qkey = qkey & CONTROLLED_QKEY_BIT ? LOAD(qp->shm->qkey) : qkey;
	header->path_mtu = PORT_MTU;
	if (wqe->path.has_grh)
		header->flags |= PACKET_HAS_GRH;
	return 0;
}

static int copy_mw_bind(const struct qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr)
{
	const struct ibv_mw_bind_info *info = &wr->bind_mw.bind_info;

	if (!wr->bind_mw.mw)
		return REJECT_WR(qp, "missing_mw", "bind_mw.mw is NULL");
	wqe->bind = (struct mw_bind){
		wr->bind_mw.mw->rkey,  wr->bind_mw.rkey, info->mr ? info->mr->lkey : 0,
		info->mw_access_flags, info->addr,	 info->length,
	};
	return 0;
}

static int copy_operands(const struct qp *qp, struct send_wqe *wqe, const struct ibv_send_wr *wr)
{
	const struct opcode_info *opcode = &opcode_table[wr->opcode];
	struct packet_header *header = &wqe->header;

	if (opcode->wc_flags || wr->opcode == IBV_WR_LOCAL_INV)
		header->immediate = wr->imm_data;
	if (opcode->is_local)
		return wr->opcode == IBV_WR_BIND_MW ? copy_mw_bind(qp, wqe, wr) : 0;
	if (is_atomic_opcode(wr->opcode)) {
		header->remote_address = wr->wr.atomic.remote_addr;
		header->rkey = wr->wr.atomic.rkey;
		wqe->operands[0] = wr->wr.atomic.compare_add;
		wqe->operands[1] = wr->wr.atomic.swap;
	} else if (opcode->access) {
		header->remote_address = wr->wr.rdma.remote_addr;
		header->rkey = wr->wr.rdma.rkey;
	}
	if (qp->service_type == SERVICE_XRC)
		header->srq_num = wr->qp_type.xrc.remote_srqn;
	return (qp->service_type == SERVICE_UD ? copy_ud_address(qp, wqe, wr) : 0)
		       ?: copy_sg_list(qp, wqe, wr);
}

SLOW_PATH static int reject_full_queue(const struct qp *qp)
{
	soft_explain_with_remedy(
		"send_queue_full",
		"QP {qp_num}: the send queue is full: max_send_wr is {max_send_wr}",
		"a request occupies its entry until its completion or a later one is "
		"polled, so set IBV_SEND_SIGNALED on some and poll them",
		AS_HEX(qp_num, qp->verbs.qp_num), AS_DECIMAL(max_send_wr, qp->cap.max_send_wr));
	return ENOMEM;
}

int post_prepare_wqe(struct qp *qp, uint32_t index, const struct ibv_send_wr *wr)
{
	uint32_t position = qp->sq.posted + index;
	struct send_wqe *wqe = sq_get_wqe(&qp->sq, position);

	if (!is_opcode_supported(qp->service_type, wr->opcode) || qp->xrcd)
		return REJECT_WR(qp, "unsupported_opcode",
				 "qp_type {qp_type} does not support opcode {opcode}",
				 AS_DECIMAL(qp_type, qp->verbs.qp_type),
				 AS_DECIMAL(opcode, wr->opcode));
	if (wr->send_flags & IBV_SEND_INLINE && opcode_table[wr->opcode].is_rd_atomic)
		return REJECT_WR(qp, "inline_read",
				 "send_flags has IBV_SEND_INLINE on a read or atomic");
	if (position - LOAD(qp->sq.completions.polled_position) >= qp->cap.max_send_wr)
		return reject_full_queue(qp);
	wqe->wr_id = wr->wr_id;
	wqe->length = 0;
	wqe->flags = wr->send_flags | (qp->signals_all ? IBV_SEND_SIGNALED : 0);
	wqe->header = (struct packet_header){
		.src_qp_num = qp->verbs.qp_num,
		.opcode = wr->opcode,
		.service_type = qp->service_type,
		.flags = wr->send_flags & IBV_SEND_SOLICITED ? PACKET_SOLICITED : 0,
	};
	return copy_operands(qp, wqe, wr);
}

/* IBTA volume 1, 10.3.1 */
static int check_send_state(const struct qp *qp)
{
	if (likely(qp_get_state(qp) >= IBV_QPS_RTS))
		return 0;
	return REJECT_WR(qp, "send_in_wrong_state",
			 "a send was posted in qp_state {state}, before RTS",
			 AS_TEXT(state, qp_get_state_name(qp_get_state(qp))));
}

static int enter_post_verb(const struct soft_node *node)
{
	int err = verb_enter(node);

	if (likely(!err))
		return 0;
	verb_explain_entry_error(err);
	return EINVAL;
}

static void lock_qp(struct qp *qp)
{
	section_enter();
	spinlock_acquire(&qp->lock);
}

static void unlock_qp(struct qp *qp)
{
	spinlock_release(&qp->lock);
	section_leave(qp->node);
}

static void commit_wqes(struct qp *qp, uint32_t wqe_count)
{
	qp->sq.posted += wqe_count;
	if (likely(qp_get_state(qp) <= IBV_QPS_SQD))
		requester_run_sq(qp, (struct sq_turn){ SHORT_TURN_SIZE });
	else
		qp_flush_sends(qp);
	section_get_current()->idle_poll_count = 0;
}

int post_commit_wqes(struct qp *qp, uint32_t wqe_count)
{
	int err = enter_post_verb(qp->node);

	if (err)
		return err;
	lock_qp(qp);
	requester_prefetch_packet(qp);
	err = check_send_state(qp);
	if (!err)
		commit_wqes(qp, wqe_count);
	unlock_qp(qp);
	verb_leave();
	return err;
}

static int check_mw_type(const struct qp *qp, const struct ibv_send_wr *wr,
			 enum ibv_mw_type mw_type)
{
	if (wr->opcode != IBV_WR_BIND_MW || !wr->bind_mw.mw || wr->bind_mw.mw->type == mw_type)
		return 0;
	return REJECT_WR(qp, "wrong_mw_type",
			 "an MW of type 1 is bound by ibv_bind_mw and one of type 2 by a WR; "
			 "bind_mw.mw has type {type}",
			 AS_DECIMAL(type, wr->bind_mw.mw->type));
}

static int post_wr_list(struct qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr,
			enum ibv_mw_type mw_type)
{
	int err = enter_post_verb(qp->node);
	uint32_t wqe_count = 0;

	if (!err) {
		wr_builder_lock(qp);
		lock_qp(qp);
		requester_prefetch_packet(qp);
		for (; wr; wr = wr->next, wqe_count++) {
			err = check_send_state(qp)
				      ?: check_mw_type(qp, wr, mw_type)
				      ?: post_prepare_wqe(qp, wqe_count, wr);
			if (err)
				break;
		}
		if (wqe_count)
			commit_wqes(qp, wqe_count);
		unlock_qp(qp);
		wr_builder_unlock(qp);
		verb_leave();
	}
	if (err)
		*bad_wr = wr;
	return set_errno_and_return(err);
}

FAST_PATH static int post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
			       struct ibv_send_wr **bad_wr)
{
	return post_wr_list(to_qp(qp), wr, bad_wr, IBV_MW_TYPE_2);
}

static int bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct ibv_send_wr *bad_wr, wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	int err = post_wr_list(to_qp(qp), &wr, &bad_wr, IBV_MW_TYPE_1);

	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}

static int check_recv_state(const struct qp *qp)
{
	if (unlikely(!qp->rq.max_sge))
		return REJECT_WR(qp, "no_receive_queue",
				 "it has an srq or an XRC qp_type, so it has no receive queue");
	if (unlikely(qp_get_state(qp) == IBV_QPS_RESET))
		return REJECT_WR(qp, "recv_in_wrong_state",
				 "a receive was posted in qp_state RESET, before INIT");
	return 0;
}

/* Returns with the QP locked and inside a section if the new WQEs may complete at once. */
static bool lock_for_receive(struct qp *qp)
{
	spinlock_acquire(&qp->lock);
	if (likely(qp_get_state(qp) != IBV_QPS_ERR && !qp->backlog.packet_count))
		return false;
	spinlock_release(&qp->lock);
	lock_qp(qp);
	return true;
}

FAST_PATH static int post_recv(struct ibv_qp *verbs_qp, struct ibv_recv_wr *wr,
			       struct ibv_recv_wr **bad_wr)
{
	struct qp *qp = to_qp(verbs_qp);
	int err = enter_post_verb(qp->node);
	bool is_in_section;

	if (err) {
		*bad_wr = wr;
		return set_errno_and_return(err);
	}
	is_in_section = lock_for_receive(qp);
	err = check_recv_state(qp);
	if (err)
		*bad_wr = wr;
	else
		err = recv_queue_post(&qp->rq, wr, bad_wr);
	if (likely(!is_in_section)) {
		spinlock_release(&qp->lock);
	} else {
		if (qp_get_state(qp) == IBV_QPS_ERR)
			qp_flush_receives(qp);
		else if (qp->backlog.packet_count)
			backlog_deliver_packets(qp);
		unlock_qp(qp);
	}
	verb_leave();
	return set_errno_and_return(err);
}

static int post_srq_recv(struct ibv_srq *verbs_srq, struct ibv_recv_wr *wr,
			 struct ibv_recv_wr **bad_wr)
{
	struct srq *srq = to_srq(verbs_srq);
	int err = enter_post_verb(to_srq(verbs_srq)->object.node);

	if (err) {
		*bad_wr = wr;
		return set_errno_and_return(err);
	}
	spinlock_acquire(&srq->lock);
	err = recv_queue_post(&srq->queue, wr, bad_wr);
	spinlock_release(&srq->lock);
	verb_leave();
	return set_errno_and_return(err);
}

const struct provider_ops soft_post_ops = {
	.post_send = post_send,
	.post_recv = post_recv,
	.post_srq_recv = post_srq_recv,
	.bind_mw = bind_mw,
};
