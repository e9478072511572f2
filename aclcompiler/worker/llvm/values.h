/* Accessors for LLVM's values, attributes and metadata. */
#ifndef WORKER_LLVM_VALUES_H
#define WORKER_LLVM_VALUES_H

#include <llvm-c/Core.h>

#include "base/bytes.h"

#define for_each_function(function, module)                                  \
	for (LLVMValueRef function = LLVMGetFirstFunction(module); function; \
	     function = LLVMGetNextFunction(function))

#define for_each_global(global, module)                                \
	for (LLVMValueRef global = LLVMGetFirstGlobal(module); global; \
	     global = LLVMGetNextGlobal(global))

/* The body must not erase `instruction`. */
#define for_each_instruction(instruction, function)                                            \
	for (LLVMValueRef instruction = function_get_first_instruction(function); instruction; \
	     instruction = instruction_get_next(instruction))

/* These iterate across basic blocks, and return null at the end of the function. */
LLVMValueRef function_get_first_instruction(LLVMValueRef function);
LLVMValueRef instruction_get_next(LLVMValueRef instruction);

bool function_is_kernel(LLVMValueRef function);

/* Returns "sin" for _Z3sinf. Returns a null span if `function` is null or its name is unmangled. */
struct span function_get_builtin_name(LLVMValueRef function);

/* String attributes of a function. A missing one gives a null span. */
struct span function_get_attribute(LLVMValueRef function, const char *name);
void function_set_attribute(LLVMValueRef function, const char *name, const char *value);
void function_remove_attribute(LLVMValueRef function, const char *name);

/* The kind of an enum attribute such as "byval". */
static inline unsigned attribute_get_kind(const char *name)
{
	return LLVMGetEnumAttributeKindForName(name, strlen(name));
}

/* Enum attributes. `index` is LLVMAttributeFunctionIndex, or counts parameters from 1. */
LLVMAttributeRef attribute_find(LLVMValueRef function, unsigned index, const char *name);
void attribute_add(LLVMValueRef function, unsigned index, const char *name);
void attribute_remove(LLVMValueRef function, unsigned index, const char *name);
/* Copies the attributes at `index`, string attributes included. */
void attribute_copy_all(LLVMValueRef from, LLVMValueRef to, unsigned index);

/* Overrides any noinline or optnone attribute. */
void function_force_inlining(LLVMValueRef function);

/* Makes an out-of-range conversion to an integer give an unspecified value, and not poison. */
void function_freeze_conversions(LLVMValueRef function);

/* The enum attribute `name` of the parameter with `index`, which counts from 0, or null. */
LLVMAttributeRef parameter_get_attribute(LLVMValueRef function, unsigned index, const char *name);
/* The type that a byval or byref parameter points at, or else the parameter's own type. */
LLVMTypeRef parameter_get_value_type(LLVMValueRef function, unsigned index);

/* The metadata node of `kind` that is attached to `function`, or null. */
LLVMValueRef function_get_metadata(LLVMValueRef function, const char *kind);
void function_set_metadata(LLVMValueRef function, struct span kind, LLVMValueRef *operands,
			   unsigned count);

/* A null `node` or an `index` out of range gives null, an empty string or 0. */
LLVMValueRef node_get_operand(LLVMValueRef node, unsigned index);
struct span node_get_string(LLVMValueRef node, unsigned index);
uint64_t node_get_integer(LLVMValueRef node, unsigned index);

struct span value_get_name(LLVMValueRef value);

/* The element type of a vector, or else `type`. */
static inline LLVMTypeRef type_get_scalar(LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

constexpr int TYPE_NAME_SIZE = 32;

/* Writes OpenCL C's name for a scalar or vector type, such as "uint4". */
void type_format_opencl_name(LLVMTypeRef type, bool is_signed, char name[TYPE_NAME_SIZE]);

#endif
