/* Maps kernel drivers to rdma-core's providers, so that only the matching provider is loaded. */
#ifndef PROVIDER_DRIVER_TABLE_H
#define PROVIDER_DRIVER_TABLE_H

#include "abi/driver.h"

/*
 * Returns the provider name for dev->driver_id or, if that is unknown, for the prefix of
 * dev->ibdev_name. Returns NULL if there is no match.
 */
const char *driver_table_find_provider(const struct verbs_sysfs_dev *dev);

bool driver_table_has_provider(const char *provider);

#endif
