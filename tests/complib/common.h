/* Shared helpers for the libosmcomp tests. */
#ifndef TESTS_COMPLIB_COMMON_H
#define TESTS_COMPLIB_COMMON_H

#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include <complib/cl_debug.h>

#include "support/support.h"

#define SONAME "libosmcomp.so.5"
#define TIMEOUT_MS 60000
#define HOUR_MS 3600000

/* Race tests run 5% of `full_count` iterations, unless ALL_ROUNDS is set. */
#define GET_ROUND_COUNT(full_count) (getenv("ALL_ROUNDS") ? (full_count) : (full_count) / 20)

/* With MODELS_ON_ORIGINAL set, the model tests run on the original, which validates the models. */
static inline bool is_original_library(void)
{
	return getenv("MODELS_ON_ORIGINAL");
}

static inline int start_library(void **state)
{
	require_library_loaded_from(SONAME, is_original_library() ? ORIGINAL_LIBDIR : OUR_LIBDIR);
	return complib_init_v2();
}

static inline int stop_library(void **state)
{
	complib_exit();
	return 0;
}

/*
 * Callbacks count their entries and exits, and can block until `release_count` is raised. All three
 * are reset to 0 before each test.
 */
static atomic_int entry_count, exit_count, release_count;

static inline int reset_counters(void **state)
{
	entry_count = exit_count = release_count = 0;
	return 0;
}

/* SIGALRM terminates a test program that hangs for 500 s. */
#define TEST_MAIN(...)                                                             \
	int main(void)                                                             \
	{                                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };                 \
                                                                                   \
		alarm(500);                                                        \
		if (is_original_library())                                         \
			cmocka_set_test_filter("*_like_the_original");             \
		return cmocka_run_group_tests(tests, start_library, stop_library); \
	}
#define TEST(test) cmocka_unit_test_setup(test, reset_counters)

static inline uint64_t get_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

/*
 * Waits until `*counter` is at least `expected`. Returns false after TIMEOUT_MS. It does not
 * assert, so any thread may call it.
 */
static inline bool wait_for_count(const atomic_int *counter, int expected)
{
	for (uint64_t deadline_us = get_time_us() + TIMEOUT_MS * 1000;
	     *counter < expected && get_time_us() < deadline_us;)
		usleep(200);
	return *counter >= expected;
}

#endif
