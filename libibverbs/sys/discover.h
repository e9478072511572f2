/* Discovery of the kernel's RDMA devices. */
#ifndef SYS_DISCOVER_H
#define SYS_DISCOVER_H

#include "abi/driver.h"

/*
 * Lists the devices in kernel order, from netlink or, if that fails, from sysfs. The caller frees
 * each entry. An entry without a uverbs device has an empty sysfs_name. Returns ENOSYS if the
 * kernel has no RDMA support.
 */
int discover_devices(struct verbs_sysfs_dev **devices);
void discover_free_devices(struct verbs_sysfs_dev *devices);

/* Returns true if fork() copies pinned pages to the child, as it does since Linux 5.12. */
bool discover_copy_on_fork(void);

/* The two backends of discover_devices(). */
int discover_netlink_devices(struct verbs_sysfs_dev **devices);
int discover_sysfs_devices(struct verbs_sysfs_dev **devices);

/* Sets dev->ibdev_path from dev->ibdev_name, and dev->node_type from the kernel's `node_type`. */
int discover_init_device(struct verbs_sysfs_dev *dev, unsigned long node_type);

/* Finds the uverbs device of `dev` in sysfs, for kernels without RDMA_NLDEV_CMD_GET_CHARDEV. */
int discover_uverbs_device(struct verbs_sysfs_dev *dev);

#endif
