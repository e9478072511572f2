/* The software devices that UNDERSTUDY_SOFT_DEVICES requests. */
#ifndef SOFT_PROVIDER_H
#define SOFT_PROVIDER_H

#include "abi/driver.h"

/* Links them through their `next`. They are never freed. Needs the device list's lock. */
struct verbs_device *soft_list_devices(void);

/* Returns 0 for any other device. */
__be64 soft_get_device_guid(const struct ibv_device *device);

#endif
