/* Shared helpers for the libosmcomp benchmarks. */
#ifndef BENCH_COMPLIB_H
#define BENCH_COMPLIB_H

#include <err.h>

#include "bench/bench.h"
#include "support/support.h"

#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "requirement failed: %s", #condition))

/* The number of entries in the case that is being timed. */
static size_t case_size;

static inline uint64_t get_random(void)
{
	static uint64_t state;

	return get_next_random(&state);
}

static inline size_t get_random_below(size_t bound)
{
	return (get_random() >> 32) * bound >> 32;
}

static inline void time_case(const char *name, void (*run)(long count))
{
	char label[80];

	snprintf(label, sizeof(label), "%s (%zu)", name, case_size);
	bench_measure_time(label, run);
}

#endif
