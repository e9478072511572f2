#include "worker/backend/kernel_metadata.h"

#include <llvm-c/Target.h>
#include <stdio.h>

#include "internal/util.h"
#include "worker/llvm/module.h"

constexpr int FIRST_FUNCTION_ID = 1024;

/* The numbers in kernel_arg_addr_space, which are the same for every target. */
enum { SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL };

static const struct scalar {
	const char *name;
	aclArgDataType data;
	bool has_vectors;
} scalars[] = {
	{ "bool", DATATYPE_i1 },	  { "char", DATATYPE_i8, true },
	{ "uchar", DATATYPE_u8, true },	  { "short", DATATYPE_i16, true },
	{ "ushort", DATATYPE_u16, true }, { "int", DATATYPE_i32, true },
	{ "uint", DATATYPE_u32, true },	  { "long", DATATYPE_i64, true },
	{ "ulong", DATATYPE_u64, true },  { "half", DATATYPE_f16, true },
	{ "float", DATATYPE_f32, true },  { "double", DATATYPE_f64, true },
	{ "void", DATATYPE_opaque },	  { "clk_event_t", DATATYPE_event },
};

struct parameter {
	LLVMValueRef function;
	unsigned index, space;
	struct span base, access, qualifiers; /* `base` is the type with its typedefs resolved */
};

static bool is_vector_length(struct span digits)
{
	static const char *const lengths[] = { "2", "3", "4", "8", "16" };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++)
		if (span_equals_string(digits, lengths[i]))
			return true;
	return false;
}

/*
 * A vector is written "float4", or "float __attribute__((ext_vector_type(4)))". An anonymous struct
 * has the name of its typedef, which may begin in the same way: "float4x4".
 */
static aclArgDataType parse_element_type(struct span base, unsigned *lanes)
{
	struct span rest = span_split(&base, '*'), name = span_split(&rest, ' ');

	*lanes = 1;
	for (size_t i = 0; i < ARRAY_SIZE(scalars); i++) {
		struct span length = name;

		if (!span_strip(&length, scalars[i].name, "") ||
		    (length.size && !(scalars[i].has_vectors && is_vector_length(length))))
			continue;
		if (span_strip(&rest, "__attribute__((ext_vector_type(", ")))"))
			length = rest;
		*lanes = MAX(1, span_parse_decimal(length));
		return scalars[i].data;
	}
	return span_equals_string(name, "union") ? DATATYPE_union : DATATYPE_struct;
}

static bool is_image_type(struct span base)
{
	static const char *const shapes[] = { "1d",
					      "1d_array",
					      "1d_buffer",
					      "2d",
					      "2d_array",
					      "2d_depth",
					      "2d_array_depth",
					      "2d_msaa",
					      "2d_array_msaa",
					      "2d_msaa_depth",
					      "2d_array_msaa_depth",
					      "3d" };

	if (span_strip(&base, "image", "_t"))
		for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
			if (span_equals_string(base, shapes[i]))
				return true;
	return false;
}

/* Clang passes a struct whose only member is a pointer as that pointer. */
static bool has_pointer_type_name(const struct parameter *parameter)
{
	struct span base = parameter->base;

	return !base.size || parameter->space != SPACE_PRIVATE || span_contains(base, "*") ||
	       is_image_type(base) || span_equals_string(base, "queue_t") ||
	       span_equals_string(base, "clk_event_t") ||
	       span_contains(parameter->qualifiers, "pipe");
}

static LLVMAttributeRef get_attribute(const struct parameter *parameter, const char *name)
{
	return parameter_get_attribute(parameter->function, parameter->index, name);
}

static aclAccessType get_access_type(const struct parameter *parameter)
{
	if (span_equals_string(parameter->access, "read_only"))
		return ACCESS_TYPE_RO;
	return span_equals_string(parameter->access, "write_only") ? ACCESS_TYPE_WO
								   : ACCESS_TYPE_RW;
}

static void describe_value(const struct parameter *parameter, aclArgData *arg)
{
	LLVMTypeRef type = parameter_get_value_type(parameter->function, parameter->index);
	LLVMTargetDataRef layout =
		LLVMGetModuleDataLayout(LLVMGetGlobalParent(parameter->function));

	arg->type = ARG_TYPE_VALUE;
	arg->arg.value.cbNum = 1;
	arg->arg.value.data = parse_element_type(parameter->base, &arg->arg.value.numElements);
	if (arg->arg.value.data != DATATYPE_struct && arg->arg.value.data != DATATYPE_union) {
		/* A name may mislead: `long long` has 16 bytes, and a struct may be called half3.
		 */
		if (LLVMGetTypeKind(type) != LLVMStructTypeKind &&
		    LLVMABISizeOfType(layout, type_get_scalar(type)) <= sizeof(uint64_t))
			return;
		arg->arg.value.data = DATATYPE_struct;
	}
	if (span_has_prefix(parameter->base, "enum "))
		arg->arg.value.data =
			LLVMABISizeOfType(layout, type) == 8 ? DATATYPE_i64 : DATATYPE_i32;
	else
		arg->arg.value.numElements = LLVMABISizeOfType(layout, type);
}

static void describe_pointer(const struct parameter *parameter, aclArgData *arg)
{
	static const aclMemoryType memories[] = { [SPACE_PRIVATE] = PTR_MT_SCRATCH,
						  [SPACE_GLOBAL] = PTR_MT_UAV,
						  [SPACE_CONSTANT] = PTR_MT_CONSTANT,
						  [SPACE_LOCAL] = PTR_MT_LDS };
	LLVMAttributeRef align = get_attribute(parameter, "align");

	arg->type = ARG_TYPE_POINTER;
	arg->arg.pointer.cbNum = 1;
	arg->arg.pointer.data = parse_element_type(parameter->base, &arg->arg.pointer.numElements);
	arg->arg.pointer.align = align ? LLVMGetEnumAttributeValue(align) : 1;
	arg->arg.pointer.memory =
		parameter->space < ARRAY_SIZE(memories) ? memories[parameter->space] : PTR_MT_UAV;
	arg->arg.pointer.type = arg->isConst ? ACCESS_TYPE_RO : get_access_type(parameter);
	arg->arg.pointer.isVolatile = span_contains(parameter->qualifiers, "volatile");
	arg->arg.pointer.isRestrict = span_contains(parameter->qualifiers, "restrict");
	arg->arg.pointer.isPipe = span_contains(parameter->qualifiers, "pipe");
}

/* Images and samplers are numbered, each kind by itself. */
struct resource_counters {
	unsigned images[ACCESS_TYPE_LAST], samplers;
};

static aclArgData describe_arg(const struct parameter *parameter,
			       struct resource_counters *counters)
{
	LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(parameter->function, parameter->index));
	bool pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
		       has_pointer_type_name(parameter) && !get_attribute(parameter, "byval") &&
		       !get_attribute(parameter, "byref");
	aclArgData arg = { .isConst = span_contains(parameter->qualifiers, "const") };

	if (span_equals_string(parameter->base, "sampler_t")) {
		arg.type = ARG_TYPE_SAMPLER;
		arg.arg.sampler.ID = counters->samplers++;
	} else if (!pointer) {
		describe_value(parameter, &arg);
	} else if (span_equals_string(parameter->base, "queue_t")) {
		arg.type = ARG_TYPE_QUEUE;
		arg.arg.queue = (typeof(arg.arg.queue)){ 1, 1, 0, DATATYPE_opaque, PTR_MT_UAV };
	} else if (is_image_type(parameter->base)) {
		arg = kernel_make_image_arg(parameter->base, get_access_type(parameter));
		arg.arg.image.resID = counters->images[arg.arg.image.type]++;
	} else {
		describe_pointer(parameter, &arg);
	}
	return arg;
}

static void describe_args(LLVMValueRef function, struct kernel *kernel)
{
	LLVMValueRef names = function_get_metadata(function, "kernel_arg_name"),
		     types = function_get_metadata(function, "kernel_arg_type");
	LLVMValueRef bases = function_get_metadata(function, "kernel_arg_base_type") ?: types;
	LLVMValueRef spaces = function_get_metadata(function, "kernel_arg_addr_space"),
		     accesses = function_get_metadata(function, "kernel_arg_access_qual");
	LLVMValueRef qualifiers = function_get_metadata(function, "kernel_arg_type_qual");
	struct resource_counters counters = {};

	for (unsigned i = 0; i < LLVMCountParams(function); i++) {
		struct parameter parameter = { function,
					       i,
					       spaces ? node_get_integer(spaces, i) : SPACE_GLOBAL,
					       node_get_string(bases, i),
					       node_get_string(accesses, i),
					       node_get_string(qualifiers, i) };
		aclArgData arg = describe_arg(&parameter, &counters);

		if (kernel_get_arg_slot(&arg))
			*kernel_get_arg_slot(&arg) = kernel_get_next_slot(kernel);
		kernel_add_arg(kernel, arg,
			       names ? node_get_string(names, i)
				     : value_get_name(LLVMGetParam(function, i)),
			       node_get_string(types, i));
	}
}

/* The node holds an undefined value of the type, and whether that is signed. */
static void describe_type_hint(LLVMValueRef hint, struct kernel *kernel)
{
	char text[TYPE_NAME_SIZE];

	type_format_opencl_name(LLVMTypeOf(node_get_operand(hint, 0)), node_get_integer(hint, 1),
				text);
	kernel->meta.vth =
		kernel_copy_string(kernel, span_from_string(text), &kernel->meta.vecTypeHintSize);
}

void kernel_metadata_init(const struct job *job, LLVMValueRef function, unsigned index,
			  struct kernel *kernel)
{
	LLVMValueRef required = function_get_metadata(function, "reqd_work_group_size"),
		     hinted = function_get_metadata(function, "work_group_size_hint");
	LLVMValueRef type_hint = function_get_metadata(function, "vec_type_hint");
	aclMetadata *meta = &kernel->meta;

	kernel_init(kernel, value_get_name(function));
	meta->major = 3;
	meta->minor = 1;
	meta->revision = 104;
	meta->funcID = FIRST_FUNCTION_ID + index;
	meta->kernel_index = index;
	meta->deviceName = kernel_copy_string(kernel, span_from_string(job->chip->name),
					      &meta->deviceNameSize);
	for (unsigned i = 0; i < ARRAY_SIZE(meta->wgs); i++) {
		meta->wgs[i] = node_get_integer(required, i);
		meta->wsh[i] = node_get_integer(hinted, i);
	}
	if (required)
		meta->gpuCaps |= RT_WGS;
	if (LLVMPointerSize(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function))) == 8)
		meta->gpuCaps |= RT_64BIT_ABI;
	if (node_get_operand(type_hint, 0))
		describe_type_hint(type_hint, kernel);
	describe_args(function, kernel);
}
