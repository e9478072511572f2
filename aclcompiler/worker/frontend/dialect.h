/* AMD's additions to OpenCL C: extensions, device macros and Static C++. */
#ifndef WORKER_FRONTEND_DIALECT_H
#define WORKER_FRONTEND_DIALECT_H

#include "worker/llvm/job.h"

/* Clang reads `dialect_header` under this name. No such file exists. */
#define DIALECT_HEADER_PATH CLANG_INCLUDE_DIR "/amd-dialect.h"

extern const char dialect_header[];

/* If this macro is defined, the header enables `double` constants. */
#define DIALECT_FP64_MACRO "__understudy_enable_fp64"

/* Appends the clang arguments that select the language and define AMD's macros. */
void dialect_add_arguments(const struct job *job, struct buffer *argv);

/* Fails if `module`, which came from C++, needs code to run before or after its kernels. */
acl_error dialect_check_module(LLVMModuleRef module);

/* Whether the text has an active pragma that enables cl_amd_fp64. */
bool dialect_enables_fp64(struct span preprocessed);

#endif
