/* Shared receive queues. */
#include "compat10/compat10.h"

struct srq_1_0 *compat10_create_srq(struct pd_1_0 *pd, struct ibv_srq_init_attr *attr)
{
	struct srq_1_0 *srq = malloc(sizeof(*srq));
	struct ibv_srq *current = srq ? ibv_create_srq(pd->current, attr) : nullptr;

	if (!current)
		return compat10_abort_create(srq);
	*srq = (struct srq_1_0){
		pd->context, attr->srq_context, pd, current->handle, .current = current,
	};
	current->srq_context = srq;
	return srq;
}
SHIM(create_srq);

int compat10_modify_srq(struct srq_1_0 *srq, struct ibv_srq_attr *attr, int mask)
{
	return ibv_modify_srq(srq->current, attr, mask);
}
SHIM(modify_srq);

int compat10_query_srq(struct srq_1_0 *srq, struct ibv_srq_attr *attr)
{
	return ibv_query_srq(srq->current, attr);
}
SHIM(query_srq);

int compat10_destroy_srq(struct srq_1_0 *srq)
{
	return compat10_finish_destroy(srq, ibv_destroy_srq(srq->current));
}
SHIM(destroy_srq);
