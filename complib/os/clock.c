#include "os/clock.h"

/*
 * Both coarse clocks advance on the same tick, so readings within one tick give the exact offset.
 */
int64_t clock_get_realtime_offset(struct realtime_offset_cache *cache)
{
	uint64_t before, after;

	if (clock_read_ns(CLOCK_REALTIME_COARSE) == cache->tick)
		return cache->offset;
	do {
		before = clock_read_ns(CLOCK_MONOTONIC_COARSE);
		cache->tick = clock_read_ns(CLOCK_REALTIME_COARSE);
		after = clock_read_ns(CLOCK_MONOTONIC_COARSE);
	} while (before != after);
	return cache->offset = (int64_t)(cache->tick - after);
}
