/*
 * A kernel as a function of one work-item, whose parameters hold everything that the work-item
 * builtins return. The passes are declared in the order in which they run.
 */
#ifndef WORKER_BACKEND_X86_WORK_ITEM_H
#define WORKER_BACKEND_X86_WORK_ITEM_H

#include "acl/aclCpu.h"
#include "bif/kernel.h"
#include "worker/backend/x86/ir.h"

#define GROUP_MEMBER_INDEX(member) (offsetof(aclCpuGroup, member) / sizeof(size_t))

enum work_item_param {
	/* The integer members of aclCpuGroup, in order. */
	ITEM_GROUP_ID = GROUP_MEMBER_INDEX(group_id),
	ITEM_GROUP_COUNT = GROUP_MEMBER_INDEX(group_count),
	ITEM_LOCAL_SIZE = GROUP_MEMBER_INDEX(local_size),
	ITEM_GLOBAL_OFFSET = GROUP_MEMBER_INDEX(global_offset),
	ITEM_DIMENSIONS = GROUP_MEMBER_INDEX(dimensions),
	ITEM_LOCAL_ID = GROUP_MEMBER_INDEX(scratch),
	ITEM_LOCAL_MEMORY = ITEM_LOCAL_ID + 3, /* the work-group's local variables */
	ITEM_CONTEXT, /* the varying values that are live across barriers, of all work-items */
	/*
	 * The work-group's state before and after a region: the index of the next region, or 0 if
	 * there is none, and then the uniform values that are live across the barrier.
	 */
	ITEM_STATE_IN,
	ITEM_STATE_OUT,
	ITEM_FIRST_ARG
};

/* The code that a work-item executes from the kernel's entry or a barrier to the next barrier. */
struct parallel_region {
	LLVMValueRef function;	  /* has the parameters of enum work_item_param */
	struct buffer successors; /* of unsigned: the indexes of the regions that may run next */
};

struct work_item_function {
	struct kernel metadata;
	LLVMValueRef kernel;
	LLVMValueRef function; /* null after work_item_split_regions() */
	bool flushes_denormals;
	unsigned arg_count;
	aclCpuArg *args;
	bool *is_arg_byval;
	uint64_t local_memory_size;
	uint64_t context_size; /* for each work-item */
	uint64_t state_size;
	unsigned alignment;    /* of the local memory, the context and the state */
	struct buffer regions; /* of struct parallel_region */
	bool is_parallel;      /* within a region, the work-items may run in SIMD lanes */
};

/* work_item.c: creates item->function, which calls item->kernel. Requires item->metadata. */
acl_error work_item_create_function(const struct ir *ir, struct work_item_function *item);
void work_item_destroy(struct work_item_function *item);

/* Adds a function with the parameters of item->function. See ir_add_function(). */
LLVMValueRef work_item_add_function(const struct ir *ir, const struct work_item_function *item);

/* Allocates `size` bytes at the end of an area of `*area_size` bytes. Returns their offset. */
uint64_t work_item_allocate_bytes(struct work_item_function *item, uint64_t *area_size,
				  uint64_t size, unsigned alignment);

/* work_item_builtins.c: replaces get_global_id() and the like, after everything is inlined. */
void work_item_lower_builtins(const struct ir *ir, const struct work_item_function *item);
bool is_work_item_builtin(LLVMValueRef function);
LLVMValueRef work_item_get_local_size(const struct ir *ir, const struct work_item_function *item,
				      unsigned dimension);
LLVMValueRef work_item_build_linear_id(const struct ir *ir, const struct work_item_function *item);

/* local_memory.c: moves local variables, which are globals in the IR, to ITEM_LOCAL_MEMORY. */
void work_item_allocate_locals(const struct ir *ir, struct work_item_function *item);
bool is_local_variable(LLVMValueRef value);

/* loop_interchange.c: adds barriers to loops that are faster when work-items run in lockstep. */
void work_item_interchange_loops(const struct ir *ir, const struct work_item_function *item);

/* parallel_regions.c: replaces item->function with item->regions. */
void work_item_split_regions(const struct ir *ir, struct work_item_function *item);
bool is_barrier_builtin(LLVMValueRef function);

/* work_group_loops.c: adds and returns __OpenCL_NAME_kernel, which runs one work-group. */
LLVMValueRef work_item_add_group_function(const struct ir *ir,
					  const struct work_item_function *item, const char *name);

/* The parameters of that function. */
enum group_param { GROUP_INFO, GROUP_LOCAL_MEMORY, GROUP_CONTEXT, GROUP_FIRST_ARG };

/* entry_points.c: adds the _kernel and _stub symbols, and after optimisation the _metadata. */
void work_item_add_entry_points(const struct ir *ir, const struct work_item_function *item);
void work_item_add_metadata_symbol(const struct ir *ir, const struct work_item_function *item,
				   uint64_t callee_stack_size);

/* Returns an upper bound for the size of the allocas of `function`. */
uint64_t function_get_stack_size(const struct ir *ir, LLVMValueRef function);

#endif
