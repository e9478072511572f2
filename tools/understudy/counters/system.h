/* Allocation that exits on failure, and the clock. */
#ifndef COUNTERS_SYSTEM_H
#define COUNTERS_SYSTEM_H

#include "understudy/understudy.h"

#include <err.h>
#include <stdlib.h>
#include <time.h>

static inline void *allocate_zeroed(size_t count, size_t size)
{
	void *memory = calloc(count ?: 1, size);

	if (!memory)
		err(EXIT_INTERNAL_ERROR, "cannot allocate %zu elements of %zu bytes", count, size);
	return memory;
}

static inline double get_time_s(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline struct timespec convert_to_timespec(double seconds)
{
	time_t whole_seconds = (time_t)seconds;

	return (struct timespec){ whole_seconds, (long)((seconds - (double)whole_seconds) * 1e9) };
}

#endif
