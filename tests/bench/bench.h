/* Timing for the benchmark programs, which print the lines that tools/bench reads. */
#ifndef BENCH_H
#define BENCH_H

#include <stdio.h>
#include <time.h>

/* Prevents the compiler from eliminating the computation of `value`. */
#define bench_keep_value(value) __asm__ volatile("" : : "g"(value) : "memory")

static inline double bench_get_time_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline void bench_report_result(const char *name, double value, const char *unit)
{
	printf("%s\t%.6g\t%s\n", name, value, unit);
	fflush(stdout);
}

/* Reports the time per operation of run(count): the minimum of three runs of at least 10 ms. */
static inline void bench_measure_clock_time(clockid_t clock, const char *name,
					    void (*run)(long count))
{
	double min_ns = 0;
	long count = 1;

	for (int run_count = 0; run_count < 3;) {
		double start_ns = bench_get_time_ns(clock), elapsed_ns;

		run(count);
		elapsed_ns = bench_get_time_ns(clock) - start_ns;
		if (!run_count && elapsed_ns < 1e7)
			count *= 2;
		else if (!run_count++ || elapsed_ns < min_ns)
			min_ns = elapsed_ns;
	}
	bench_report_result(name, min_ns / (double)count, "ns");
}

static inline void bench_measure_time(const char *name, void (*run)(long count))
{
	bench_measure_clock_time(CLOCK_MONOTONIC, name, run);
}

#endif
