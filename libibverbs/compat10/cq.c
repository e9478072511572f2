/* Completion queues. */
#include "compat10/compat10.h"

struct cq_1_0 *compat10_create_cq(struct context_1_0 *context, int cqe, void *cq_context,
				  struct ibv_comp_channel *channel, int vector)
{
	struct cq_1_0 *cq = malloc(sizeof(*cq));
	struct ibv_cq *current = nullptr;

	if (cq)
		current = ibv_create_cq(context->current, cqe, cq, compat10_unwrap_channel(channel),
					vector);
	if (!current)
		return compat10_abort_create(cq);
	*cq = (struct cq_1_0){ context, cq_context, current->handle, current->cqe,
			       .current = current };
	return cq;
}
SHIM(create_cq);

int compat10_resize_cq(struct cq_1_0 *cq, int cqe)
{
	int err = ibv_resize_cq(cq->current, cqe);

	cq->cqe = cq->current->cqe;
	return err;
}
SHIM(resize_cq);

int compat10_destroy_cq(struct cq_1_0 *cq)
{
	return compat10_finish_destroy(cq, ibv_destroy_cq(cq->current));
}
SHIM(destroy_cq);

int compat10_get_cq_event(struct ibv_comp_channel *channel, struct cq_1_0 **cq, void **cq_context)
{
	struct ibv_cq *current;
	void *wrapper;

	if (ibv_get_cq_event(compat10_unwrap_channel(channel), &current, &wrapper))
		return -1;
	*cq = wrapper;
	*cq_context = (*cq)->cq_context;
	return 0;
}
SHIM(get_cq_event);

void compat10_ack_cq_events(struct cq_1_0 *cq, unsigned int count)
{
	ibv_ack_cq_events(cq->current, count);
}
SHIM(ack_cq_events);
