/* Creates a kernel from its metadata: the inverse of worker/backend/kernel_metadata.c. */
#include <stdio.h>
#include <stdlib.h>

#include "internal/util.h"
#include "worker/frontend/spir/builder.h"
#include "worker/llvm/values.h"

constexpr unsigned MAX_STRUCT_SIZE = 1 << 16;
constexpr unsigned KERNARG_ALIGNMENT = 16;
constexpr unsigned MAX_POINTEE_ALIGNMENT = 128;

static const struct scalar {
	const char *name;
	unsigned bit_count;
	bool is_float;
} scalars[DATATYPE_LAST] = {
	[DATATYPE_i1] = { "bool", 8 },		[DATATYPE_i8] = { "char", 8 },
	[DATATYPE_u8] = { "uchar", 8 },		[DATATYPE_i16] = { "short", 16 },
	[DATATYPE_u16] = { "ushort", 16 },	[DATATYPE_i32] = { "int", 32 },
	[DATATYPE_u32] = { "uint", 32 },	[DATATYPE_i64] = { "long", 64 },
	[DATATYPE_u64] = { "ulong", 64 },	[DATATYPE_f16] = { "half", 16, true },
	[DATATYPE_f32] = { "float", 32, true }, [DATATYPE_f64] = { "double", 64, true },
	[DATATYPE_struct] = { "struct" },	[DATATYPE_union] = { "union" },
	[DATATYPE_event] = { "clk_event_t" },
};

/* A scalar or vector type. */
struct data_type {
	aclArgDataType element;
	unsigned lane_count;
};

struct parameter {
	LLVMTypeRef type;
	LLVMTypeRef copied_type; /* of a struct that is passed by value */
	unsigned alignment;	 /* of what a pointer leads to; 0 if unknown */
	unsigned space;		 /* kernel_arg_addr_space */
	char base_type[TYPE_NAME_SIZE], qualifiers[TYPE_NAME_SIZE];
	const char *access;
};

static bool is_lane_count(unsigned count)
{
	return count == 3 || (count && count <= 16 && !(count & (count - 1)));
}

/* Parses a name such as "uint4". Returns `fallback` for any other. */
static struct data_type parse_data_type(struct span name, struct data_type fallback)
{
	for (aclArgDataType element = DATATYPE_i8; element <= DATATYPE_f64; element++) {
		struct span lanes = name;

		if (span_strip(&lanes, scalars[element].name, "") &&
		    (!lanes.size || span_is_listed(lanes, "2 3 4 8 16")))
			return (struct data_type){ element, MAX(1, span_parse_decimal(lanes)) };
	}
	return fallback;
}

/* AMD's records omit the signedness and a pointer's lanes, which only the type's name has. */
static struct data_type refine_data_type(const aclArgData *arg, struct data_type recorded)
{
	struct span name = span_from_string(arg->typeStr);
	struct data_type named = parse_data_type(span_split(&name, '*'), recorded);

	if (arg->type == ARG_TYPE_POINTER)
		return named;
	if (scalars[named.element].bit_count == scalars[recorded.element].bit_count &&
	    howmany(named.lane_count, 2) == howmany(recorded.lane_count, 2) &&
	    (named.lane_count == 1) == (recorded.lane_count == 1))
		return named;
	return recorded;
}

static LLVMTypeRef get_llvm_type(const struct spir_builder *spir, struct data_type type)
{
	const struct scalar *scalar = &scalars[type.element];
	LLVMTypeRef element = !scalar->is_float
				      ? LLVMIntTypeInContext(spir->context, scalar->bit_count)
			      : scalar->bit_count == 16 ? spir->f16
			      : scalar->bit_count == 32 ? spir->f32
							: spir->f64;

	return type.lane_count > 1 ? LLVMVectorType(element, type.lane_count) : element;
}

static void set_base_type(struct parameter *parameter, struct data_type type, const char *suffix)
{
	const struct scalar *scalar = &scalars[type.element];

	snprintf(parameter->base_type, TYPE_NAME_SIZE, "%s%.0u%s", scalar->name ?: "void",
		 scalar->bit_count && type.lane_count > 1 ? type.lane_count : 0, suffix);
}

/* The metadata has no alignment. On a GPU, the struct stays in the kernarg segment. */
static void describe_struct(const struct spir_builder *spir, unsigned size,
			    struct parameter *parameter)
{
	parameter->type = LLVMPointerTypeInContext(spir->context,
						   spir->is_gpu ? SPIR_CONSTANT : SPIR_PRIVATE);
	parameter->copied_type = LLVMArrayType2(spir->i8, size);
	parameter->alignment = spir->is_gpu ? MIN(size & -size, KERNARG_ALIGNMENT) : 1;
}

static void describe_value(const struct spir_builder *spir, const aclArgData *arg,
			   struct parameter *parameter)
{
	struct data_type type = { arg->arg.value.data, arg->arg.value.numElements };

	if (type.element == DATATYPE_struct || type.element == DATATYPE_union) {
		if (type.lane_count && type.lane_count <= MAX_STRUCT_SIZE)
			describe_struct(spir, type.lane_count, parameter);
	} else if (scalars[type.element].bit_count && is_lane_count(type.lane_count)) {
		type = refine_data_type(arg, type);
		parameter->type = get_llvm_type(spir, type);
	}
	set_base_type(parameter, type, "");
}

static const char *get_access_name(aclAccessType access)
{
	return access == ACCESS_TYPE_RO	  ? "read_only"
	       : access == ACCESS_TYPE_WO ? "write_only"
					  : "read_write";
}

static void describe_pointer(const struct spir_builder *spir, const aclArgData *arg,
			     struct parameter *parameter)
{
	aclMemoryType memory = arg->arg.pointer.memory;
	unsigned alignment = arg->arg.pointer.align;

	if (memory == PTR_MT_GLOBAL || memory == PTR_MT_UAV)
		parameter->space = SPIR_GLOBAL;
	else if (memory == PTR_MT_CONSTANT || memory == PTR_MT_CONSTANT_EMU)
		parameter->space = SPIR_CONSTANT;
	else if (memory == PTR_MT_LDS || memory == PTR_MT_LDS_EMU)
		parameter->space = SPIR_LOCAL;
	else
		return;
	parameter->type = LLVMPointerTypeInContext(spir->context, parameter->space);
	/* For a struct, AMD records its size, rounded up to a power of 2. */
	if (scalars[arg->arg.pointer.data].bit_count || parameter->space == SPIR_LOCAL)
		parameter->alignment = MIN(alignment & -alignment, MAX_POINTEE_ALIGNMENT);
	if (arg->arg.pointer.isPipe)
		parameter->access = get_access_name(arg->arg.pointer.type);
	set_base_type(parameter,
		      refine_data_type(arg, (struct data_type){ arg->arg.pointer.data, 1 }), "*");
	snprintf(parameter->qualifiers, TYPE_NAME_SIZE, "%s%s%s%s", arg->isConst ? "const " : "",
		 arg->arg.pointer.isRestrict ? "restrict " : "",
		 arg->arg.pointer.isVolatile ? "volatile " : "",
		 arg->arg.pointer.isPipe ? "pipe" : "");
}

static void describe_handle(const struct spir_builder *spir, const aclArgData *arg,
			    struct parameter *parameter)
{
	parameter->space = arg->type == ARG_TYPE_SAMPLER ? SPIR_PRIVATE : SPIR_GLOBAL;
	parameter->type = LLVMPointerTypeInContext(
		spir->context, arg->type == ARG_TYPE_QUEUE ? SPIR_GLOBAL : SPIR_CONSTANT);
	if (arg->type != ARG_TYPE_IMAGE) {
		snprintf(parameter->base_type, TYPE_NAME_SIZE, "%s",
			 arg->type == ARG_TYPE_QUEUE ? "queue_t" : "sampler_t");
		return;
	}
	parameter->access = get_access_name(arg->arg.image.type);
	snprintf(parameter->base_type, TYPE_NAME_SIZE, "image%dd%s_t",
		 arg->arg.image.is1D   ? 1
		 : arg->arg.image.is2D ? 2
				       : 3,
		 arg->arg.image.isArray	   ? "_array"
		 : arg->arg.image.isBuffer ? "_buffer"
					   : "");
}

/* The result's `type` is null if OpenCL C has no such argument. */
static struct parameter describe_parameter(const struct spir_builder *spir, const aclArgData *arg)
{
	struct parameter parameter = { .access = "none" };

	if (arg->type == ARG_TYPE_VALUE)
		describe_value(spir, arg, &parameter);
	else if (arg->type == ARG_TYPE_POINTER)
		describe_pointer(spir, arg, &parameter);
	else if (arg->type == ARG_TYPE_IMAGE || arg->type == ARG_TYPE_SAMPLER ||
		 arg->type == ARG_TYPE_QUEUE)
		describe_handle(spir, arg, &parameter);
	return parameter;
}

bool spir_is_parameter(const aclArgData *arg)
{
	return !kernel_is_arg_hidden(arg) &&
	       (arg->type != ARG_TYPE_SAMPLER || !arg->arg.sampler.isKernelDefined);
}

static void add_parameter_attributes(const struct spir_builder *spir, LLVMValueRef function,
				     unsigned index, const struct parameter *parameter)
{
	if (parameter->copied_type)
		LLVMAddAttributeAtIndex(
			function, index + 1,
			LLVMCreateTypeAttribute(
				spir->context, attribute_get_kind(spir->is_gpu ? "byref" : "byval"),
				parameter->copied_type));
	if (parameter->alignment)
		LLVMAddAttributeAtIndex(function, index + 1,
					LLVMCreateEnumAttribute(spir->context,
								attribute_get_kind("align"),
								parameter->alignment));
}

static void describe_parameters(const struct spir_builder *spir, LLVMValueRef function,
				const aclMetadata *meta)
{
	static const char *const kinds[] = { "kernel_arg_name",	       "kernel_arg_type",
					     "kernel_arg_base_type",   "kernel_arg_type_qual",
					     "kernel_arg_access_qual", "kernel_arg_addr_space" };
	constexpr size_t STRING_COUNT = ARRAY_SIZE(kinds) - 1;
	struct buffer operands[ARRAY_SIZE(kinds)] = {};
	unsigned count = 0;

	for (size_t i = 0; i < meta->numArgs; i++) {
		const aclArgData *arg = &meta->args[i];
		struct parameter parameter = describe_parameter(spir, arg);
		const char *strings[STRING_COUNT] = {
			arg->argStr, *arg->typeStr ? arg->typeStr : parameter.base_type,
			parameter.base_type, parameter.qualifiers, parameter.access
		};

		if (!spir_is_parameter(arg))
			continue;
		add_parameter_attributes(spir, function, count++, &parameter);
		for (size_t j = 0; j < ARRAY_SIZE(kinds); j++) {
			LLVMValueRef operand =
				j < STRING_COUNT ? LLVMMDStringInContext(spir->context, strings[j],
									 strlen(strings[j]))
						 : LLVMConstInt(spir->i32, parameter.space, false);

			buffer_add(&operands[j], SPAN_OF(operand));
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		function_set_metadata(function, span_from_string(kinds[i]),
				      (LLVMValueRef *)check_buffer(&operands[i]).data, count);
		buffer_free(&operands[i]);
	}
}

static void set_size_metadata(const struct spir_builder *spir, LLVMValueRef function,
			      const char *kind, const size_t size[3])
{
	LLVMValueRef operands[3];

	if (!size[0] || !size[1] || !size[2])
		return;
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++)
		operands[i] = LLVMConstInt(spir->i32, MIN(size[i], INT32_MAX), false);
	function_set_metadata(function, span_from_string(kind), operands, ARRAY_SIZE(operands));
}

static void set_kernel_attributes(const struct spir_builder *spir, LLVMValueRef function,
				  const aclMetadata *meta)
{
	struct data_type hint = parse_data_type(span_from_string(meta->vth), (struct data_type){});
	size_t required[3] = { meta->wgs[0], meta->wgs[1], meta->wgs[2] };
	size_t hinted[3] = { meta->wsh[0], meta->wsh[1], meta->wsh[2] };

	set_size_metadata(spir, function, "reqd_work_group_size", required);
	set_size_metadata(spir, function, "work_group_size_hint", hinted);
	if (hint.element)
		function_set_metadata(function, span_from_string("vec_type_hint"),
				      SPIR_ARGS(LLVMGetPoison(get_llvm_type(spir, hint)),
						LLVMConstInt(spir->i32, *meta->vth != 'u', false)));
}

/* Returns null if an argument has no type. */
static LLVMTypeRef get_kernel_type(const struct spir_builder *spir, const aclMetadata *meta)
{
	LLVMTypeRef *types = check_allocation(calloc(meta->numArgs + 1, sizeof(*types))), type;
	unsigned count = 0;

	for (size_t i = 0; i < meta->numArgs; i++) {
		if (!spir_is_parameter(&meta->args[i]))
			continue;
		types[count] = describe_parameter(spir, &meta->args[i]).type;
		if (!types[count++]) {
			job_fail(ACL_UNSUPPORTED, "kernel '%s': argument '%s' has no OpenCL C type",
				 meta->kernelName, meta->args[i].argStr);
			free(types);
			return nullptr;
		}
	}
	type = LLVMFunctionType(spir->void_type, types, count, false);
	free(types);
	return type;
}

LLVMValueRef spir_add_kernel(const struct spir_builder *spir, const struct kernel *kernel)
{
	const char *name = kernel->meta.kernelName;
	LLVMTypeRef type = get_kernel_type(spir, &kernel->meta);
	LLVMValueRef function;

	if (!type)
		return nullptr;
	if (!*name || span_has_prefix(span_from_string(name), "llvm.") ||
	    span_has_prefix(span_from_string(name), "_Z") ||
	    LLVMGetNamedFunction(spir->module, name) || LLVMGetNamedGlobal(spir->module, name)) {
		job_fail(ACL_UNSUPPORTED, "the kernel name '%s' is reserved or already in use",
			 name);
		return nullptr;
	}
	function = LLVMAddFunction(spir->module, name, type);
	LLVMSetFunctionCallConv(function, LLVMSPIRKERNELCallConv);
	describe_parameters(spir, function, &kernel->meta);
	set_kernel_attributes(spir, function, &kernel->meta);
	LLVMPositionBuilderAtEnd(spir->builder,
				 LLVMAppendBasicBlockInContext(spir->context, function, ""));
	return function;
}
