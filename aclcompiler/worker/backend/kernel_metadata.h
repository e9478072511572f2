/* A kernel's metadata, from what clang attached to its function. */
#ifndef WORKER_BACKEND_KERNEL_METADATA_H
#define WORKER_BACKEND_KERNEL_METADATA_H

#include "bif/kernel.h"
#include "worker/llvm/job.h"

/* Initialises `kernel` with the user's arguments and attributes. `index` counts kernels from 0. */
void kernel_metadata_init(const struct job *job, LLVMValueRef function, unsigned index,
			  struct kernel *kernel);

#endif
