/* Lowers each kernel to a function that runs one work-group. */
#ifndef WORKER_BACKEND_X86_LOWER_H
#define WORKER_BACKEND_X86_LOWER_H

#include "worker/llvm/job.h"

/* The `lower_module` and `store_metadata` operations of x86_backend. */
acl_error x86_lower_kernels(struct job *job);
acl_error x86_store_metadata(struct job *job);

#endif
