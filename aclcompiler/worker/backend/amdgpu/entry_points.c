/*
 * Entry points for runtimes of the HSAIL ABI, such as ROCclr, which compute argument offsets from
 * RT_ARGUMENT_ARRAY. There, a vector has the alignment of one element, every pointer has 8 bytes,
 * and a struct is the address of a copy. A kernel whose offsets differ from LLVM's gets a second
 * entry point. It is copied from the optimised kernel, so only code generation is repeated.
 */
#include <llvm-c/Target.h>
#include <stdlib.h>

#include "bif/code_header.h"
#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/llvm/module.h"

constexpr unsigned ADDRESS_SIZE = 8;
constexpr unsigned KERNARG_ALIGNMENT = 16;

struct kernarg_layout {
	unsigned size, alignment;
};

static bool is_passed_by_address(const aclArgData *arg)
{
	return arg->type == ARG_TYPE_VALUE && arg->arg.value.data == DATATYPE_struct;
}

static struct kernarg_layout get_hsail_layout(const aclArgData *arg)
{
	unsigned element_size;

	if (arg->type != ARG_TYPE_VALUE || is_passed_by_address(arg))
		return (struct kernarg_layout){ ADDRESS_SIZE, ADDRESS_SIZE };
	element_size = amdgpu_get_element_size(arg->arg.value.data);
	return (struct kernarg_layout){ element_size * arg->arg.value.numElements, element_size };
}

static struct kernarg_layout get_llvm_layout(LLVMValueRef kernel, unsigned index)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
	LLVMTypeRef type = parameter_get_value_type(kernel, index);
	LLVMAttributeRef align = parameter_get_attribute(kernel, index, "align");

	return (struct kernarg_layout){ LLVMABISizeOfType(layout, type),
					align && parameter_get_attribute(kernel, index, "byref")
						? LLVMGetEnumAttributeValue(align)
						: LLVMABIAlignmentOfType(layout, type) };
}

/* A `local` pointer may have either size, since its value is in the first four bytes. */
static bool has_hsail_offsets(LLVMValueRef kernel, const aclArgData *args)
{
	uint64_t hsail_offset = 0, llvm_offset = 0;

	for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
		struct kernarg_layout hsail = get_hsail_layout(&args[i]);
		struct kernarg_layout llvm = get_llvm_layout(kernel, i);

		hsail_offset = roundup(hsail_offset, hsail.alignment);
		llvm_offset = roundup(llvm_offset, llvm.alignment);
		if (is_passed_by_address(&args[i]) || hsail_offset != llvm_offset)
			return false;
		hsail_offset += hsail.size;
		llvm_offset += llvm.size;
	}
	/* The hidden arguments start here. */
	return roundup(hsail_offset, ADDRESS_SIZE) == roundup(llvm_offset, ADDRESS_SIZE);
}

/* Whether the entry point's parameter is a pointer to the argument, and not the argument. */
static bool is_loaded_by_entry(LLVMValueRef kernel, unsigned index, const aclArgData *arg)
{
	struct kernarg_layout hsail = get_hsail_layout(arg), llvm = get_llvm_layout(kernel, index);

	return is_passed_by_address(arg) || parameter_get_attribute(kernel, index, "byref") ||
	       hsail.size != llvm.size || hsail.alignment != llvm.alignment;
}

/* The parameter is then the address of the argument's bytes in the kernarg segment. */
static void set_kernarg_layout(LLVMValueRef entry, unsigned index, struct kernarg_layout layout)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(entry));
	LLVMTypeRef bytes = LLVMArrayType2(LLVMInt8TypeInContext(context), layout.size);

	LLVMAddAttributeAtIndex(
		entry, index + 1,
		LLVMCreateTypeAttribute(context, attribute_get_kind("byref"), bytes));
	LLVMSetParamAlignment(LLVMGetParam(entry, index), layout.alignment);
}

static LLVMValueRef declare_entry(LLVMValueRef kernel, const aclArgData *args)
{
	static const char size_key[] = "reqd_work_group_size";
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
	LLVMValueRef required_size = function_get_metadata(kernel, size_key), entry;
	unsigned count = LLVMCountParams(kernel);
	LLVMTypeRef *types = check_allocation(calloc(count, sizeof(*types)));
	struct buffer name = {};

	for (unsigned i = 0; i < count; i++)
		types[i] = is_loaded_by_entry(kernel, i, &args[i])
				   ? LLVMPointerTypeInContext(context, GPU_CONSTANT)
				   : LLVMTypeOf(LLVMGetParam(kernel, i));
	buffer_addf(&name, "%.*s" HSAIL_ENTRY_SUFFIX, SPAN_ARGS(value_get_name(kernel)));
	entry = LLVMAddFunction(
		LLVMGetGlobalParent(kernel), check_buffer(&name).data,
		LLVMFunctionType(LLVMVoidTypeInContext(context), types, count, false));
	LLVMSetFunctionCallConv(entry, LLVMAMDGPUKERNELCallConv);
	/* LLVM would not generate code for an internal function that has no caller. */
	LLVMSetVisibility(entry, LLVMHiddenVisibility);
	attribute_copy_all(kernel, entry, LLVMAttributeFunctionIndex);
	if (required_size)
		LLVMGlobalSetMetadata(entry,
				      LLVMGetMDKindIDInContext(context, size_key, strlen(size_key)),
				      LLVMValueAsMetadata(required_size));
	buffer_free(&name);
	free(types);
	return entry;
}

/* Sets up parameter `index` of `entry`, and returns the value that it gives to `kernel`. */
static LLVMValueRef convert_parameter(LLVMBuilderRef builder, LLVMValueRef kernel,
				      LLVMValueRef entry, unsigned index, const aclArgData *arg,
				      unsigned offset)
{
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, index));
	LLVMValueRef parameter = LLVMGetParam(entry, index), load;

	if (!is_loaded_by_entry(kernel, index, arg)) {
		attribute_copy_all(kernel, entry, index + 1);
		return parameter;
	}
	if (!is_passed_by_address(arg))
		set_kernarg_layout(entry, index, get_hsail_layout(arg));
	if (parameter_get_attribute(kernel, index, "byref"))
		return LLVMBuildPointerCast(builder, parameter, type, "");
	load = LLVMBuildLoad2(builder, type, parameter, "");
	/* With the alignment of an element only, a small vector would not get a scalar load. */
	if (!is_passed_by_address(arg))
		LLVMSetAlignment(load, 1u << __builtin_ctz(offset | KERNARG_ALIGNMENT));
	return load;
}

/* The call is invalid IR until it is inlined, since a kernel cannot be called. */
static void add_entry(LLVMValueRef kernel, const aclArgData *args)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
	LLVMValueRef entry = declare_entry(kernel, args), call;
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	unsigned count = LLVMCountParams(kernel);
	LLVMValueRef *values = check_allocation(calloc(count, sizeof(*values)));

	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, entry, ""));
	for (unsigned i = 0, offset = 0; i < count; i++) {
		struct kernarg_layout layout = get_hsail_layout(&args[i]);

		offset = roundup(offset, layout.alignment);
		values[i] = convert_parameter(builder, kernel, entry, i, &args[i], offset);
		offset += layout.size;
	}
	call = LLVMBuildCall2(builder, LLVMGlobalGetValueType(kernel), kernel, values, count, "");
	LLVMAddCallSiteAttribute(
		call, LLVMAttributeFunctionIndex,
		LLVMCreateEnumAttribute(context, attribute_get_kind("alwaysinline"), 0));
	LLVMBuildRetVoid(builder);
	free(values);
	LLVMDisposeBuilder(builder);
}

/* Reserves the bytes that amdgpu_fill_code_headers() writes after the link. */
static void reserve_code_header(LLVMValueRef kernel)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(kernel));
	LLVMTypeRef type = LLVMArrayType2(LLVMInt8TypeInContext(context), CODE_HEADER_SIZE);
	struct buffer name = {};
	LLVMValueRef header;

	buffer_addf(&name, CODE_HEADER_PREFIX "%.*s" CODE_HEADER_SUFFIX,
		    SPAN_ARGS(value_get_name(kernel)));
	header = LLVMAddGlobalInAddressSpace(LLVMGetGlobalParent(kernel), type,
					     check_buffer(&name).data, GPU_CONSTANT);
	LLVMSetInitializer(header, LLVMConstNull(type));
	LLVMSetGlobalConstant(header, true);
	LLVMSetAlignment(header, CODE_HEADER_SIZE);
	LLVMSetVisibility(header, LLVMProtectedVisibility);
	buffer_free(&name);
}

bool amdgpu_is_program_kernel(LLVMValueRef function)
{
	struct span name = value_get_name(function);

	return function_is_kernel(function) && !span_strip(&name, "", HSAIL_ENTRY_SUFFIX);
}

acl_error amdgpu_add_entry_points(struct job *job)
{
	bool has_entries = false;

	for_each_function(function, job->module) {
		struct kernel kernel;

		if (!amdgpu_is_program_kernel(function))
			continue;
		reserve_code_header(function);
		amdgpu_describe_kernel(job, function, 0, &kernel);
		check_buffer(&kernel.args);
		if (!has_hsail_offsets(function, kernel.meta.args)) {
			add_entry(function, kernel.meta.args);
			has_entries = true;
		}
		kernel_free(&kernel);
	}
	return has_entries ? module_run_passes(job, "always-inline") : ACL_SUCCESS;
}
