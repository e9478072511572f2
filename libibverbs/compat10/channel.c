/* Completion channels. Both verbs have a single version, which 1.0 and 1.1 programs call. */
#include "compat10/compat10.h"

enum { WRAPPER_REFCNT = -1 };

/* A current context has alloc_mw at the offset of poll_cq in a 1.0 context. */
static bool is_context_1_0(const void *context)
{
	const void *slot = (const char *)context + offsetof(struct context_1_0, ops.poll_cq);

	return !memcmp(slot, &compat10_ops.poll_cq, sizeof(compat10_ops.poll_cq));
}

struct ibv_comp_channel *compat10_unwrap_channel(struct ibv_comp_channel *channel)
{
	/* Other threads may update a current channel's refcnt, but never to WRAPPER_REFCNT. */
	if (channel && __atomic_load_n(&channel->refcnt, __ATOMIC_RELAXED) == WRAPPER_REFCNT)
		return container_of(channel, struct channel_1_0, layout_1_1)->current;
	return channel;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
	struct ibv_comp_channel *current;
	struct channel_1_0 *channel;

	if (!is_context_1_0(context))
		return verbs_create_comp_channel(context);
	channel = malloc(sizeof(*channel));
	current = channel ? verbs_create_comp_channel(((struct context_1_0 *)context)->current)
			  : nullptr;
	if (!current)
		return compat10_abort_create(channel);
	*channel = (struct channel_1_0){ .layout_1_1 = { nullptr, current->fd, WRAPPER_REFCNT },
					 current };
	channel->fd = current->fd;
	return &channel->layout_1_1;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
	struct ibv_comp_channel *current = compat10_unwrap_channel(channel);

	return compat10_finish_destroy(current == channel ? nullptr : channel,
				       verbs_destroy_comp_channel(current));
}
