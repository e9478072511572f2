/* What one compiler keeps between calls, and the work that it does on a container. */
#ifndef DRIVER_SESSION_H
#define DRIVER_SESSION_H

#include "bif/bif.h"
#include "driver/worker.h"
#include "protocol/protocol.h"

/* Starts as all zero. */
struct session {
	struct worker worker;
	struct buffer log;
};

struct request {
	enum task_kind kind;
	aclTargetInfo target;
	bool wide;
	aclType from, to;
	struct route route;
	uint32_t keep;
	struct span options;
	const struct span *inputs;
	size_t input_count;
};

/* Adds the output to `output`, from the cache or from the worker. */
acl_error session_run(struct session *session, const struct request *request,
		      struct buffer *output);

/* Adds an error line to the log, and returns `err`. */
__attribute__((format(printf, 3, 4))) acl_error session_fail(struct session *session, acl_error err,
							     const char *format, ...);

#endif
