/* Clock access. All deadlines are CLOCK_MONOTONIC times in nanoseconds. */
#ifndef OS_CLOCK_H
#define OS_CLOCK_H

#include <stdint.h>
#include <time.h>

constexpr uint64_t NS_PER_US = 1000;
constexpr uint64_t NS_PER_MS = 1000000;
constexpr uint64_t NS_PER_S = 1000000000;
constexpr uint64_t NO_DEADLINE = UINT64_MAX;

static inline uint64_t clock_read_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline uint64_t clock_get_monotonic_ns(void)
{
	return clock_read_ns(CLOCK_MONOTONIC);
}

static inline struct timespec ns_to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = ns / NS_PER_S, .tv_nsec = ns % NS_PER_S };
}

/* The cached result of clock_get_realtime_offset, valid for one tick. Initialise it to zero. */
struct realtime_offset_cache {
	uint64_t tick;
	int64_t offset;
};

/*
 * Returns CLOCK_REALTIME minus CLOCK_MONOTONIC in nanoseconds, which changes only when the clock is
 * set.
 */
int64_t clock_get_realtime_offset(struct realtime_offset_cache *cache);

#endif
