#ifndef WORKER_BACKEND_HSAIL_LOWER_H
#define WORKER_BACKEND_HSAIL_LOWER_H

#include "worker/llvm/job.h"

/*
 * Links the builtins into job->module, and inlines every call into its kernel. What remains is
 * scalar code without switches or critical edges.
 */
acl_error hsail_lower_module(struct job *job);

#endif
