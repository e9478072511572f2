/* Operations on an LLVM module that front ends and back ends share. Each logs its own failure. */
#ifndef WORKER_LLVM_MODULE_H
#define WORKER_LLVM_MODULE_H

#include "worker/llvm/job.h"
#include "worker/llvm/values.h"

/* Removes the first module from `bitcode`, which may contain several, and appends it to `output`.
 */
void bitcode_take_module(struct span *bitcode, struct buffer *output);

/* Reads text or bitcode, and links several modules into one. The job's context owns the result. */
acl_error module_parse(const struct job *job, struct span bytes, LLVMModuleRef *module);
acl_error module_verify(LLVMModuleRef module);
void module_write(LLVMModuleRef module, bool as_text, struct buffer *output);

/* Gives `module` the job's triple and data layout. */
void module_set_target(const struct job *job, LLVMModuleRef module);
/* Likewise, but fails if `module` names another architecture. */
acl_error module_check_target(const struct job *job, LLVMModuleRef module);

/* The operands of a named node, as an array of LLVMValueRef that the caller frees. */
struct buffer module_get_named_metadata(LLVMModuleRef module, const char *name);

/* Links `other` into job->module, which may be null, and consumes it. */
acl_error module_link(struct job *job, LLVMModuleRef other);

/* module_link() for a front end. Records the OPTION_ flags that `module` was compiled with. */
acl_error module_add_input(struct job *job, LLVMModuleRef module, unsigned option_flags);
/* Records job->options in job->module, and applies those that it was compiled without. */
void module_record_job_options(const struct job *job);
unsigned module_get_recorded_options(LLVMModuleRef module);
/* Merges the recorded flags of job->module into job->options, unless they conflict. */
acl_error module_apply_recorded_options(struct job *job);

/* Whether inline assembly may read files, which the dependency tracker would not see. */
bool module_has_assembler_directive(LLVMModuleRef module);
/* Fails if inline assembly names an included file that is not a regular one. */
acl_error module_check_included_files(LLVMModuleRef module);

/* Converts each call to the type of its callee, which linking may have changed, or fails. */
acl_error module_reconcile_calls(struct job *job);

/* Runs `pipeline`, in the syntax of opt's -passes, on job->module. */
acl_error module_run_passes(struct job *job, const char *pipeline);
/* Likewise, on a module that does not have the job's target yet. */
acl_error module_run_portable_passes(LLVMModuleRef module, const char *pipeline);
/* Fails if a function or a variable is used and not defined. */
acl_error module_check_all_defined(LLVMModuleRef module);
/* Runs the default pipeline of the job's level, and fails if a symbol remains undefined. */
acl_error module_optimise(struct job *job);

/* Gives internal linkage to every function but the kernels. */
void module_internalise(LLVMModuleRef module);

/* Generates an object file or assembly text. This modifies `module`. */
acl_error module_emit(struct job *job, LLVMModuleRef module, LLVMCodeGenFileType type,
		      struct buffer *output);

#endif
