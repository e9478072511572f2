/* Completion queues and their channels. */
#include "api/api.h"

#include <stdlib.h>

static struct ibv_comp_channel *open_channel(struct ibv_context *context)
{
	struct comp_channel *channel = malloc(sizeof(*channel));
	int err;

	if (!channel)
		return nullptr;
	*channel = (struct comp_channel){ { context } };
	err = get_context_private(context)->core->open_channel(&channel->public);
	if (!err) {
		channel->identity = fd_get_identity(channel->public.fd);
		return &channel->public;
	}
	free(channel);
	return set_errno_and_return_null(err);
}

struct ibv_comp_channel *verbs_create_comp_channel(struct ibv_context *context)
{
	return INTERCEPT_VERB(create_comp_channel, context, open_channel(context), IN(context));
}

/* Adds `delta` to the number of CQs that use `channel`, and returns the new count. */
static int adjust_channel_refcount(struct ibv_comp_channel *channel, int delta)
{
	return __atomic_add_fetch(&channel->refcnt, delta, __ATOMIC_ACQ_REL);
}

static int close_channel(struct ibv_comp_channel *channel)
{
	if (adjust_channel_refcount(channel, 0))
		return set_errno_and_return(EBUSY);
	fd_close_if_owned(channel->fd, &to_comp_channel(channel)->identity);
	free(channel);
	return 0;
}

int verbs_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	return INTERCEPT_VERB(destroy_comp_channel, channel->context, close_channel(channel),
			      IN(channel));
}

void verbs_init_cq_fields(struct ibv_cq *cq, struct ibv_context *context,
			  struct ibv_comp_channel *channel, void *cq_context)
{
	*cq = (struct ibv_cq){
		context,
		channel,
		cq_context,
		cq->handle,
		cq->cqe,
		PTHREAD_MUTEX_INITIALIZER,
		PTHREAD_COND_INITIALIZER,
	};
	if (channel)
		adjust_channel_refcount(channel, 1);
}
PRIVATE_SINCE_34(verbs_init_cq_fields, verbs_init_cq);

struct ibv_cq *verbs_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			       struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq *cq = get_provider_ops(context)->create_cq(context, cqe, channel, vector);

	if (cq)
		verbs_init_cq_fields(cq, context, channel, cq_context);
	return cq;
}
CURRENT(create_cq);

struct ibv_cq_ex *verbs_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *cq;

	if (attr->wc_flags & ~(uint64_t)IBV_CREATE_CQ_SUP_WC_FLAGS)
		return INTERCEPT_VERB(create_cq_ex, context, set_errno_and_return_null(EOPNOTSUPP),
				      IN(context), IN(attr));
	cq = get_provider_ops(context)->create_cq_ex(context, attr);
	if (cq)
		verbs_init_cq_fields(ibv_cq_ex_to_cq(cq), context, attr->channel, attr->cq_context);
	return cq;
}

int verbs_resize_cq(struct ibv_cq *cq, int cqe)
{
	return get_provider_ops(cq->context)->resize_cq(cq, cqe);
}
CURRENT(resize_cq);

int verbs_destroy_cq(struct ibv_cq *cq)
{
	struct ibv_comp_channel *channel = cq->channel;
	int err = get_provider_ops(cq->context)->destroy_cq(cq);

	if (!err && channel)
		adjust_channel_refcount(channel, -1);
	return err;
}
CURRENT(destroy_cq);

int verbs_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **result, void **cq_context)
{
	const struct core_ops *core = get_context_private(channel->context)->core;
	struct ib_uverbs_comp_event_desc event = {};
	struct ibv_cq *cq;

	if (core->read_event(channel->context, channel, SPAN(event)))
		return -1;
	cq = (struct ibv_cq *)(uintptr_t)event.cq_handle;
	*result = cq;
	*cq_context = cq->cq_context;
	get_provider_ops(cq->context)->cq_event(cq);
	return 0;
}
CURRENT(get_cq_event);

void verbs_ack_cq_events(struct ibv_cq *cq, unsigned int count)
{
	verbs_ack_events(&cq->mutex, &cq->cond, &cq->comp_events_completed, count);
}
CURRENT(ack_cq_events);
