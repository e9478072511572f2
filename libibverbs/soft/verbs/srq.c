/* The verbs of shared receive queues. */
#include "soft/verbs/verbs.h"

static int check_init_attr(const struct ibv_context *context,
			   const struct ibv_srq_init_attr_ex *attr, enum ibv_srq_type type)
{
	const uint32_t xrc_attrs = IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;

	if (type == IBV_SRQT_TM)
		return EOPNOTSUPP;
	if (!attr->attr.max_wr || attr->attr.max_wr > MAX_QUEUE_DEPTH ||
	    attr->attr.max_sge > MAX_SGE)
		return EINVAL;
	if (type > IBV_SRQT_TM || attr->comp_mask >= IBV_SRQ_INIT_ATTR_RESERVED)
		return soft_reject(
			EINVAL, "invalid_srq_type",
			"an SRQ's srq_type {srq_type} or comp_mask {comp_mask} is invalid",
			AS_DECIMAL(srq_type, type), AS_HEX(comp_mask, attr->comp_mask));
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD) || !attr->pd || attr->pd->context != context)
		return soft_reject(EINVAL, "invalid_srq_pd",
				   "an SRQ's pd is missing or of another context");
	if (type == IBV_SRQT_XRC &&
	    ((attr->comp_mask & xrc_attrs) != xrc_attrs || !attr->xrcd || !attr->cq ||
	     attr->xrcd->context != context || attr->cq->context != context))
		return soft_reject(EINVAL, "invalid_xrc_srq",
				   "an XRC SRQ's xrcd or cq is missing or of another context");
	return 0;
}

static int register_srq(struct soft_context *context, struct srq *srq)
{
	struct soft_node *node = context->node;
	int err = object_register(context, OBJECT_SRQ, &srq->object, srq);

	if (err)
		return err;
	err = node_allocate_queue_number(node, &node->srqs, &srq->verbs.handle);
	if (err)
		object_remove(context, OBJECT_SRQ, &srq->object);
	else
		id_table_set(&node->srqs, get_queue_index(srq->verbs.handle), srq);
	return err;
}

static struct ibv_srq *create_srq_ex(struct ibv_context *context, struct ibv_srq_init_attr_ex *attr)
{
	enum ibv_srq_type type =
		attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? attr->srq_type : IBV_SRQT_BASIC;
	struct srq *srq;
	int err;

	if (begin_create_verb(context))
		return nullptr;
	err = check_init_attr(context, attr, type);
	srq = err ? nullptr : allocate_cache_aligned(sizeof(*srq));
	if (!srq)
		return end_create_verb(err ?: ENOMEM, nullptr, nullptr);
	srq->verbs.context = context;
	srq->verbs.pd = attr->pd;
	cmd_init_srq(&srq->verbs, attr->srq_context);
	srq->object.parents[0] = &to_pd(attr->pd)->object;
	if (type == IBV_SRQT_XRC) {
		srq->xrcd = to_xrcd(attr->xrcd);
		srq->cq = to_cq(attr->cq);
		srq->object.parents[1] = &srq->xrcd->object;
		srq->object.parents[2] = &srq->cq->object;
	}
	attr->attr.max_sge = MAX(attr->attr.max_sge, 1);
	err = recv_queue_init(&srq->queue, attr->pd->handle, attr->attr.max_wr, attr->attr.max_sge);
	srq->queue.records_post_time = type == IBV_SRQT_BASIC;
	err = err ?: register_srq(to_soft_context(context), srq);
	if (err)
		free(srq->queue.memory);
	return end_create_verb(err, srq, &srq->verbs);
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex extended_attr = { attr->srq_context, attr->attr,
						      IBV_SRQ_INIT_ATTR_PD, .pd = pd };
	struct ibv_srq *srq = create_srq_ex(pd->context, &extended_attr);

	attr->attr = extended_attr.attr;
	return srq;
}

static int modify_srq(struct ibv_srq *verbs_srq, struct ibv_srq_attr *attr, int mask)
{
	struct srq *srq = to_srq(verbs_srq);
	int err;

	if (mask & ~IBV_SRQ_LIMIT)
		return set_errno_and_return(
			soft_reject(EINVAL, "srq_resize",
				    "ibv_modify_srq accepts only IBV_SRQ_LIMIT, not mask {mask}",
				    AS_HEX(mask, mask)));
	if (!mask)
		return 0;
	if (attr->srq_limit > srq->queue.max_wr)
		return set_errno_and_return(
			soft_reject(EINVAL, "srq_limit_too_large",
				    "srq_limit {srq_limit} exceeds max_wr {max_wr}",
				    AS_DECIMAL(srq_limit, attr->srq_limit),
				    AS_DECIMAL(max_wr, srq->queue.max_wr)));
	err = begin_control_verb(srq->object.node);
	if (err)
		return err;
	spinlock_acquire(&srq->lock);
	srq->limit = attr->srq_limit;
	spinlock_release(&srq->lock);
	return end_control_verb(0);
}

static int query_srq(struct ibv_srq *verbs_srq, struct ibv_srq_attr *attr)
{
	struct srq *srq = to_srq(verbs_srq);
	int err = begin_control_verb(srq->object.node);

	if (err)
		return err;
	spinlock_acquire(&srq->lock);
	*attr = (struct ibv_srq_attr){ srq->queue.max_wr, srq->queue.max_sge, srq->limit };
	spinlock_release(&srq->lock);
	return end_control_verb(0);
}

static int get_srq_num(struct ibv_srq *srq, uint32_t *srq_num)
{
	if (!to_srq(srq)->xrcd)
		return set_errno_and_return(EOPNOTSUPP);
	*srq_num = srq->handle;
	return 0;
}

static void abort_xrc_messages(struct soft_node *node, const struct srq *srq)
{
	for (struct xrc_responder *xrc = node->xrc_responders;
	     xrc < node->xrc_responders + XRC_QP_COUNT; xrc++) {
		spinlock_acquire(&xrc->lock);
		if (xrc->state.wqe && xrc->state.srq == srq)
			responder_abort_message(&xrc->state, nullptr);
		spinlock_release(&xrc->lock);
	}
}

static int destroy_srq(struct ibv_srq *verbs_srq)
{
	struct soft_context *context = to_soft_context(verbs_srq->context);
	struct srq *srq = to_srq(verbs_srq);
	struct soft_node *node = srq->object.node;
	uint32_t event_count;
	int err;

	if (control_verb_enter(node))
		return 0;
	err = object_unregister(context, OBJECT_SRQ, &srq->object);
	if (err)
		return end_control_verb(err);
	id_table_set(&node->srqs, get_queue_index(verbs_srq->handle), nullptr);
	rcu_synchronize();
	if (srq->xrcd)
		abort_xrc_messages(node, srq);
	node_free_queue_number(node, &node->srqs, verbs_srq->handle);
	object_release_parents(&srq->object);
	event_count = event_discard(context, &srq->limit_event);
	control_verb_leave();
	event_wait_for_acks(context, &verbs_srq->mutex, &verbs_srq->cond,
			    &verbs_srq->events_completed, event_count);
	free(srq->queue.memory);
	free(srq);
	return 0;
}

const struct provider_ops soft_srq_ops = {
	.create_srq = create_srq,
	.create_srq_ex = create_srq_ex,
	.modify_srq = modify_srq,
	.query_srq = query_srq,
	.get_srq_num = get_srq_num,
	.destroy_srq = destroy_srq,
};
