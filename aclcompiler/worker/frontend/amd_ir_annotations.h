/* Reads the global variables that describe a kernel in AMD's IR. */
#ifndef WORKER_FRONTEND_AMD_IR_ANNOTATIONS_H
#define WORKER_FRONTEND_AMD_IR_ANNOTATIONS_H

#include "worker/llvm/job.h"

/* Attaches the metadata that clang gives a kernel, whose OpenCL name is `name`. Logs a failure. */
acl_error amd_ir_attach_kernel_metadata(LLVMValueRef kernel, struct span name);

#endif
