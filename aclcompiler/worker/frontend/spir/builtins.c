/*
 * SPIR 1.2 differs from today's clang in the order of qualifiers in a mangled name, in image types
 * that have no access suffix, in samplers that are i32, and in a size_t that may be 32-bit.
 */
#include "internal/util.h"
#include "worker/frontend/spir/spir.h"
#include "worker/llvm/builtin_names.h"
#include "worker/llvm/calls.h"
#include "worker/llvm/values.h"

#define IMAGE(spir_name, length, clang_name) \
	{ spir_name, #length "ocl_" clang_name "_ro", #length "ocl_" clang_name "_wo" }

static const struct {
	const char *spir_type, *read_only_type, *write_only_type;
} image_types[] = {
	IMAGE("11ocl_image1d", 14, "image1d"),
	IMAGE("16ocl_image1darray", 20, "image1d_array"),
	IMAGE("17ocl_image1dbuffer", 21, "image1d_buffer"),
	IMAGE("11ocl_image2d", 14, "image2d"),
	IMAGE("16ocl_image2darray", 20, "image2d_array"),
	IMAGE("16ocl_image2ddepth", 20, "image2d_depth"),
	IMAGE("21ocl_image2darraydepth", 26, "image2d_array_depth"),
	IMAGE("11ocl_image3d", 14, "image3d"),
};

/* The builtins that take or return size_t, by the start of their names. */
static const struct size_usage {
	const char *name_prefix;
	unsigned parameter_mask;
	bool returns_size;
} size_usages[] = {
	{ "vload", 1 << 0 },
	{ "vstore", 1 << 1 },
	{ "prefetch", 1 << 1 },
	{ "async_work_group_copy", 1 << 2 },
	{ "async_work_group_strided_copy", 1 << 2 | 1 << 3 },
	{ "get_enqueued_local_size", .returns_size = true },
	{ "get_global_", .returns_size = true },
	{ "get_group_id", .returns_size = true },
	{ "get_image_array_size", .returns_size = true },
	{ "get_local_", .returns_size = true },
	{ "get_num_groups", .returns_size = true },
};

static struct size_usage find_size_usage(struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(size_usages); i++)
		if (span_has_prefix(name, size_usages[i].name_prefix))
			return size_usages[i];
	return (struct size_usage){};
}

/* The queries read the same descriptor fields for either access. */
static void add_image_access(struct mangled_type *type, struct span builtin_name)
{
	bool is_write = span_has_prefix(builtin_name, "write_image");

	for (size_t i = 0; i < ARRAY_SIZE(image_types); i++)
		if (span_equals_string(type->base, image_types[i].spir_type))
			type->base = span_from_string(is_write ? image_types[i].write_only_type
							       : image_types[i].read_only_type);
}

/* Converts between the widths of size_t, or a sampler from i32 to a pointer. */
static LLVMValueRef convert_integer(LLVMBuilderRef builder, LLVMValueRef value, LLVMTypeRef type)
{
	LLVMModuleRef module =
		LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
	LLVMTypeRef function_type =
		LLVMFunctionType(type, &(LLVMTypeRef){ LLVMTypeOf(value) }, 1, false);

	if (LLVMGetTypeKind(type) == LLVMIntegerTypeKind)
		return LLVMBuildIntCast2(builder, value, type, false, "");
	return LLVMBuildCall2(
		builder, function_type,
		LLVMGetNamedFunction(module, SAMPLER_INITIALIZER)
			?: LLVMAddFunction(module, SAMPLER_INITIALIZER, function_type),
		&value, 1, "");
}

/* Updates `signature`, and returns the type that the declaration `function` must have. */
static LLVMTypeRef upgrade_signature(LLVMValueRef function, struct mangled_signature *signature,
				     bool widen_size)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(type);
	LLVMTypeRef parameters[MANGLED_MAX_PARAMETERS];
	LLVMContextRef context = LLVMGetTypeContext(type);
	LLVMTypeRef i32 = LLVMInt32TypeInContext(context), i64 = LLVMInt64TypeInContext(context);
	struct size_usage usage =
		widen_size ? find_size_usage(signature->name) : (struct size_usage){};
	unsigned count = LLVMCountParamTypes(type);

	if (count > signature->parameter_count || LLVMIsFunctionVarArg(type))
		return type;
	LLVMGetParamTypes(type, parameters);
	for (unsigned i = 0; i < count; i++) {
		struct mangled_type *parameter = &signature->parameters[i];

		add_image_access(parameter, signature->name);
		if (parameters[i] != i32)
			continue;
		if (usage.parameter_mask >> i & 1) {
			parameter->base = span_from_string("m");
			parameters[i] = i64;
		} else if (span_equals_string(parameter->base, "11ocl_sampler")) {
			parameters[i] = LLVMPointerTypeInContext(context, SPIR_CONSTANT);
		}
	}
	return LLVMFunctionType(usage.returns_size && result == i32 ? i64 : result, parameters,
				count, false);
}

static void upgrade_declaration(LLVMValueRef function, bool widen_size)
{
	struct mangled_signature signature;
	struct buffer name = {};
	LLVMTypeRef type;

	if (!mangling_parse_symbol(value_get_name(function), &signature))
		return;
	type = upgrade_signature(function, &signature, widen_size);
	mangling_format_symbol(&signature, mangling_numbered_spaces, &name);
	if (type != LLVMGlobalGetValueType(function))
		function_redeclare(function, check_buffer(&name).data, type, convert_integer);
	else
		function_rename(function, check_buffer(&name).data);
	buffer_free(&name);
}

void spir_upgrade_builtins(LLVMModuleRef module, bool widen_size)
{
	for (LLVMValueRef function = LLVMGetFirstFunction(module), next; function;
	     function = next) {
		next = LLVMGetNextFunction(function);
		if (LLVMIsDeclaration(function))
			upgrade_declaration(function, widen_size);
		else if (!function_is_kernel(function))
			function_map_mangled_spaces(function, mangling_numbered_spaces);
	}
}
