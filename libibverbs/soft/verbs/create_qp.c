/* Creating, opening and destroying queue pairs. */
#include "soft/protocol/poll.h"
#include "soft/verbs/verbs.h"

enum {
	SUPPORTED_ATTRS = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD |
			  IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
	REQUIRED_OPEN_ATTRS = IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE,
};

static enum service_type get_service_type(enum ibv_qp_type type)
{
	static const uint8_t service_types[] = {
		[IBV_QPT_RC] = SERVICE_RC,	  [IBV_QPT_UC] = SERVICE_UC,
		[IBV_QPT_UD] = SERVICE_UD,	  [IBV_QPT_XRC_SEND] = SERVICE_XRC,
		[IBV_QPT_XRC_RECV] = SERVICE_XRC,
	};

	return type < ARRAY_SIZE(service_types) ? service_types[type] : 0;
}

/* As in other providers, inline data shares the space of the scatter list, and is rounded up. */
static struct ibv_qp_cap round_up_capacities(struct ibv_qp_cap cap)
{
	cap.max_send_sge = MAX(cap.max_send_sge, 1);
	cap.max_recv_sge = MAX(cap.max_recv_sge, 1);
	if (cap.max_send_sge <= MAX_SGE && cap.max_inline_data <= MAX_INLINE_DATA)
		cap.max_inline_data = MAX(roundup(cap.max_inline_data, sizeof(struct ibv_sge)),
					  cap.max_send_sge * sizeof(struct ibv_sge));
	return cap;
}

/* Returns a copy without the members that `comp_mask` omits or the QP's type ignores. */
static struct ibv_qp_init_attr_ex normalize_attr(const struct ibv_qp_init_attr_ex *input)
{
	struct ibv_qp_init_attr_ex attr = { input->qp_context, .qp_type = input->qp_type,
					    .comp_mask = input->comp_mask };

	if (input->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS)
		attr.create_flags = input->create_flags;
	if (input->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		attr.send_ops_flags = input->send_ops_flags;
	attr.pd = input->comp_mask & IBV_QP_INIT_ATTR_PD ? input->pd : nullptr;
	if (input->qp_type == IBV_QPT_XRC_RECV) {
		attr.xrcd = input->comp_mask & IBV_QP_INIT_ATTR_XRCD ? input->xrcd : nullptr;
		return attr;
	}
	attr.send_cq = input->send_cq;
	attr.sq_sig_all = input->sq_sig_all;
	attr.cap = round_up_capacities(input->cap);
	if (input->qp_type != IBV_QPT_XRC_SEND) {
		attr.recv_cq = input->recv_cq;
		attr.srq = input->srq;
	}
	if (input->qp_type == IBV_QPT_XRC_SEND || attr.srq)
		attr.cap.max_recv_wr = attr.cap.max_recv_sge = 0;
	return attr;
}

#define BELONGS_TO(object, owner) ((object) && (object)->context == (owner))

/* Returns the name of a member that is missing or belongs to another context, or NULL. */
static const char *find_invalid_object(const struct ibv_context *context,
				       const struct ibv_qp_init_attr_ex *attr)
{
	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return BELONGS_TO(attr->xrcd, context) ? nullptr : "xrcd";
	if (!BELONGS_TO(attr->pd, context))
		return "pd";
	if (!BELONGS_TO(attr->send_cq, context))
		return "send_cq";
	if (attr->qp_type != IBV_QPT_XRC_SEND && !BELONGS_TO(attr->recv_cq, context))
		return "recv_cq";
	return attr->srq && (attr->srq->context != context || to_srq(attr->srq)->xrcd) ? "srq"
										       : nullptr;
}

static int check_init_attr(const struct ibv_context *context,
			   const struct ibv_qp_init_attr_ex *attr)
{
	const struct ibv_qp_cap *cap = &attr->cap;
	const char *invalid_member;

	if (cap->max_send_wr > MAX_QUEUE_DEPTH || cap->max_recv_wr > MAX_QUEUE_DEPTH ||
	    cap->max_send_sge > MAX_SGE || cap->max_recv_sge > MAX_SGE ||
	    cap->max_inline_data > MAX_INLINE_DATA)
		return EINVAL;
	if (attr->qp_type == IBV_QPT_RAW_PACKET || attr->qp_type == IBV_QPT_DRIVER ||
	    attr->comp_mask & ~SUPPORTED_ATTRS ||
	    attr->create_flags & ~IBV_QP_CREATE_BLOCK_SELF_MCAST_LB)
		return EOPNOTSUPP;
	if (!get_service_type(attr->qp_type) ||
	    (attr->qp_type != IBV_QPT_XRC_RECV && !attr->send_cq))
		return EINVAL;
	invalid_member = find_invalid_object(context, attr);
	if (invalid_member)
		return soft_reject(
			EINVAL, "invalid_qp_object",
			"a QP's {member} is missing, of the wrong type or of another context",
			AS_TEXT(member, invalid_member));
	return 0;
}

static int init_send_queue(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	list_init(&sq->wait_link);
	sq->generation = ++qp->node->next_sq_generation;
	while (sq->mask + 1 < qp->cap.max_send_wr)
		sq->mask = 2 * sq->mask + 1;
	sq->stride = sizeof(struct send_wqe) + qp->cap.max_inline_data;
	sq->memory = calloc(sq->mask + 1, sq->stride);
	return sq->memory ? 0 : ENOMEM;
}

static unsigned int get_lane(struct soft_node *node, struct cq *send_cq)
{
	unsigned int no_lane = 0;

	if (!LOAD(send_cq->lane))
		atomic_compare_exchange_strong(&send_cq->lane, &no_lane,
					       node->next_lane++ % LANE_COUNT + 1);
	return LOAD(send_cq->lane) - 1;
}

static void link_objects(struct qp *qp, const struct ibv_qp_init_attr_ex *attr)
{
	struct soft_object **parents = qp->object.parents;

	qp->xrcd = to_xrcd(attr->xrcd);
	if (qp->xrcd) {
		parents[0] = &qp->xrcd->object;
		return;
	}
	qp->pd_handle = attr->pd->handle;
	qp->send_cq = to_cq(attr->send_cq);
	qp->recv_cq = to_cq(attr->recv_cq);
	qp->srq = to_srq(attr->srq);
	qp->lane = get_lane(qp->node, qp->send_cq);
	parents[0] = &to_pd(attr->pd)->object;
	parents[1] = &qp->send_cq->object;
	parents[2] = qp->recv_cq ? &qp->recv_cq->object : nullptr;
	parents[3] = qp->srq ? &qp->srq->object : nullptr;
}

static int init_qp(struct qp *qp, struct ibv_context *context,
		   const struct ibv_qp_init_attr_ex *attr)
{
	int err;

	cmd_init_qp(&qp->verbs, attr, IBV_QPS_RESET);
	qp->verbs.context = context;
	qp->context = to_soft_context(context);
	qp->node = qp->context->node;
	qp->service_type = get_service_type(attr->qp_type);
	qp->cap = attr->cap;
	qp->signals_all = attr->sq_sig_all;
	qp->blocks_own_multicast = attr->create_flags;
	list_init(&qp->backlog.packets);
	link_objects(qp, attr);
	err = init_send_queue(qp)
		      ?: recv_queue_init(&qp->rq, qp->pd_handle, qp->cap.max_recv_wr,
					 qp->cap.max_recv_sge);
	qp->rq.records_post_time = !(qp->service_type & SERVICE_RELIABLE);
	if (!err && attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		err = wr_builder_create(qp, attr->send_ops_flags);
	return err;
}

void qp_context_init(struct qp *qp, uint32_t qp_num, uint32_t domain)
{
	struct qp_context *context = qp->shm;

	qp->verbs.qp_num = qp_num;
	STORE(context->state, IBV_QPS_RESET);
	qp_context_clear(context);
	STORE(context->domain, domain);
	STORE(context->device_index, qp->context->device_index);
	STORE(context->lid, qp->context->is_roce ? 0 : context_get_lid(qp->context));
	STORE(context->qp_type, qp->verbs.qp_type);
	/* The sending half of XRC accepts no request. */
	STORE(context->service_type, qp->verbs.qp_type == IBV_QPT_XRC_SEND ? 0 : qp->service_type);
	STORE(context->qp_num, qp_num);
}

static int publish_qp(struct qp *qp)
{
	struct soft_node *node = qp->node;
	uint32_t qp_num;
	int err = node_allocate_queue_number(node, &node->qps, &qp_num);

	if (err)
		return err;
	qp->shm = node_allocate_qp_context(node, qp_num);
	if (!qp->shm) {
		node_free_queue_number(node, &node->qps, qp_num);
		return ENOMEM;
	}
	qp_context_init(qp, qp_num, qp->pd_handle);
	id_table_set(&node->qps, get_queue_index(qp_num), qp);
	return 0;
}

static int register_qp(struct qp *qp, uint32_t existing_qp_num)
{
	int err = object_register(qp->context, OBJECT_QP, &qp->object, qp);

	if (err)
		return err;
	err = qp->xrcd ? xrc_attach_handle(qp, existing_qp_num) : publish_qp(qp);
	if (err) {
		object_remove(qp->context, OBJECT_QP, &qp->object);
		return err;
	}
	qp->verbs.handle = qp->verbs.qp_num;
	qp->verbs.state = qp_get_state(qp);
	return 0;
}

static void free_queues(struct qp *qp)
{
	free(qp->wr_builder);
	free(qp->sq.memory);
	free(qp->rq.memory);
}

static struct ibv_qp *create_or_open_qp(struct ibv_context *context,
					const struct ibv_qp_init_attr_ex *attr,
					uint32_t existing_qp_num)
{
	struct qp *qp;
	int err;

	if (begin_create_verb(context))
		return nullptr;
	err = check_init_attr(context, attr);
	qp = err ? nullptr : allocate_cache_aligned(sizeof(*qp));
	if (!qp)
		return end_create_verb(err ?: ENOMEM, nullptr, nullptr);
	err = init_qp(qp, context, attr) ?: register_qp(qp, existing_qp_num);
	if (err)
		free_queues(qp);
	return end_create_verb(err, qp, &qp->verbs);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *input)
{
	struct ibv_qp_init_attr_ex attr = normalize_attr(input);
	struct ibv_qp *qp = create_or_open_qp(context, &attr, 0);

	if (qp)
		input->cap = attr.cap;
	return qp;
}

static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *input)
{
	struct ibv_qp_init_attr_ex attr = qp_attr_to_extended(pd, input);
	struct ibv_qp *qp = create_qp_ex(pd->context, &attr);

	input->cap = attr.cap;
	return qp;
}

static struct ibv_qp *open_qp(struct ibv_context *context, struct ibv_qp_open_attr *input)
{
	struct ibv_qp_init_attr_ex attr = { .qp_type = IBV_QPT_XRC_RECV };

	if (input->comp_mask >= IBV_QP_OPEN_ATTR_RESERVED)
		return set_errno_and_return_null(EOPNOTSUPP);
	if ((input->comp_mask & REQUIRED_OPEN_ATTRS) != REQUIRED_OPEN_ATTRS ||
	    input->qp_type != IBV_QPT_XRC_RECV || !input->qp_num)
		return set_errno_and_return_null(soft_reject(
			EINVAL, "invalid_open_qp",
			"ibv_open_qp requires a qp_num, an xrcd and qp_type IBV_QPT_XRC_RECV"));
	attr.xrcd = input->xrcd;
	if (input->comp_mask & IBV_QP_OPEN_ATTR_CONTEXT)
		attr.qp_context = input->qp_context;
	return create_or_open_qp(context, &attr, input->qp_num);
}

static void unpublish_qp(struct qp *qp)
{
	struct soft_node *node = qp->node;
	uint32_t qp_num = qp->verbs.qp_num;

	mcast_detach_all(qp);
	poll_until_transmitted(node, qp_num);
	id_table_set(&node->qps, get_queue_index(qp_num), nullptr);
	section_enter();
	spinlock_acquire(&qp->lock);
	qp_enter_reset(qp);
	spinlock_release(&qp->lock);
	section_leave(node);
	rcu_synchronize();
	cma_cancel_copies(&node->fabric, qp_num, 0);
	fabric_retire_qp_context(&node->fabric, qp->shm);
	node_free_queue_number(node, &node->qps, qp_num);
}

static int destroy_qp(struct ibv_qp *verbs_qp)
{
	struct qp *qp = to_qp(verbs_qp);
	struct soft_context *context = qp->context;
	int err = control_verb_enter(qp->node);
	uint32_t event_count;

	if (err) {
		if (err == EDEADLK && !qp->xrcd)
			STORE(qp->shm->state, IBV_QPS_RESET);
		return 0;
	}
	err = object_unregister(context, OBJECT_QP, &qp->object);
	if (err)
		return end_control_verb(err);
	(qp->xrcd ? xrc_detach_handle : unpublish_qp)(qp);
	object_release_parents(&qp->object);
	event_count = event_discard(context, &qp->established_event) +
		      event_discard(context, &qp->drained_event) +
		      event_discard(context, &qp->error_event) +
		      event_discard(context, &qp->last_wqe_event);
	control_verb_leave();
	event_wait_for_acks(context, &verbs_qp->mutex, &verbs_qp->cond, &verbs_qp->events_completed,
			    event_count);
	free_queues(qp);
	free(qp);
	return 0;
}

const struct provider_ops soft_qp_ops = {
	.create_qp = create_qp,
	.create_qp_ex = create_qp_ex,
	.open_qp = open_qp,
	.destroy_qp = destroy_qp,
};
