#include "expect.h"

#include <fnmatch.h>
#include <stdio.h>

void assert_outcome(int line, int expected_err, int err, const char *pattern, ...)
{
	char *captured = stderr_capture_end(), *message_pattern, *line_pattern,
	     *newline = strchr(captured, '\n');
	bool output_matches;
	va_list args;

	va_start(args, pattern);
	assert_true(vasprintf(&message_pattern, pattern, args) >= 0);
	va_end(args);
	assert_true(asprintf(&line_pattern, "understudy: ibv_* failed with %s: %s\n",
			     strerrorname_np(expected_err), message_pattern) >= 0);
	if (*message_pattern && getenv("UNDERSTUDY_EXPLAIN"))
		output_matches = newline && !newline[1] && strstr(captured, "; ") &&
				 !strchr(captured, '{') && !fnmatch(line_pattern, captured, 0);
	else
		output_matches = !*captured;
	if (err != expected_err || !output_matches)
		fail_msg("line %d: expected error %d and %s got error %d and %s", line,
			 expected_err, line_pattern, err, captured);
	print_message("%s", captured);
	free(line_pattern);
	free(message_pattern);
	free(captured);
}

struct ibv_device_attr query_device_attr(struct ibv_context *context)
{
	struct ibv_device_attr attr;

	assert_int_equal(ibv_query_device(context, &attr), 0);
	return attr;
}

int prepare_transition(struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_qp_state state,
		       struct ibv_qp_attr *attr)
{
	for (enum ibv_qp_state next = IBV_QPS_INIT;; next++) {
		int mask = init_transition_attr(attr, qp->qp_type, next, &endpoint->address,
						qp->qp_num);

		if (next == state)
			return mask;
		assert_int_equal(ibv_modify_qp(qp, attr, mask), 0);
	}
}
