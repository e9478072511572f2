#ifndef WORKER_BACKEND_UNSPECIFIED_VALUES_H
#define WORKER_BACKEND_UNSPECIFIED_VALUES_H

#include <llvm-c/Core.h>

/*
 * OpenCL C gives an invalid division or conversion an unspecified value, where LLVM has undefined
 * behaviour. Gives each one in `function`, a definition that is not optimised yet, some value.
 */
void function_define_unspecified_values(LLVMValueRef function);

#endif
