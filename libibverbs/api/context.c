/* Opening, importing, querying and closing a device. */
#include "api/api.h"
#include "provider/abi_layout.h"
#include "sys/cdev.h"
#include "sys/sysfs.h"

#include <sys/stat.h>

#undef ibv_query_port

/* Must be called after the provider has installed its operations, which it reads. */
static void install_library_ops(struct ibv_context *context)
{
	struct verbs_context *extended = to_verbs_context(context);

	extended->query_port = verbs_query_port_sized;
	extended->create_cq_ex = verbs_create_cq_ex;
	context->ops._compat_query_device = ibv_query_device;
	context->ops._compat_query_port = ibv_query_port;
	/* Programs built with libibverbs 1.1.8 call the flow verbs through these slots. */
	extended->ABI_placeholder2 = (void (*)(void))extended->ibv_destroy_flow;
	extended->ABI_placeholder1 = (void (*)(void))extended->ibv_create_flow;
}

static struct ibv_context *finish_context_init(struct provider_context *provider_context,
					       bool imported)
{
	struct ibv_context *context;
	int err = 0;

	if (!provider_context)
		return nullptr;
	context = provider_context_to_ibv(provider_context);
	get_uverbs_channel(context)->imported = imported;
	interceptor_attach(context);
	install_library_ops(context);
	if (context->async_fd == -1 && to_verbs_device(context->device)->sysfs)
		err = cmd_open_async_events(context);
	if (!err)
		return context;
	ibv_close_device(context);
	return set_errno_and_return_null(err);
}

/* `private_data` comes from a direct-verbs open call, and is passed to the provider. */
static struct ibv_context *open_context(struct ibv_device *ibv_device, void *private_data)
{
	struct verbs_device *device = to_verbs_device(ibv_device);
	int cmd_fd = -1;
	int err = device->sysfs ? cdev_open(device->sysfs, &cmd_fd) : 0;

	if (err)
		return set_errno_and_return_null(err);
	return finish_context_init(device->ops->alloc_context(ibv_device, cmd_fd, private_data),
				   false);
}

struct ibv_context *verbs_open_with_private_data(struct ibv_device *device, void *private_data)
{
	return INTERCEPT_VERB(open_device, nullptr, open_context(device, private_data), IN(device));
}
PRIVATE_SINCE_34(verbs_open_with_private_data, verbs_open_device);

struct ibv_context *verbs_open_default(struct ibv_device *device)
{
	return verbs_open_with_private_data(device, nullptr);
}
ABI_BIND(verbs_open_default, "ibv_open_device@@IBVERBS_1.1");

static struct ibv_context *import_from_device_list(struct ibv_device **list, int cmd_fd,
						   dev_t device_number)
{
	for (; *list; list++) {
		struct verbs_device *device = to_verbs_device(*list);

		if (!device->sysfs || device->sysfs->sysfs_cdev != device_number)
			continue;
		if (!device->ops->import_context)
			return set_errno_and_return_null(EOPNOTSUPP);
		return finish_context_init(device->ops->import_context(*list, cmd_fd), true);
	}
	return set_errno_and_return_null(ENODEV);
}

static struct ibv_context *import_context(int cmd_fd)
{
	struct ibv_context *context;
	struct ibv_device **list;
	struct stat status;

	if (fstat(cmd_fd, &status) || !S_ISCHR(status.st_mode))
		return set_errno_and_return_null(EINVAL);
	list = ibv_get_device_list(nullptr);
	if (!list)
		return set_errno_and_return_null(filter_resource_error(errno) ?: ENODEV);
	context = import_from_device_list(list, cmd_fd, status.st_rdev);
	ibv_free_device_list(list);
	return context;
}

struct ibv_context *ibv_import_device(int cmd_fd)
{
	return INTERCEPT_VERB(import_device, nullptr, import_context(cmd_fd), IN(cmd_fd));
}

int verbs_close_device(struct ibv_context *context)
{
	get_provider_ops(context)->free_context(context);
	return 0;
}
CURRENT(close_device);

int verbs_query_device(struct ibv_context *context, struct ibv_device_attr *attr)
{
	return get_provider_ops(context)->query_device_ex(
		context, nullptr, (struct ibv_device_attr_ex *)attr, sizeof(*attr));
}
CURRENT(query_device);
