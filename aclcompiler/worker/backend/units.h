/*
 * A unit is one kernel and everything that it references, as a bitcode module. Units are optimised
 * and compiled independently: in parallel, and with a cache entry each. The division depends only
 * on the program, so the output is the same for any number of threads.
 */
#ifndef WORKER_BACKEND_UNITS_H
#define WORKER_BACKEND_UNITS_H

#include "worker/llvm/job.h"

/* Appends a frame to `units` for each kernel of `module`, or none if it must stay whole. */
void module_split_kernels(LLVMModuleRef module, struct buffer *units);

/*
 * Calls `convert` on each frame of `units` with a private copy of `job`, and appends the results
 * to `outputs` as frames. `goal` distinguishes the cache entries of different conversions. The log
 * is in the order of the units, and ends with the first one that fails.
 */
acl_error units_convert_all(const struct job *job, conversion_function *convert,
			    enum representation goal, struct span units, struct buffer *outputs);

#endif
