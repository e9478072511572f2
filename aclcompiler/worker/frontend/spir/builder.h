/* Builds a module of 64-bit SPIR, through which a front end reaches every back end. */
#ifndef WORKER_FRONTEND_SPIR_BUILDER_H
#define WORKER_FRONTEND_SPIR_BUILDER_H

#include "bif/kernel.h"
#include "worker/frontend/spir/spir.h"

struct spir_builder {
	struct job *job;
	bool is_gpu;
	LLVMContextRef context;
	LLVMModuleRef module;
	LLVMBuilderRef builder;
	LLVMTypeRef void_type, i1, i8, i16, i32, i64, f16, f32, f64;
};

/* The argument array and count of spir_call_builtin() and spir_call_intrinsic(). */
#define SPIR_ARGS(...)                   \
	(LLVMValueRef[]){ __VA_ARGS__ }, \
		sizeof((LLVMValueRef[]){ __VA_ARGS__ }) / sizeof(LLVMValueRef)

void spir_builder_init(struct spir_builder *spir, struct job *job);

/*
 * Unless `err` is set, promotes the module's variables to values, retargets it and passes it to
 * module_add_input(). It always releases `spir`, and returns the first error.
 */
acl_error spir_builder_finish(struct spir_builder *spir, acl_error err);

/*
 * Adds a kernel with the name and the metadata of `kernel`, and moves the builder to its entry
 * block. It has a parameter for each argument that is neither hidden nor a sampler constant. That
 * of a struct, an image, a sampler or a queue is a pointer. Logs the reason and returns null if the
 * name is in use or an argument has no OpenCL C type.
 */
LLVMValueRef spir_add_kernel(const struct spir_builder *spir, const struct kernel *kernel);

/* Whether spir_add_kernel() gives `arg` a parameter. */
bool spir_is_parameter(const aclArgData *arg);

/* Calls the function `symbol`, and declares it with the types of `args` if that is necessary. */
LLVMValueRef spir_call_builtin(const struct spir_builder *spir, const char *symbol,
			       LLVMTypeRef result_type, LLVMValueRef *args, unsigned arg_count);

/* Calls an intrinsic that is overloaded on `type` alone, or on nothing if `type` is null. */
LLVMValueRef spir_call_intrinsic(const struct spir_builder *spir, const char *name,
				 LLVMTypeRef type, LLVMValueRef *args, unsigned arg_count);

/* Returns the i64 result of a work-item function such as "get_local_id". */
LLVMValueRef spir_build_work_item_query(const struct spir_builder *spir, const char *name,
					unsigned dimension);

/* A work-group barrier that orders both local and global memory. */
void spir_build_barrier(const struct spir_builder *spir);

/* Allocates a variable in the entry block of the current function. */
LLVMValueRef spir_build_alloca(const struct spir_builder *spir, LLVMTypeRef type);

#endif
