/*
 * The state of one task in the worker process. The worker exits if an allocation fails: the library
 * reports that, and starts another.
 */
#ifndef WORKER_LLVM_JOB_H
#define WORKER_LLVM_JOB_H

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

#include "protocol/cache.h"
#include "protocol/options.h"
#include "protocol/protocol.h"

struct job {
	struct task task;
	aclTargetInfo target;
	const struct chip *chip;
	const struct backend *backend;
	struct options options;
	struct span inputs;  /* frames */
	const char *scratch; /* a directory that is removed after the task */
	const struct cache *cache;
	LLVMContextRef context;
	LLVMTargetMachineRef machine;
	LLVMModuleRef module;	    /* the program, or null */
	struct buffer unit_modules; /* replaces `module` once it is split: LLVMModuleRef elements */
	bool llvm_failed;	    /* LLVM has logged an error */
	struct bif *output;	    /* the results of a compile, as BIF 3.1 */
};

/* The operations of a machine code target. Each logs its own failure. */
struct backend {
	const char *(*get_triple)(const struct job *job);
	/* Registers the target with LLVM, and calls job_create_machine(). */
	LLVMTargetMachineRef (*create_machine)(const struct job *job);
	/* Appends to clang's arguments with argv_add(). */
	void (*add_clang_arguments)(const struct job *job, struct buffer *argv);
	/*
	 * Optional: the lowering steps that need the whole program. With it, the next two
	 * operations may run on several threads, each with a copy of the job for one kernel.
	 */
	acl_error (*prepare_program)(struct job *job);
	/* Links the builtins into job->module, then lowers and optimises it. */
	acl_error (*lower_module)(struct job *job);
	/* Optional. Adjusts the lowered job->module, which an earlier release may have stored. */
	acl_error (*prepare_codegen)(struct job *job);
	/* Optional. Adds to job->module what an object file has and assembly text lacks. */
	acl_error (*prepare_object)(struct job *job);
	/* Optional. Links `objects`, which are frames. Without it, aclTEXT is the one object file.
	 */
	acl_error (*link_objects)(struct job *job, struct span objects, struct buffer *code);
	/* Stores the kernel metadata of the lowered job->module in job->output, after any code. */
	acl_error (*store_metadata)(struct job *job);
};

extern const struct backend amdgpu_backend, x86_backend;

/*
 * An edge of the conversion graph. It reads `input` and appends to `output`, except that REPR_IR
 * is job->module: a front end passes its result to module_add_input(). It logs its own failure.
 */
typedef acl_error conversion_function(struct job *job, struct span input, struct buffer *output);

#define CONVERSION(from, to, function) conversion_function function;
#include "protocol/conversions.def"
#undef CONVERSION

/* Creates job->context, whose diagnostics go to the log. Disposal includes job->machine. */
void job_create_context(struct job *job);
void job_dispose_context(struct job *job);

/* The log is stderr, unless the calling thread has redirected it to a non-null `log`. */
void job_redirect_log(struct buffer *log);
[[gnu::format(printf, 1, 2)]] void job_log(const char *format, ...);

/* Appends an error line to the log, and returns `err`. */
[[gnu::format(printf, 2, 3)]] acl_error job_fail(acl_error err, const char *format, ...);

/* These exit the worker if an allocation failed, and otherwise return their argument. */
void *check_allocation(void *memory);
struct span check_buffer(const struct buffer *buffer);

/* Appends one argument and its NUL to a command line. */
[[gnu::format(printf, 2, 3)]] void argv_add(struct buffer *argv, const char *format, ...);
/* Returns a null-terminated array of pointers into `argv`, which the caller frees. */
const char **argv_split(const struct buffer *argv, size_t *argc);

/* A machine for the job's triple, chip and optimisation level; null if LLVM has none. */
LLVMTargetMachineRef job_create_machine(const struct job *job, const char *features,
					LLVMRelocMode relocation);

/* The path of a file in the scratch directory, or in the worker's own directory. */
void job_get_scratch_path(const struct job *job, const char *name, struct buffer *path);
void job_get_installed_path(const char *name, struct buffer *path);

/* Whole files in the scratch directory. These log their own failure. */
acl_error job_write_scratch_file(const struct job *job, const char *name, struct span bytes);
acl_error job_read_scratch_file(const struct job *job, const char *name, struct buffer *bytes);

#endif
