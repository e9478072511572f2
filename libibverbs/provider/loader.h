/* Loads providers one at a time until one matches the device. */
#ifndef PROVIDER_LOADER_H
#define PROVIDER_LOADER_H

#include "provider/match.h"

/* On failure, probe->diagnosis has a cause. Callers hold the device list's lock. */
bool loader_find_provider(struct device_probe *probe);

#endif
