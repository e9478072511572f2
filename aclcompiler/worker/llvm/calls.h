/* Redirects calls to a function of another type. */
#ifndef WORKER_LLVM_CALLS_H
#define WORKER_LLVM_CALLS_H

#include "worker/llvm/job.h"

/* Builds the conversion of an argument or a result to `type`, which differs from its own. */
typedef LLVMValueRef value_converter(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type);

/* The call that has `use` as its callee, or null. */
LLVMValueRef use_get_call(LLVMUseRef use);

/*
 * Deletes the declaration `function`, and returns the function `name` that takes its place: an
 * existing one, or a new one of `type` with the same calling convention. `type` must have as many
 * parameters as `function`. Each call has its arguments and its result converted.
 */
LLVMValueRef function_redeclare(LLVMValueRef function, const char *name, LLVMTypeRef type,
				value_converter *convert);

#endif
