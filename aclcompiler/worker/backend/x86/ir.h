/* The IR builder of the CPU target's passes, and their helpers for LLVM's C API. */
#ifndef WORKER_BACKEND_X86_IR_H
#define WORKER_BACKEND_X86_IR_H

#include <llvm-c/Target.h>

#include "worker/llvm/module.h"

struct ir {
	LLVMContextRef context;
	LLVMModuleRef module;
	LLVMTargetDataRef layout;
	LLVMBuilderRef builder;
	LLVMTypeRef i8, i32, size, pointer;
};

/* These terminate the worker if memory is exhausted. allocate_array() returns zeroed memory. */
void *allocate_array(size_t count, size_t size);
void append_element(struct buffer *array, struct span element);

/* Iterates `element`, a pointer, over a buffer that holds an array of `type`. */
#define for_each_element(type, element, array)     \
	for (type *element = (type *)(array).data; \
	     element && (const char *)element < (array).data + (array).size; element++)

void ir_init(struct ir *ir, LLVMModuleRef module);
void ir_destroy(struct ir *ir);

LLVMValueRef instruction_get_function(LLVMValueRef instruction);

/* Returns null unless `value` is a direct call. */
LLVMValueRef call_get_callee(LLVMValueRef value);

/* Whether `instruction` is a load or store that is volatile or atomic. */
bool is_ordered_access(LLVMValueRef instruction);

/* Whether `call` has a callee that neither reads nor writes memory. */
bool is_pure_call(LLVMValueRef call);

uint64_t ir_get_alloca_size(const struct ir *ir, LLVMValueRef alloca);

/* Replaces all uses of `instruction` with `value`, and erases it. */
void ir_replace_instruction(LLVMValueRef instruction, LLVMValueRef value);

void ir_position_after_phis(const struct ir *ir, LLVMBasicBlockRef block);
LLVMBasicBlockRef ir_append_block(const struct ir *ir, LLVMValueRef function);

/* Adds a function that returns void, and positions the builder in its entry block. */
LLVMValueRef ir_add_function(const struct ir *ir, const char *name, LLVMTypeRef *param_types,
			     unsigned param_count);

LLVMValueRef ir_build_call(const struct ir *ir, LLVMValueRef function, LLVMValueRef *args);

/* Builds the address of base[index], for elements of `type`. */
LLVMValueRef ir_build_gep(const struct ir *ir, LLVMTypeRef type, LLVMValueRef base,
			  LLVMValueRef index);

LLVMValueRef ir_build_element_load(const struct ir *ir, LLVMTypeRef type, LLVMValueRef array,
				   unsigned index);

static inline LLVMValueRef ir_make_size(const struct ir *ir, uint64_t value)
{
	return LLVMConstInt(ir->size, value, false);
}

static inline LLVMValueRef ir_make_i32(const struct ir *ir, uint32_t value)
{
	return LLVMConstInt(ir->i32, value, false);
}

#endif
