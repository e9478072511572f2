/* The uverbs character device of an RDMA device. */
#ifndef SYS_CDEV_H
#define SYS_CDEV_H

#include "abi/driver.h"

#define CDEV_DIRECTORY "/dev/infiniband/"

/* Returns 0 if the device file exists, regardless of its permissions, or the errno of stat(). */
int cdev_check_exists(const struct verbs_sysfs_dev *dev);

/* Returns ENODEV if the file is not the character device dev->sysfs_cdev. */
int cdev_open(const struct verbs_sysfs_dev *dev, int *fd);

#endif
