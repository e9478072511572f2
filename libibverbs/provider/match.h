/* Matches a kernel device to the registered providers. */
#ifndef PROVIDER_MATCH_H
#define PROVIDER_MATCH_H

#include "provider/registry.h"

/* The state of the provider search for one device. */
struct device_probe {
	struct verbs_sysfs_dev *dev;
	struct verbs_device *device; /* the result, which owns `dev` */
	struct driver *last_probed;  /* the last provider that was tried */
	int err;		     /* ENODEV if there is no cdev, or a resource error */
	bool has_rejected_provider;  /* one that matches or was requested; always reported */
	struct diagnosis diagnosis;  /* the first failure */
};

/* Tries the providers registered since the last call. Returns true if probe->device is set. */
bool probe_registered_providers(struct device_probe *probe);

/* Returns the record to fill with a failure, or NULL if it already has an earlier one. */
static inline struct diagnosis *probe_get_empty_diagnosis(struct device_probe *probe)
{
	return probe->diagnosis.cause ? nullptr : &probe->diagnosis;
}

#endif
