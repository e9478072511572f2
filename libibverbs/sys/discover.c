#include "sys/discover.h"

#include "sys/sysfs.h"

#include <internal/text.h>

#include <stdlib.h>

void discover_free_devices(struct verbs_sysfs_dev *devices)
{
	while (devices) {
		struct verbs_sysfs_dev *next = devices->next;

		free(devices);
		devices = next;
	}
}

static int run_backend(int (*backend)(struct verbs_sysfs_dev **), struct verbs_sysfs_dev **devices)
{
	int err;

	*devices = nullptr;
	err = backend(devices);
	if (err) {
		discover_free_devices(*devices);
		*devices = nullptr;
	}
	return err;
}

int discover_devices(struct verbs_sysfs_dev **devices)
{
	int err = run_backend(discover_netlink_devices, devices);

	return err && err != ENOMEM ? run_backend(discover_sysfs_devices, devices) : err;
}

int discover_init_device(struct verbs_sysfs_dev *dev, unsigned long node_type)
{
	struct text path = text_wrap_buffer(dev->ibdev_path, sizeof(dev->ibdev_path));
	bool is_valid_type = node_type >= IBV_NODE_CA && node_type <= IBV_NODE_UNSPECIFIED;

	dev->node_type = is_valid_type ? (enum ibv_node_type)node_type : IBV_NODE_UNKNOWN;
	text_append(&path, sysfs_get_root());
	text_append(&path, "/class/infiniband/");
	text_append(&path, dev->ibdev_name);
	return path.truncated ? ENAMETOOLONG : 0;
}
