/* Shared receive queues. */
#include "api/api.h"

struct ibv_srq *verbs_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq *srq = get_provider_ops(pd->context)->create_srq(pd, attr);

	if (!srq)
		return nullptr;
	srq->context = pd->context;
	srq->pd = pd;
	cmd_init_srq(srq, attr->srq_context);
	return srq;
}
CURRENT(create_srq);

int verbs_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask)
{
	return get_provider_ops(srq->context)->modify_srq(srq, attr, mask);
}
CURRENT(modify_srq);

int verbs_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr)
{
	return get_provider_ops(srq->context)->query_srq(srq, attr);
}
CURRENT(query_srq);

int verbs_destroy_srq(struct ibv_srq *srq)
{
	return get_provider_ops(srq->context)->destroy_srq(srq);
}
CURRENT(destroy_srq);
