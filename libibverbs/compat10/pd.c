/* Protection domains, with their memory regions and address handles. */
#include "compat10/compat10.h"

#undef ibv_reg_mr

struct pd_1_0 *compat10_alloc_pd(struct context_1_0 *context)
{
	struct pd_1_0 *pd = malloc(sizeof(*pd));
	struct ibv_pd *current = pd ? ibv_alloc_pd(context->current) : nullptr;

	if (!current)
		return compat10_abort_create(pd);
	*pd = (struct pd_1_0){ context, current->handle, current };
	return pd;
}
SHIM(alloc_pd);

int compat10_dealloc_pd(struct pd_1_0 *pd)
{
	return compat10_finish_destroy(pd, ibv_dealloc_pd(pd->current));
}
SHIM(dealloc_pd);

struct mr_1_0 *compat10_reg_mr(struct pd_1_0 *pd, void *addr, size_t length, int access)
{
	struct mr_1_0 *mr = malloc(sizeof(*mr));
	struct ibv_mr *current = mr ? ibv_reg_mr(pd->current, addr, length, access) : nullptr;

	if (!current)
		return compat10_abort_create(mr);
	*mr = (struct mr_1_0){
		.context = pd->context,
		.pd = pd,
		.handle = current->handle,
		.lkey = current->lkey,
		.rkey = current->rkey,
		.current = current,
	};
	return mr;
}
SHIM(reg_mr);

int compat10_dereg_mr(struct mr_1_0 *mr)
{
	return compat10_finish_destroy(mr, ibv_dereg_mr(mr->current));
}
SHIM(dereg_mr);

struct ah_1_0 *compat10_create_ah(struct pd_1_0 *pd, struct ibv_ah_attr *attr)
{
	struct ah_1_0 *ah = malloc(sizeof(*ah));
	struct ibv_ah *current = ah ? ibv_create_ah(pd->current, attr) : nullptr;

	if (!current)
		return compat10_abort_create(ah);
	*ah = (struct ah_1_0){ pd->context, pd, current->handle, current };
	return ah;
}
SHIM(create_ah);

int compat10_destroy_ah(struct ah_1_0 *ah)
{
	return compat10_finish_destroy(ah, ibv_destroy_ah(ah->current));
}
SHIM(destroy_ah);
