#include "provider/device.h"

#include "sys/sysfs.h"

#include <internal/text.h>

#include <stdlib.h>

static enum ibv_transport_type get_transport_type(enum ibv_node_type node_type)
{
	static const enum ibv_transport_type transports[] = {
		[IBV_NODE_CA] = IBV_TRANSPORT_IB,
		[IBV_NODE_SWITCH] = IBV_TRANSPORT_IB,
		[IBV_NODE_ROUTER] = IBV_TRANSPORT_IB,
		[IBV_NODE_RNIC] = IBV_TRANSPORT_IWARP,
		[IBV_NODE_USNIC] = IBV_TRANSPORT_USNIC,
		[IBV_NODE_USNIC_UDP] = IBV_TRANSPORT_USNIC_UDP,
		[IBV_NODE_UNSPECIFIED] = IBV_TRANSPORT_UNSPECIFIED,
	};

	return node_type == IBV_NODE_UNKNOWN ? IBV_TRANSPORT_UNKNOWN : transports[node_type];
}

void device_init(struct verbs_device *device, const struct verbs_device_ops *ops,
		 struct verbs_sysfs_dev *dev)
{
	struct ibv_device *ibv_device = &device->device;
	struct text path = text_wrap_buffer(ibv_device->dev_path, sizeof(ibv_device->dev_path));

	device->ops = ops;
	device->sysfs = dev;
	atomic_init(&device->refcount, 1);
	ibv_device->node_type = dev->node_type;
	ibv_device->transport_type = get_transport_type(dev->node_type);
	memcpy(ibv_device->name, dev->ibdev_name, sizeof(ibv_device->name));
	memcpy(ibv_device->dev_name, dev->sysfs_name, sizeof(ibv_device->dev_name));
	memcpy(ibv_device->ibdev_path, dev->ibdev_path, sizeof(ibv_device->ibdev_path));
	text_append(&path, sysfs_get_root());
	text_append(&path, "/class/infiniband_verbs/");
	text_append(&path, dev->sysfs_name);
}

void device_get_ref(struct ibv_device *device)
{
	to_verbs_device(device)->refcount++;
}

void device_put_ref(struct ibv_device *ibv_device)
{
	struct verbs_device *device = to_verbs_device(ibv_device);

	if (--device->refcount)
		return;
	free(device->sysfs);
	if (device->ops->uninit_device)
		device->ops->uninit_device(device);
}
