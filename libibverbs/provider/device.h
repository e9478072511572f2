/* Initialization and reference counting of devices. The provider allocates them. */
#ifndef PROVIDER_DEVICE_H
#define PROVIDER_DEVICE_H

#include "abi/driver.h"

/* `device` takes ownership of `dev`. The reference count starts at 1. */
void device_init(struct verbs_device *device, const struct verbs_device_ops *ops,
		 struct verbs_sysfs_dev *dev);
void device_get_ref(struct ibv_device *device);
void device_put_ref(struct ibv_device *device);

#endif
