/* The OpenCL C front end, apart from its conversions. */
#ifndef WORKER_FRONTEND_OPENCL_H
#define WORKER_FRONTEND_OPENCL_H

#include "worker/llvm/job.h"

/* Implements -fsyntax-only, and -E, which stores its result as job->output's source. */
acl_error opencl_check_source(struct job *job, struct span source);

#endif
