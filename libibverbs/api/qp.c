/* Queue pairs. */
#include "api/api.h"

/* Whether the CPU observes a device's DMA writes in the order in which they were issued. */
#if defined(__x86_64__) || defined(__i386__)
enum { CPU_PRESERVES_DMA_ORDER = true };
#else
enum { CPU_PRESERVES_DMA_ORDER = false };
#endif

struct ibv_qp *verbs_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	return get_provider_ops(pd->context)->create_qp(pd, attr);
}
CURRENT(create_qp);

struct ibv_qp_ex *ibv_qp_to_qp_ex(struct ibv_qp *qp)
{
	const struct verbs_ex_private *private = get_context_private(qp->context);

	/* Without create_qp_ex, the provider does not allocate a verbs_qp_tail. */
	if (interceptor_get_provider_ops(qp->context)->create_qp_ex == default_ops.create_qp_ex ||
	    !(get_verbs_qp_tail(qp, private->channel.release)->comp_mask & QP_IS_EXTENDED))
		return nullptr;
	return (struct ibv_qp_ex *)qp;
}

static int update_qp_state(int err, struct ibv_qp *qp, const struct ibv_qp_attr *attr, int mask)
{
	if (!err && mask & IBV_QP_STATE)
		qp->state = attr->qp_state;
	return err;
}

int verbs_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	return update_qp_state(get_provider_ops(qp->context)->modify_qp(qp, attr, mask), qp, attr,
			       mask);
}
CURRENT(modify_qp);

int verbs_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		   struct ibv_qp_init_attr *init)
{
	return update_qp_state(get_provider_ops(qp->context)->query_qp(qp, attr, mask, init), qp,
			       attr, mask);
}
CURRENT(query_qp);

int verbs_destroy_qp(struct ibv_qp *qp)
{
	return get_provider_ops(qp->context)->destroy_qp(qp);
}
CURRENT(destroy_qp);

int ibv_query_qp_data_in_order(struct ibv_qp *qp, enum ibv_wr_opcode opcode, uint32_t flags)
{
	bool device_only = flags & IBV_QUERY_QP_DATA_IN_ORDER_DEVICE_ONLY;
	bool return_caps = flags & IBV_QUERY_QP_DATA_IN_ORDER_RETURN_CAPS;
	int caps;

	if (flags >= IBV_QUERY_QP_DATA_IN_ORDER_DEVICE_ONLY << 1 ||
	    !(device_only || CPU_PRESERVES_DMA_ORDER))
		return 0;
	caps = get_provider_ops(qp->context)->query_qp_data_in_order(qp, opcode, flags);
	if (!(caps & IBV_QUERY_QP_DATA_IN_ORDER_WHOLE_MSG))
		return return_caps ? caps : 0;
	return return_caps ? caps | IBV_QUERY_QP_DATA_IN_ORDER_ALIGNED_128_BYTES : 1;
}

int ibv_set_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	return ece->vendor_id ? get_provider_ops(qp->context)->set_ece(qp, ece)
			      : set_errno_and_return(EOPNOTSUPP);
}

int ibv_query_ece(struct ibv_qp *qp, struct ibv_ece *ece)
{
	return get_provider_ops(qp->context)->query_ece(qp, ece);
}

int verbs_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	return get_provider_ops(qp->context)->attach_mcast(qp, gid, lid);
}
CURRENT(attach_mcast);

int verbs_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	return get_provider_ops(qp->context)->detach_mcast(qp, gid, lid);
}
CURRENT(detach_mcast);
