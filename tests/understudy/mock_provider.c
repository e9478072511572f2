/*
 * A provider that presents any kernel device as an InfiniBand adapter that implements only queries.
 * Ports 1 to 5: no link, disabled, no subnet manager, active, and query failure.
 */
#include "provider/context.h"

#include <stdlib.h>
#include <sys/eventfd.h>

void verbs_register_driver_65(const struct verbs_device_ops *ops);
void *_verbs_init_and_alloc_context(struct ibv_device *device, int cmd_fd, size_t size,
				    const void *offset, uint32_t driver_id);
void verbs_set_ops(struct verbs_context *context, const struct provider_ops *ops);
void verbs_uninit_context(struct verbs_context *context);

static const struct ibv_port_attr ports[] = {
	{ IBV_PORT_DOWN, .phys_state = 2 },
	{ IBV_PORT_DOWN, .phys_state = 3 },
	{ IBV_PORT_INIT, .phys_state = 5 },
	{ IBV_PORT_ACTIVE, .active_mtu = IBV_MTU_2048, .lid = 7, .phys_state = 5 },
};

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t size)
{
	memset(attr, 0, size);
	attr->orig_attr.phys_port_cnt = ARRAY_SIZE(ports) + 1;
	return 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	if (port > ARRAY_SIZE(ports))
		return ETIMEDOUT;
	*attr = ports[port - 1];
	attr->link_layer = IBV_LINK_LAYER_INFINIBAND;
	return 0;
}

static void free_context(struct ibv_context *context)
{
	verbs_uninit_context(to_verbs_context(context));
	free(to_verbs_context(context));
}

static struct provider_context *alloc_context(struct ibv_device *device, int cmd_fd, void *unused)
{
	struct verbs_context *context =
		_verbs_init_and_alloc_context(device, cmd_fd, sizeof(*context), nullptr, 0);

	if (!context)
		return nullptr;
	context->context.async_fd = eventfd(0, EFD_CLOEXEC);
	verbs_set_ops(context, &(struct provider_ops){ .free_context = free_context,
						       .query_device_ex = query_device,
						       .query_port = query_port });
	return (struct provider_context *)context;
}

static bool match_device(struct verbs_sysfs_dev *dev)
{
	return true;
}

static struct verbs_device *alloc_device(struct verbs_sysfs_dev *dev)
{
	return calloc(1, sizeof(struct verbs_device));
}

__attribute__((constructor)) static void register_provider(void)
{
	static const struct verbs_device_ops ops = {
		"mock",
		.match_max_abi_version = UINT32_MAX,
		.match_device = match_device,
		.alloc_context = alloc_context,
		.alloc_device = alloc_device,
	};

	verbs_register_driver_65(&ops);
}
