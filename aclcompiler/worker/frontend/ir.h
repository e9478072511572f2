/* LLVM IR as input. */
#ifndef WORKER_FRONTEND_IR_H
#define WORKER_FRONTEND_IR_H

#include "worker/llvm/job.h"

/* Links text or bitcode into job->module. It is SPIR, AMD's IR, or for the job's target or none. */
acl_error ir_add_input(struct job *job, struct span input);

#endif
