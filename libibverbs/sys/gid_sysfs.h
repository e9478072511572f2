/* GID table entries from sysfs, for kernels before 5.10. */
#ifndef SYS_GID_SYSFS_H
#define SYS_GID_SYSFS_H

#include "abi/driver.h"

/* An unused entry has a zero GID. RoCE v1 and InfiniBand are both reported as IBV_GID_TYPE_IB. */
int gid_sysfs_read_gid(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry);
int gid_sysfs_read_type(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry);
int gid_sysfs_read_ifindex(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry);

#endif
