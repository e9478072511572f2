/* The library's private state of a context. The provider allocates the context. */
#ifndef PROVIDER_CONTEXT_H
#define PROVIDER_CONTEXT_H

#include "cmd/cmd.h"
#include "provider/ops.h"
#include "sys/pkey.h"

/* Operations that bypass the provider. A software device supplies its own table. */
struct core_ops {
	int (*query_gid)(struct ibv_context *context, uint32_t port, uint32_t index, uint32_t flags,
			 enum gid_field_mask parts, struct span entry);
	int (*query_gid_table)(struct ibv_context *context, uint32_t flags, void *entries,
			       size_t entry_size, size_t max_entries, size_t *count);
	int (*query_pkey)(struct ibv_context *context, uint8_t port, int index, __be16 *pkey);
	/* Sets channel->fd, from which struct ib_uverbs_comp_event_desc events are read. */
	int (*open_channel)(struct ibv_comp_channel *channel);
	/* Reads one complete event from `channel`, or from `async_fd` if that is NULL. Sets errno.
	 */
	int (*read_event)(struct ibv_context *context, struct ibv_comp_channel *channel,
			  struct span event);
};

struct comp_channel {
	struct ibv_comp_channel public;
	struct file_identity identity; /* of public.fd */
	void *core_data;	       /* for core_ops */
};

static inline struct comp_channel *to_comp_channel(struct ibv_comp_channel *channel)
{
	return container_of(channel, struct comp_channel, public);
}

struct verbs_ex_private {
	struct uverbs_channel channel;
	const struct core_ops *core;
	struct provider_ops ops;
	struct interceptor *interceptor; /* non-NULL if diagnostics/ has wrapped `ops` */
	struct pkey_cache_owner pkey_owner;
	atomic_uint last_gid_index; /* the last match of a received GRH's DGID */
};

static inline struct verbs_ex_private *get_context_private(const struct ibv_context *context)
{
	return to_verbs_context(context)->priv;
}

static inline const struct provider_ops *get_provider_ops(const struct ibv_context *context)
{
	return &get_context_private(context)->ops;
}

/*
 * `context` is the zeroed last member of a verbs_context with the layout of `release`. On success,
 * it takes ownership of `cmd_fd`.
 */
int context_init(struct ibv_context *context, struct ibv_device *device, int cmd_fd,
		 uint32_t driver_id, unsigned int release);

/* Closes the descriptors. The provider frees the memory. */
void context_uninit(struct ibv_context *context);

#endif
