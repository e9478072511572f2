/* The process that runs LLVM for one compiler. It starts on first need. */
#ifndef DRIVER_WORKER_H
#define DRIVER_WORKER_H

#include <sys/types.h>

#include "base/bytes.h"
#include "internal/descriptor.h"
#include "protocol/cache.h"

/* Starts as all zero. */
struct worker {
	pid_t pid, parent;
	struct owned_fd socket, log;
};

/* The worker's file, which lies beside the library's. */
const char *worker_get_path(void);

/*
 * Runs a task (protocol/protocol.h), and adds its messages to `log`. ACL_ERROR means that the task
 * ended the worker; the next one gets another.
 */
acl_error worker_run(struct worker *worker, const struct cache *cache, struct span task,
		     struct buffer *reply, struct buffer *log);
void worker_stop(struct worker *worker);

#endif
