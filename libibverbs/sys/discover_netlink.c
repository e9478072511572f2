/* Device discovery by the RDMA subsystem's netlink commands. */
#include "abi/kernel.h"
#include "sys/discover.h"
#include "sys/netlink.h"
#include "sys/sysfs.h"

#include <rdma/rdma_netlink.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#define NLDEV(command) RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_##command)
#define GET_ATTRIBUTE(attributes, name, value) \
	netlink_get_attribute(attributes, RDMA_NLDEV_##name, &(value), sizeof(value))

/* A device of the subnet management interface has no verbs, so it never has a uverbs device. */
static bool is_smi_device(struct netlink_payload attributes)
{
	uint8_t type;

	return netlink_get_attribute(attributes, KABI_NLDEV_ATTR_DEV_TYPE, &type, sizeof(type)) &&
	       type == KABI_DEVICE_TYPE_SMI;
}

/* `result` points to the list's tail pointer, which this advances. */
static int parse_device(const void *header, struct netlink_payload attributes, void *result)
{
	struct verbs_sysfs_dev ***tail = result;
	struct verbs_sysfs_dev *dev;
	uint8_t node_type;

	if (is_smi_device(attributes))
		return 0;
	dev = calloc(1, sizeof(*dev));
	if (!dev)
		return ENOMEM;
	**tail = dev;
	*tail = &dev->next;
	dev->flags = SYSFS_DEV_HAS_GUID;
	if (!GET_ATTRIBUTE(attributes, ATTR_DEV_INDEX, dev->ibdev_idx) ||
	    !GET_ATTRIBUTE(attributes, ATTR_PORT_INDEX, dev->num_ports) ||
	    !GET_ATTRIBUTE(attributes, ATTR_NODE_GUID, dev->node_guid) ||
	    !GET_ATTRIBUTE(attributes, ATTR_DEV_NODE_TYPE, node_type) ||
	    !netlink_get_string(attributes, RDMA_NLDEV_ATTR_DEV_NAME, dev->ibdev_name,
				sizeof(dev->ibdev_name)))
		return EPROTO;
	return discover_init_device(dev, node_type);
}

static int parse_chardev(const void *header, struct netlink_payload attributes, void *result)
{
	struct verbs_sysfs_dev *dev = result;
	uint64_t device_number, abi;

	if (!GET_ATTRIBUTE(attributes, ATTR_CHARDEV, device_number) ||
	    !GET_ATTRIBUTE(attributes, ATTR_CHARDEV_ABI, abi) ||
	    !netlink_get_string(attributes, RDMA_NLDEV_ATTR_CHARDEV_NAME, dev->sysfs_name,
				sizeof(dev->sysfs_name)))
		return EPROTO;
	GET_ATTRIBUTE(attributes, ATTR_UVERBS_DRIVER_ID, dev->driver_id);
	dev->abi_ver = abi;
	/* The kernel's 32-bit encoding of a device number is the low half of glibc's. */
	dev->sysfs_cdev = (uint32_t)device_number;
	return 0;
}

static int query_chardev(struct netlink_socket *netlink, struct verbs_sysfs_dev *dev)
{
	const struct netlink_request request = {
		.type = NLDEV(GET_CHARDEV),
		.attributes = {
			{ RDMA_NLDEV_ATTR_DEV_INDEX, &dev->ibdev_idx, sizeof(dev->ibdev_idx) },
			{ RDMA_NLDEV_ATTR_CHARDEV_TYPE, "uverbs", sizeof("uverbs") },
		},
	};
	int err = netlink_execute_request(netlink, &request, parse_chardev, dev);

	if (err && err != ENOMEM)
		err = discover_uverbs_device(dev);
	if (err)
		dev->sysfs_name[0] = '\0';
	return filter_resource_error(err);
}

int discover_netlink_devices(struct verbs_sysfs_dev **devices)
{
	static const struct netlink_request request = { .type = NLDEV(GET), .dump = true };
	struct verbs_sysfs_dev **tail = devices;
	struct netlink_socket netlink;
	int err = netlink_open(NETLINK_RDMA, &netlink);

	if (err)
		return err;
	err = netlink_execute_request(&netlink, &request, parse_device, &tail);
	for (struct verbs_sysfs_dev *dev = *devices; dev && !err; dev = dev->next)
		err = query_chardev(&netlink, dev);
	netlink_close(&netlink);
	return err;
}

static int parse_copy_on_fork(const void *header, struct netlink_payload attributes, void *result)
{
	netlink_get_attribute(attributes, RDMA_NLDEV_SYS_ATTR_COPY_ON_FORK, result,
			      sizeof(uint8_t));
	return 0;
}

bool discover_copy_on_fork(void)
{
	static const struct netlink_request request = { .type = NLDEV(SYS_GET) };
	/* Only true is cached: false may mean that the RDMA modules are not loaded yet. */
	static atomic_bool is_supported;
	struct netlink_socket netlink;
	uint8_t copy_on_fork = 0;

	if (is_supported || netlink_open(NETLINK_RDMA, &netlink))
		return is_supported;
	if (!netlink_execute_request(&netlink, &request, parse_copy_on_fork, &copy_on_fork) &&
	    copy_on_fork)
		is_supported = true;
	netlink_close(&netlink);
	return is_supported;
}
