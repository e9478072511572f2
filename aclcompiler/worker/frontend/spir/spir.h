/* SPIR 1.2 from any producer, and the SPIR that today's clang and llvm-spirv write. */
#ifndef WORKER_FRONTEND_SPIR_SPIR_H
#define WORKER_FRONTEND_SPIR_SPIR_H

#include "worker/llvm/job.h"

enum spir_address_space { SPIR_PRIVATE, SPIR_GLOBAL, SPIR_CONSTANT, SPIR_LOCAL, SPIR_GENERIC };

/* Converts a sampler's integer constant to the pointer that the image builtins take. */
#define SAMPLER_INITIALIZER "__translate_sampler_initializer"

/* Rewrites a verified SPIR module for the job's target. Each function logs its own failure. */
acl_error spir_retarget_module(struct job *job, LLVMModuleRef module);

/* The steps of spir_retarget_module(), in order. */

/* Fails if the module depends on the size of its local pointers or, if `is_32_bit`, of any. */
acl_error spir_check_pointer_sizes(LLVMModuleRef module, bool is_32_bit);
/* Gives builtins the names and types that today's clang gives them. `widen_size` makes size_t
 * 64-bit. */
void spir_upgrade_builtins(LLVMModuleRef module, bool widen_size);
/* Turns each kernel's i32 sampler parameters into pointers. */
acl_error spir_upgrade_sampler_parameters(LLVMModuleRef module);
/* Adapts calling conventions and private memory, once the types have AMDGPU's address spaces. */
void spir_adapt_to_amdgpu(LLVMModuleRef module);
/* Or adapts the calls of builtins, once the module has the data layout of x86-64. */
void spir_adapt_to_x86(LLVMModuleRef module);

#endif
