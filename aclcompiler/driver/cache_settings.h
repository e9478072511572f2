/* The cache's environment variables. */
#ifndef DRIVER_CACHE_SETTINGS_H
#define DRIVER_CACHE_SETTINGS_H

#include "protocol/cache.h"

void cache_read_settings(struct cache *cache);

#endif
