/* Queue pairs. */
#include "compat10/compat10.h"

#define UNWRAP(object) ((object) ? (object)->current : nullptr)

struct qp_1_0 *compat10_create_qp(struct pd_1_0 *pd, struct qp_init_attr_1_0 *init_1_0)
{
	struct qp_1_0 *qp = malloc(sizeof(*qp));
	struct ibv_qp_init_attr attr = {
		.qp_context = qp,
		.send_cq = UNWRAP(init_1_0->send_cq),
		.recv_cq = UNWRAP(init_1_0->recv_cq),
		.srq = UNWRAP(init_1_0->srq),
		.cap = init_1_0->cap,
		.qp_type = init_1_0->qp_type,
		.sq_sig_all = init_1_0->sq_sig_all,
	};
	struct ibv_qp *current = qp ? ibv_create_qp(pd->current, &attr) : nullptr;

	if (!current)
		return compat10_abort_create(qp);
	*qp = (struct qp_1_0){
		.context = pd->context,
		.qp_context = init_1_0->qp_context,
		.pd = pd,
		.send_cq = init_1_0->send_cq,
		.recv_cq = init_1_0->recv_cq,
		.srq = init_1_0->srq,
		.handle = current->handle,
		.qp_num = current->qp_num,
		.state = current->state,
		.qp_type = init_1_0->qp_type,
		.current = current,
	};
	init_1_0->cap = attr.cap;
	return qp;
}
SHIM(create_qp);

static int update_qp_state(struct qp_1_0 *qp, int err)
{
	qp->state = qp->current->state;
	return err;
}

int compat10_query_qp(struct qp_1_0 *qp, struct ibv_qp_attr *attr_1_0, int mask,
		      struct qp_init_attr_1_0 *init_1_0)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr = {};
	int err = update_qp_state(qp, ibv_query_qp(qp->current, &attr, mask, &init));

	if (err)
		return err;
	/* The 1.0 struct ends before rate_limit. */
	memcpy(attr_1_0, &attr, offsetof(struct ibv_qp_attr, rate_limit));
	*init_1_0 = (struct qp_init_attr_1_0){
		.qp_context = qp->qp_context,
		.send_cq = qp->send_cq,
		.recv_cq = qp->recv_cq,
		.srq = qp->srq,
		.cap = init.cap,
		.qp_type = init.qp_type,
		.sq_sig_all = init.sq_sig_all,
	};
	return 0;
}
SHIM(query_qp);

int compat10_modify_qp(struct qp_1_0 *qp, struct ibv_qp_attr *attr, int mask)
{
	return update_qp_state(qp, ibv_modify_qp(qp->current, attr, mask));
}
SHIM(modify_qp);

int compat10_destroy_qp(struct qp_1_0 *qp)
{
	return compat10_finish_destroy(qp, ibv_destroy_qp(qp->current));
}
SHIM(destroy_qp);

int compat10_attach_mcast(struct qp_1_0 *qp, union ibv_gid *gid, uint16_t lid)
{
	return ibv_attach_mcast(qp->current, gid, lid);
}
SHIM(attach_mcast);

int compat10_detach_mcast(struct qp_1_0 *qp, union ibv_gid *gid, uint16_t lid)
{
	return ibv_detach_mcast(qp->current, gid, lid);
}
SHIM(detach_mcast);
