/* The cached list of kernel devices that have a provider. Callers hold the device list's lock. */
#ifndef PROVIDER_DEVICE_LIST_H
#define PROVIDER_DEVICE_LIST_H

#include "provider/match.h"

/* A device that cannot be used or, if probe.device is set, whose first provider was rejected. */
struct probe_failure {
	struct probe_failure *next;
	struct device_probe probe;
};

/*
 * Updates the cached list and returns it in `*devices`, linked by `next`. A device that is still
 * present keeps its address. The caller frees `*failures`, even if this function fails.
 */
int device_list_refresh(struct verbs_device **devices, struct probe_failure **failures);
void device_list_free_failures(struct probe_failure *failures);

#endif
