#include "worker/backend/x86/builtins.h"

#include <stdio.h>
#include <stdlib.h>

#include "internal/util.h"
#include "worker/backend/x86/inline_setup.h"
#include "worker/backend/x86/object.h"
#include "worker/backend/x86/work_item.h"
#include "worker/llvm/builtin_archive.h"

#define LIBRARY_PREFIX "_cl_"
constexpr int AVX_REGISTER_SIZE = 32;

static bool is_lowered_by_backend(LLVMValueRef function)
{
	return is_work_item_builtin(function) || is_barrier_builtin(function);
}

/* The library has no overloads for generic pointers, and all address spaces are the same on x86. */
static void append_mangled_parameters(struct buffer *name, struct span parameters)
{
	while (parameters.size)
		buffer_add(name, span_strip(&parameters, "9CLgeneric", "")
					 ? span_from_string("8CLglobal")
					 : span_take(&parameters, 1));
}

/* Returns the type of a byval parameter that AVX code passes in a register instead, or null. */
static LLVMTypeRef get_avx_register_type(const struct ir *ir, LLVMValueRef function, unsigned index)
{
	LLVMAttributeRef byval = attribute_find(function, 1 + index, "byval");
	LLVMTypeRef type = byval ? LLVMGetTypeAttributeValue(byval) : nullptr;

	return type && LLVMABISizeOfType(ir->layout, type) == AVX_REGISTER_SIZE ? type : nullptr;
}

static void copy_abi_attributes(LLVMValueRef function, LLVMValueRef call, unsigned index)
{
	static const char *const names[] = { "byval", "align", "signext", "zeroext" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (attribute_find(function, index, names[i]))
			LLVMAddCallSiteAttribute(call, index,
						 attribute_find(function, index, names[i]));
}

/* Defines `function` as a call of the library's function `name`. */
static void define_thunk(const struct ir *ir, LLVMValueRef function, struct span name, bool has_avx)
{
	unsigned count = LLVMCountParams(function);
	LLVMValueRef *args = allocate_array(count, sizeof(*args)), callee, call;
	LLVMTypeRef *types = allocate_array(count, sizeof(*types));
	LLVMTypeRef result_type = LLVMGetReturnType(LLVMGlobalGetValueType(function));

	LLVMPositionBuilderAtEnd(ir->builder, ir_append_block(ir, function));
	LLVMGetParams(function, args);
	for (unsigned i = 0; i < count; i++) {
		LLVMTypeRef vector_type =
			has_avx ? get_avx_register_type(ir, function, i) : nullptr;

		if (vector_type)
			args[i] = LLVMBuildLoad2(ir->builder, vector_type, args[i], "");
		types[i] = LLVMTypeOf(args[i]);
	}
	callee = LLVMGetOrInsertFunction(ir->module, name.data, name.size,
					 LLVMFunctionType(result_type, types, count, false));
	call = ir_build_call(ir, callee, args);
	for (unsigned i = 0; i < count; i++)
		if (LLVMIsAArgument(args[i]))
			copy_abi_attributes(function, call, 1 + i);
	if (LLVMGetTypeKind(result_type) == LLVMVoidTypeKind)
		LLVMBuildRetVoid(ir->builder);
	else
		LLVMBuildRet(ir->builder, call);
	free(types);
	free(args);
}

/* The library's unprefixed functions have SPIR's calling convention, so the thunk is internal. */
static void bind_builtin(const struct ir *ir, LLVMValueRef function, struct span builtin,
			 bool has_avx)
{
	struct buffer name = {};

	buffer_addf(&name, "_Z%zu" LIBRARY_PREFIX "%.*s", strlen(LIBRARY_PREFIX) + builtin.size,
		    SPAN_ARGS(builtin));
	append_mangled_parameters(&name, span_from_string(builtin.data + builtin.size));
	define_thunk(ir, function, check_buffer(&name), has_avx);
	LLVMSetLinkage(function, LLVMInternalLinkage);
	function_force_inlining(function);
	buffer_free(&name);
}

/* Redirects the calls of a library function to a declaration that has the same builtin name. */
static void replace_with_declaration(LLVMValueRef function)
{
	struct buffer name = {};

	buffer_addf(&name, "%.*s.declaration", SPAN_ARGS(value_get_name(function)));
	LLVMReplaceAllUsesWith(function, LLVMAddFunction(LLVMGetGlobalParent(function),
							 check_buffer(&name).data,
							 LLVMGlobalGetValueType(function)));
	buffer_free(&name);
}

acl_error builtins_link_library(struct job *job, const struct ir *ir)
{
	static struct builtin_archive archives[] = { { "x86-64-sse2.slices" },
						     { "x86-64-avx2.slices" } };
	bool has_avx = strcmp(job->chip->processor, "core-avx2") == 0 &&
		       !(job->options.flags & OPTION_NO_AVX);
	acl_error err;

	for_each_function(function, job->module) {
		struct span builtin = function_get_builtin_name(function);

		if (builtin.size && !span_has_prefix(builtin, LIBRARY_PREFIX) &&
		    LLVMIsDeclaration(function) && !is_lowered_by_backend(function) &&
		    LLVMGetFunctionCallConv(function) != LLVMSPIRFUNCCallConv)
			bind_builtin(ir, function, builtin, has_avx);
	}
	err = builtin_archive_link(job, &archives[has_avx]);
	for_each_function(function, job->module)
		if (!LLVMIsDeclaration(function) && is_lowered_by_backend(function))
			replace_with_declaration(function);
	return err;
}

/* Returns whether it has logged an error. */
static bool report_if_undefined(const struct job *job, LLVMValueRef value)
{
	struct span name = value_get_name(value), builtin = function_get_builtin_name(value);

	if (!LLVMIsDeclaration(value) || !LLVMGetFirstUse(value) ||
	    span_has_prefix(name, "llvm.") || span_equals_string(name, CPU_PRINTF))
		return false;
	if (builtin.size && !target_get_arch(&job->target)->wide) {
		if (!(job->options.flags & OPTION_NO_WARNINGS))
			fprintf(stderr,
				"warning: 32-bit x86 has no builtin library, so the object imports "
				"'%s'\n",
				name.data);
		return false;
	}
	span_strip(&builtin, LIBRARY_PREFIX, "");
	if (span_equals_string(name, "__translate_sampler_initializer"))
		job_fail(ACL_LINKER_ERROR, "the CPU target has no images or samplers");
	else
		job_fail(ACL_LINKER_ERROR, "undefined reference to '%.*s'",
			 SPAN_ARGS(builtin.size ? builtin : name));
	return true;
}

acl_error builtins_check_undefined(const struct job *job)
{
	bool has_failed = false;

	for_each_function(function, job->module)
		has_failed |= report_if_undefined(job, function);
	for_each_global(global, job->module)
		has_failed |= report_if_undefined(job, global);
	return has_failed ? ACL_LINKER_ERROR : ACL_SUCCESS;
}
