/*
 * SPIR passes every vector by value. Clang calls the builtins by the x86-64 ABI, where a small
 * vector is an integer or a double and a large one is in memory, and mangles address spaces by
 * name. A program's own overloaded functions have names like the builtins', so they follow that ABI
 * too.
 */
#include <llvm-c/Target.h>

#include "worker/frontend/spir/spir.h"
#include "worker/llvm/builtin_names.h"
#include "worker/llvm/calls.h"
#include "worker/llvm/values.h"

constexpr int SSE_REGISTER_SIZE = 16;

static mangled_spaces named_spaces = { "U9CLprivate", "U8CLglobal",  "U10CLconstant",
				       "U7CLlocal",   "U9CLgeneric", "U3AS5" };

/* The type of a function in SPIR, and by the ABI. */
struct prototype {
	LLVMTypeRef spir_type, spir_parameters[MANGLED_MAX_PARAMETERS];
	LLVMTypeRef abi_type;
	bool is_in_memory[MANGLED_MAX_PARAMETERS];
	unsigned parameter_count;
};

/* Returns 0 if `type` is not a vector. */
static uint64_t get_vector_size(LLVMModuleRef module, LLVMTypeRef type)
{
	return LLVMGetTypeKind(type) == LLVMVectorTypeKind
		       ? LLVMABISizeOfType(LLVMGetModuleDataLayout(module), type)
		       : 0;
}

static LLVMTypeRef get_register_type(LLVMModuleRef module, LLVMTypeRef type)
{
	uint64_t size = get_vector_size(module, type);

	if (size == sizeof(double))
		return LLVMDoubleTypeInContext(LLVMGetModuleContext(module));
	return size && size < sizeof(double)
		       ? LLVMIntTypeInContext(LLVMGetModuleContext(module), 8 * size)
		       : type;
}

static struct prototype get_prototype(LLVMValueRef function)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	struct prototype prototype = { .spir_type = LLVMGlobalGetValueType(function),
				       .parameter_count = LLVMCountParams(function) };
	LLVMTypeRef abi_parameters[MANGLED_MAX_PARAMETERS];

	LLVMGetParamTypes(prototype.spir_type, prototype.spir_parameters);
	for (unsigned i = 0; i < prototype.parameter_count; i++) {
		LLVMTypeRef type = prototype.spir_parameters[i];

		prototype.is_in_memory[i] = get_vector_size(module, type) > SSE_REGISTER_SIZE;
		abi_parameters[i] =
			prototype.is_in_memory[i]
				? LLVMPointerTypeInContext(LLVMGetModuleContext(module), 0)
				: get_register_type(module, type);
	}
	prototype.abi_type =
		LLVMFunctionType(get_register_type(module, LLVMGetReturnType(prototype.spir_type)),
				 abi_parameters, prototype.parameter_count, false);
	return prototype;
}

static void add_byval_attributes(LLVMValueRef function, const struct prototype *prototype)
{
	for (unsigned i = 0; i < prototype->parameter_count; i++)
		if (prototype->is_in_memory[i])
			LLVMAddAttributeAtIndex(
				function, i + 1,
				LLVMCreateTypeAttribute(LLVMGetTypeContext(prototype->abi_type),
							attribute_get_kind("byval"),
							prototype->spir_parameters[i]));
}

/* Converts through memory, since a vector of three lanes has no bitcast to its padded size. */
static LLVMValueRef coerce_value(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
	LLVMBasicBlockRef entry =
		LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
	LLVMBuilderRef entry_builder;
	LLVMValueRef variable;

	if (LLVMTypeOf(value) == type)
		return value;
	if (LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind)
		return LLVMBuildLoad2(builder, type, value, "");
	entry_builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
	LLVMPositionBuilder(entry_builder, entry, LLVMGetFirstInstruction(entry));
	variable = LLVMBuildAlloca(entry_builder, LLVMTypeOf(value), "");
	LLVMDisposeBuilder(entry_builder);
	LLVMBuildStore(builder, value, variable);
	return LLVMGetTypeKind(type) == LLVMPointerTypeKind
		       ? variable
		       : LLVMBuildLoad2(builder, type, variable, "");
}

/* Makes the definition `function` internal, and exports a function `name` that calls it. */
static void export_thunk(LLVMValueRef function, const char *name, const struct prototype *prototype)
{
	LLVMContextRef context = LLVMGetTypeContext(prototype->abi_type);
	LLVMTypeRef result_type = LLVMGetReturnType(prototype->abi_type);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	LLVMValueRef arguments[MANGLED_MAX_PARAMETERS], thunk, call;

	LLVMSetValueName2(function, "", 0);
	LLVMSetLinkage(function, LLVMInternalLinkage);
	thunk = LLVMAddFunction(LLVMGetGlobalParent(function), name, prototype->abi_type);
	add_byval_attributes(thunk, prototype);
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, thunk, ""));
	for (unsigned i = 0; i < prototype->parameter_count; i++)
		arguments[i] = coerce_value(builder, LLVMGetParam(thunk, i),
					    prototype->spir_parameters[i]);
	call = LLVMBuildCall2(builder, prototype->spir_type, function, arguments,
			      prototype->parameter_count, "");
	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	if (LLVMGetTypeKind(result_type) == LLVMVoidTypeKind)
		LLVMBuildRetVoid(builder);
	else
		LLVMBuildRet(builder, coerce_value(builder, call, result_type));
	LLVMDisposeBuilder(builder);
}

static void adapt_function(LLVMValueRef function, const char *name)
{
	struct prototype prototype = get_prototype(function);

	if (LLVMIsDeclaration(function)) {
		LLVMSetFunctionCallConv(function, LLVMCCallConv);
		function = function_redeclare(function, name, prototype.abi_type, coerce_value);
		if (LLVMGlobalGetValueType(function) == prototype.abi_type)
			add_byval_attributes(function, &prototype);
	} else if (prototype.abi_type != prototype.spir_type &&
		   LLVMGetLinkage(function) == LLVMExternalLinkage) {
		export_thunk(function, name, &prototype);
	} else {
		function_rename(function, name);
	}
}

void spir_adapt_to_x86(LLVMModuleRef module)
{
	for (LLVMValueRef function = LLVMGetFirstFunction(module), next; function;
	     function = next) {
		struct mangled_signature signature;
		struct buffer name = {};

		next = LLVMGetNextFunction(function);
		if (LLVMGetFunctionCallConv(function) != LLVMSPIRFUNCCallConv ||
		    LLVMIsFunctionVarArg(LLVMGlobalGetValueType(function)) ||
		    !mangling_parse_symbol(value_get_name(function), &signature) ||
		    LLVMCountParams(function) > signature.parameter_count)
			continue;
		mangling_format_symbol(&signature, named_spaces, &name);
		adapt_function(function, check_buffer(&name).data);
		buffer_free(&name);
	}
}
