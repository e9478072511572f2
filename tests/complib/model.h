/* Seeded random numbers and allocation failures, for comparing a container with an array model. */
#ifndef TESTS_COMPLIB_MODEL_H
#define TESTS_COMPLIB_MODEL_H

#include <limits.h>

#include "common.h"
#include "support/failing_malloc.h"

enum { STEP_COUNT = 20000 };

/* Returns a pseudo-random number in [0, bound). */
static inline size_t get_random_below(size_t bound)
{
	static uint64_t state = 1;

	return get_next_random(&state) % bound;
}

/*
 * Randomly injects an allocation failure. Call cancel_alloc_failure() after the call under test.
 * Injects none for the original, which does not handle every failure.
 */
static inline void maybe_fail_malloc(void)
{
	inject_alloc_failure(!is_original_library() && get_random_below(2)
				     ? (long)get_random_below(2)
				     : INT_MAX);
}

/*
 * Asserts that `status` is CL_INSUFFICIENT_MEMORY if an allocation failed, and CL_SUCCESS
 * otherwise. Returns true for CL_SUCCESS.
 */
static inline bool check_allocation_status(cl_status_t status)
{
	bool failed = cancel_alloc_failure();

	assert_int_equal(status, failed ? CL_INSUFFICIENT_MEMORY : CL_SUCCESS);
	return !failed;
}

#endif
