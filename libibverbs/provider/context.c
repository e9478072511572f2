#include "provider/context.h"

#include "provider/abi_layout.h"
#include "provider/device.h"
#include "provider/registry.h"

#include <stdlib.h>
#include <unistd.h>

static int query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(context->device)->sysfs;

	return dev ? pkey_read(&get_context_private(context)->pkey_owner, dev, port, index, pkey)
		   : EINVAL;
}

static int read_event(struct ibv_context *context, struct ibv_comp_channel *channel,
		      struct span event)
{
	int fd = channel ? channel->fd : context->async_fd;
	ssize_t size = read(fd, event.data, event.size);

	return (size_t)size == event.size ? 0 : set_errno_and_return(size < 0 ? errno : EIO);
}

static const struct core_ops kernel_core_ops = {
	.query_gid = cmd_query_gid,
	.query_gid_table = cmd_query_gid_table,
	.query_pkey = query_pkey,
	.open_channel = cmd_open_channel,
	.read_event = read_event,
};

int context_init(struct ibv_context *context, struct ibv_device *device, int cmd_fd,
		 uint32_t driver_id, unsigned int release)
{
	struct verbs_ex_private *private = calloc(1, sizeof(*private));

	if (!private)
		return ENOMEM;
	private->channel.driver_id = driver_id;
	private->channel.release = release;
	private->channel.cmd_identity = fd_get_identity(cmd_fd);
	private->core = &kernel_core_ops;
	to_verbs_context(context)->priv = private;
	to_verbs_context(context)->sz = abi_layout_find_by_release(release)->context_size;
	context->abi_compat = __VERBS_ABI_IS_EXTENDED;
	context->device = device;
	context->cmd_fd = cmd_fd;
	context->async_fd = -1;
	pthread_mutex_init(&context->mutex, nullptr);
	ops_install(context, &default_ops, RELEASE_NEWEST);
	device_get_ref(device);
	if (cmd_fd != -1)
		write_probe_ioctl_support(context);
	return 0;
}

void context_uninit(struct ibv_context *context)
{
	/* Preserve errno: a provider calls this on its error path, after errno has been set. */
	int saved_errno = errno;

	pkey_close_files(&get_context_private(context)->pkey_owner);
	fd_close_if_owned(context->cmd_fd, &get_uverbs_channel(context)->cmd_identity);
	fd_close_if_owned(context->async_fd, &get_uverbs_channel(context)->async_identity);
	free(get_context_private(context));
	device_put_ref(context->device);
	errno = saved_errno;
}

/* `offset` is the offset of the verbs_context in the provider's struct, cast to a pointer. */
void *context_allocate(struct ibv_device *device, int cmd_fd, size_t size, const void *offset,
		       uint32_t driver_id)
{
	unsigned int release = registry_get_device_release(to_verbs_device(device));
	char *memory = release ? calloc(1, size) : nullptr;
	int err = release ? ENOMEM : EOPNOTSUPP;

	if (memory) {
		char *end = memory + (uintptr_t)offset +
			    abi_layout_find_by_release(release)->context_size;

		err = context_init((struct ibv_context *)end - 1, device, cmd_fd, driver_id,
				   release);
	}
	if (!err)
		return memory;
	free(memory);
	close(cmd_fd);
	return set_errno_and_return_null(err);
}
PRIVATE_SINCE_34(context_allocate, _verbs_init_and_alloc_context);
