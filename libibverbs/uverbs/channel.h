/* Per-context state of the uverbs command channel, and the buffer types of commands. */
#ifndef UVERBS_CHANNEL_H
#define UVERBS_CHANNEL_H

#include "abi/command_buffer.h"
#include "abi/kernel.h"

#include <infiniband/verbs.h>
#include <internal/descriptor.h>
#include <internal/util.h>

#include <stdatomic.h>

/* The first member of every context's private data. */
struct uverbs_channel {
	uint32_t driver_id;
	unsigned int release;  /* rdma-core release that defines the provider's layouts */
	bool imported;	       /* created by ibv_import_device() */
	bool has_invoke_write; /* the kernel supports UVERBS_METHOD_INVOKE_WRITE */
	struct file_identity cmd_identity, async_identity; /* of cmd_fd and async_fd */
	/* Indexed by object ID. Bit N is set if the kernel does not support method ID N. */
	atomic_uint unsupported_methods[KABI_OBJECT_COMP_CNTR + 1];
};

/* Only the last `sz` bytes of the result are allocated: check `sz` before accessing a member. */
static inline struct verbs_context *to_verbs_context(const struct ibv_context *context)
{
	return container_of(context, struct verbs_context, context);
}

static inline struct uverbs_channel *get_uverbs_channel(const struct ibv_context *context)
{
	return (struct uverbs_channel *)to_verbs_context(context)->priv;
}

static inline void channel_set_async_fd(struct ibv_context *context, int async_fd)
{
	context->async_fd = async_fd;
	get_uverbs_channel(context)->async_identity = fd_get_identity(async_fd);
}

struct span {
	void *data;
	size_t size;
};

static inline struct span make_span(const void *data, size_t size)
{
	return (struct span){ (void *)data, size };
}

#define SPAN(object) make_span(&(object), sizeof(object))
#define NO_SPAN make_span(nullptr, 0)

/* Returns `buffer` without its first `size` bytes, or NO_SPAN if no bytes remain. */
static inline struct span span_skip_bytes(struct span buffer, size_t size)
{
	return buffer.data && buffer.size > size
		       ? make_span((char *)buffer.data + size, buffer.size - size)
		       : NO_SPAN;
}

/* Driver-specific input, output and attributes that a provider appends to a command. */
struct driver_data {
	struct span in, out;
	struct ibv_command_buffer *attrs;
};

#endif
