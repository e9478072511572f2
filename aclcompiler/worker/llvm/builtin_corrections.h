#ifndef WORKER_LLVM_BUILTIN_CORRECTIONS_H
#define WORKER_LLVM_BUILTIN_CORRECTIONS_H

#include <llvm-c/Types.h>

/* Makes rocm-device-libs or PoCL's library conform to OpenCL C when LLVM 22 compiles it. */
void builtins_apply_corrections(LLVMModuleRef library);

#endif
