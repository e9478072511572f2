/* The registered providers. The list is append-only, so readers need no lock. */
#ifndef PROVIDER_REGISTRY_H
#define PROVIDER_REGISTRY_H

#include "abi/driver.h"

#include <internal/diagnosis.h>

struct driver {
	struct driver *_Atomic next;
	const struct verbs_device_ops *ops;
	const char *file;
	const char *abi;
	atomic_uint release; /* 0 until it is detected */
};

/* Returns the head of the list, which is in registration order. */
struct driver *registry_get_first_driver(void);

/* Caches the result of release_detect() for `driver`. */
unsigned int driver_get_release(struct driver *driver, struct diagnosis *diagnosis);

/* Returns the rdma-core release of the provider that allocated `device`, or 0. */
unsigned int registry_get_device_release(const struct verbs_device *device);

#endif
