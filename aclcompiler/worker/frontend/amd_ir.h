/* The LLVM IR that AMD's drivers stored in their binaries until 2015. */
#ifndef WORKER_FRONTEND_AMD_IR_H
#define WORKER_FRONTEND_AMD_IR_H

#include "worker/llvm/job.h"

/* Whether `bytes` is bitcode from before LLVM 3.0, which LLVM no longer reads. */
bool amd_ir_is_obsolete_bitcode(struct span bytes);

/* Whether `module` has one of AMD's triples for AMDIL or x86, such as amdil-pc-unknown-amdopencl.
 */
bool amd_ir_has_vendor_triple(LLVMModuleRef module);

/* Rewrites such a module as SPIR 1.2 with the same pointer size. Logs its own failure. */
acl_error amd_ir_convert_to_spir(LLVMModuleRef module);

#endif
