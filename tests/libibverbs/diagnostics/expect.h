/*
 * Asserts a verb's error and its diagnosis on stderr. Without UNDERSTUDY_EXPLAIN, stderr must be
 * empty, so running the same program on the original library confirms the errno values.
 */
#ifndef TESTS_DIAGNOSTICS_EXPECT_H
#define TESTS_DIAGNOSTICS_EXPECT_H

#include "../fixture/fixture.h"

/*
 * Ends the capture of stderr. `pattern` is a printf format that yields an fnmatch pattern, or an
 * empty string if no output is expected. The output must contain no unexpanded "{NAME}".
 */
__attribute__((format(printf, 4, 5))) void assert_outcome(int line, int expected_err, int err,
							  const char *pattern, ...);

/* For a verb that returns an errno value. */
#define expect_error(call, err, ...) \
	(stderr_capture_begin(), assert_outcome(__LINE__, err, (call), __VA_ARGS__))

/* For a verb that returns NULL, or -1, and sets errno. */
#define expect_null(call, err, ...) expect_error((call) ? 0 : errno, err, __VA_ARGS__)
#define expect_minus_one(call, err, ...) expect_error((call) == -1 ? errno : 0, err, __VA_ARGS__)

#define NO_OUTPUT "%s", ""

struct ibv_device_attr query_device_attr(struct ibv_context *context);

/*
 * Moves `qp` from RESET to the state before `state`. Fills `attr` for the transition to `state`,
 * and returns its mask.
 */
int prepare_transition(struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_qp_state state,
		       struct ibv_qp_attr *attr);

#endif
