/* Completion counters. */
#include "api/api.h"

int _ibv_query_comp_cntr_caps(struct ibv_context *context, struct ibv_comp_cntr_caps *caps,
			      size_t size)
{
	return get_provider_ops(context)->query_comp_cntr_caps(context, memset(caps, 0, size),
							       size);
}

struct ibv_comp_cntr *ibv_create_comp_cntr(struct ibv_context *context,
					   struct ibv_comp_cntr_init_attr *attr)
{
	return get_provider_ops(context)->create_comp_cntr(context, attr);
}

int ibv_destroy_comp_cntr(struct ibv_comp_cntr *cntr)
{
	return get_provider_ops(cntr->context)->destroy_comp_cntr(cntr);
}

int ibv_qp_attach_comp_cntr(struct ibv_qp *qp, struct ibv_comp_cntr *cntr,
			    struct ibv_qp_attach_comp_cntr_attr *attr)
{
	return get_provider_ops(qp->context)->qp_attach_comp_cntr(qp, cntr, attr);
}

int ibv_read_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t *value)
{
	return get_provider_ops(cntr->context)->read_comp_cntr(cntr, value);
}

int ibv_set_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t value)
{
	return get_provider_ops(cntr->context)->set_comp_cntr(cntr, value);
}

int ibv_inc_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t amount)
{
	return get_provider_ops(cntr->context)->inc_comp_cntr(cntr, amount);
}

int ibv_read_err_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t *value)
{
	return get_provider_ops(cntr->context)->read_err_comp_cntr(cntr, value);
}

int ibv_set_err_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t value)
{
	return get_provider_ops(cntr->context)->set_err_comp_cntr(cntr, value);
}

int ibv_inc_err_comp_cntr(struct ibv_comp_cntr *cntr, uint64_t amount)
{
	return get_provider_ops(cntr->context)->inc_err_comp_cntr(cntr, amount);
}
