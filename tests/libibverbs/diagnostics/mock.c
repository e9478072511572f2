#include "mock.h"

#include "support/support.h"

#include <stdio.h>

void verbs_register_driver_65(const struct verbs_device_ops *ops);
struct ibv_context *verbs_open_device(struct ibv_device *device, void *private_data);
void *_verbs_init_and_alloc_context(struct ibv_device *device, int cmd_fd, size_t size,
				    const void *offset, uint32_t driver_id);
void verbs_set_ops(struct verbs_context *context, const struct provider_ops *ops);
void verbs_uninit_context(struct verbs_context *context);

static void free_context(struct ibv_context *context)
{
	verbs_uninit_context(to_verbs_context(context));
	free(to_verbs_context(context));
}

static struct provider_context *alloc_context(struct ibv_device *device, int cmd_fd, void *ops)
{
	struct verbs_context *context =
		_verbs_init_and_alloc_context(device, cmd_fd, sizeof(*context), nullptr, 0);

	assert_non_null(context);
	verbs_set_ops(context, ops);
	return (struct provider_context *)context;
}

static void free_device(struct verbs_device *device)
{
	free(device);
}

static const struct verbs_device_ops device_ops = { "mock", .alloc_context = alloc_context,
						    .uninit_device = free_device };

__attribute__((constructor)) static void register_provider(void)
{
	verbs_register_driver_65(&device_ops);
}

struct ibv_context *mock_open(const char *name, struct provider_ops ops)
{
	struct verbs_device *device = calloc(1, sizeof(*device));
	struct ibv_context *context;

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	assert_non_null(device);
	device->ops = &device_ops;
	snprintf(device->device.name, sizeof(device->device.name), "%s", name);
	ops.free_context = free_context;
	context = verbs_open_device(&device->device, &ops);
	assert_non_null(context);
	return context;
}
