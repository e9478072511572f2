/* An on-disk cache of tasks and of single kernels. Any failure in it is only a miss. */
#ifndef PROTOCOL_CACHE_H
#define PROTOCOL_CACHE_H

#include <limits.h>

#include "protocol/dependencies.h"

/* The library sends this to the worker. */
struct cache {
	uint64_t capacity;	 /* in bytes; 0 disables the cache */
	struct digest toolchain; /* of the settings that select the toolchain's files */
	char directory[PATH_MAX - 64];
};

struct cached_result {
	struct span output, log, dependencies;
};

/* On a hit, `result` points into `entry`. The caller frees `entry` in either case. */
bool cache_find(const struct cache *cache, struct span key, struct buffer *entry,
		struct cached_result *result);
void cache_store(const struct cache *cache, struct span key, const struct cached_result *result);

#endif
