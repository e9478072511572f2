/* Rewrites the operations whose meaning in OpenCL C differs from that in LLVM IR for x86. */
#ifndef WORKER_BACKEND_X86_LEGALIZE_H
#define WORKER_BACKEND_X86_LEGALIZE_H

#include "worker/backend/x86/ir.h"

void legalize_function(const struct ir *ir, LLVMValueRef function);

#endif
