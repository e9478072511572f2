/* Clocks and durations. */
#ifndef SOFT_BASE_CLOCK_H
#define SOFT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

constexpr uint64_t NS_PER_US = 1000;
constexpr uint64_t NS_PER_MS = 1000 * NS_PER_US;
constexpr uint64_t NS_PER_S = 1000 * NS_PER_MS;
constexpr uint64_t NO_TIMEOUT = UINT64_MAX;

static inline uint64_t read_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline uint64_t get_time_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

/* Returns a wrapping timestamp with the resolution of a scheduler tick. */
static inline uint32_t get_coarse_time_ms(void)
{
	return read_clock_ns(CLOCK_MONOTONIC_COARSE) / NS_PER_MS;
}

/* Returns `end_ms` - `start_ms` for two wrapping timestamps. */
static inline int32_t subtract_time_ms(uint32_t end_ms, uint32_t start_ms)
{
	return (int32_t)(end_ms - start_ms);
}

#endif
