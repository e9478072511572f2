/*
 * For a GPU, llvm.argtypename.annotations.__OpenCL_K_kernel lists the parameters' type names, and a
 * like-named array for each property lists the names of the parameters that have it. For x86,
 * __OpenCL_K_metadata has the table that bif/kernel_x86.c describes.
 */
#include "worker/frontend/amd_ir_annotations.h"

#include <stdio.h>

#include "internal/util.h"
#include "worker/llvm/values.h"

/* The first five are as in the x86 table. The GPU's image annotations have the first two. */
enum parameter_flags {
	IS_READ_ONLY = 1 << 0,
	IS_WRITE_ONLY = 1 << 1,
	IS_CONST = 1 << 2,
	IS_RESTRICT = 1 << 3,
	IS_VOLATILE = 1 << 4,
	IS_SIGNED = 1 << 5,
	IS_SAMPLER = 1 << 6,
};

/* Member indexes in __OpenCL_K_metadata, and in each of its descriptors. */
enum { X86_DESCRIPTORS = 4 };
enum { DESCRIPTOR_TYPE, DESCRIPTOR_FLAGS = 2, DESCRIPTOR_NAME };
constexpr int X86_SAMPLER_TYPE = 38;

struct parameter {
	LLVMValueRef value;
	struct span type_name;
	unsigned flags;
};

static LLVMValueRef get_element(LLVMValueRef aggregate, unsigned index)
{
	return aggregate ? LLVMGetAggregateElement(aggregate, index) : nullptr;
}

static uint64_t get_integer_element(LLVMValueRef aggregate, unsigned index)
{
	LLVMValueRef element = get_element(aggregate, index);

	return LLVMIsAConstantInt(element) ? LLVMConstIntGetZExtValue(element) : 0;
}

static LLVMValueRef strip_casts(LLVMValueRef pointer)
{
	while (LLVMIsAConstantExpr(pointer))
		pointer = LLVMGetOperand(pointer, 0);
	return pointer;
}

/* The terminated string that `pointer` points to, or an empty one. */
static struct span get_string(LLVMValueRef pointer)
{
	LLVMValueRef global = LLVMIsAGlobalVariable(strip_casts(pointer));
	LLVMValueRef array =
		global ? LLVMIsAConstantDataArray(LLVMGetInitializer(global)) : nullptr;
	struct span bytes = span_from_string("");

	if (array && LLVMIsConstantString(array))
		bytes.data = LLVMGetAsString(array, &bytes.size);
	return span_split(&bytes, '\0');
}

/* The initializer of the global variable whose name `format` gives, or null. */
[[gnu::format(printf, 2, 3)]] static LLVMValueRef find_table(LLVMValueRef kernel,
							     const char *format, ...)
{
	struct buffer name = {};
	LLVMValueRef global;
	va_list arguments;

	va_start(arguments, format);
	buffer_vaddf(&name, format, arguments);
	va_end(arguments);
	global = LLVMGetNamedGlobal(LLVMGetGlobalParent(kernel), check_buffer(&name).data);
	buffer_free(&name);
	return global ? LLVMGetInitializer(global) : nullptr;
}

/* Only a ConstantArray has strings. Its length, unlike a zeroinitializer's, is bounded by the
 * input. */
static unsigned count_entries(LLVMValueRef table)
{
	return LLVMIsAConstantArray(table) ? LLVMGetNumOperands(table) : 0;
}

static LLVMValueRef find_annotations(LLVMValueRef kernel, const char *kind)
{
	return find_table(kernel, "llvm.%s.annotations.%.*s", kind,
			  SPAN_ARGS(value_get_name(kernel)));
}

static void read_gpu_annotations(LLVMValueRef kernel, unsigned index, struct parameter *parameter)
{
	static const struct {
		const char *kind;
		unsigned flag;
	} properties[] = {
		{ "image" }, /* an entry is a struct of the name and the access flag */
		{ "argtypeconst", IS_CONST },
		{ "restrictpointer", IS_RESTRICT },
		{ "volatilepointer", IS_VOLATILE },
		{ "signedOrSignedpointee", IS_SIGNED },
		{ "sampler", IS_SAMPLER },
	};

	parameter->type_name =
		get_string(get_element(find_annotations(kernel, "argtypename"), index));
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
		LLVMValueRef table = find_annotations(kernel, properties[i].kind);

		for (unsigned j = 0; j < count_entries(table); j++) {
			LLVMValueRef entry = get_element(table, j);

			if (span_equals(
				    get_string(properties[i].flag ? entry : get_element(entry, 0)),
				    value_get_name(parameter->value)))
				parameter->flags |=
					properties[i].flag ?: get_integer_element(entry, 1);
		}
	}
}

/* The descriptors of a parameter and its members have its name, and the next has its type's. */
static void read_x86_descriptors(LLVMValueRef descriptors, unsigned *cursor,
				 struct parameter *parameter)
{
	LLVMValueRef first = get_element(descriptors, *cursor);

	while (*cursor < count_entries(descriptors)) {
		LLVMValueRef name =
			get_element(get_element(descriptors, (*cursor)++), DESCRIPTOR_NAME);

		if (name != get_element(first, DESCRIPTOR_NAME)) {
			parameter->type_name = get_string(name);
			break;
		}
	}
	parameter->flags = get_integer_element(first, DESCRIPTOR_FLAGS) & (IS_SIGNED - 1);
	if (get_integer_element(first, DESCRIPTOR_TYPE) == X86_SAMPLER_TYPE)
		parameter->flags |= IS_SAMPLER;
	/* The table does not record signedness. */
	if (!span_has_prefix(parameter->type_name, "u"))
		parameter->flags |= IS_SIGNED;
}

enum { ADDRESS_SPACE, ACCESS, TYPE, BASE_TYPE, TYPE_QUALIFIERS, NAME, NODE_COUNT };

static const char *const node_kinds[NODE_COUNT] = {
	[ADDRESS_SPACE] = "kernel_arg_addr_space",
	[ACCESS] = "kernel_arg_access_qual",
	[TYPE] = "kernel_arg_type",
	[BASE_TYPE] = "kernel_arg_base_type",
	[TYPE_QUALIFIERS] = "kernel_arg_type_qual",
	[NAME] = "kernel_arg_name",
};

static void add_string(struct buffer *operands, LLVMContextRef context, struct span text)
{
	LLVMValueRef operand =
		LLVMMetadataAsValue(context, LLVMMDStringInContext2(context, text.data, text.size));

	buffer_add(operands, SPAN_OF(operand));
}

static void add_integer(struct buffer *operands, LLVMContextRef context, unsigned value)
{
	LLVMValueRef operand = LLVMConstInt(LLVMInt32TypeInContext(context), value, false);

	buffer_add(operands, SPAN_OF(operand));
}

/* Appends the parameter's operand to each of `nodes`. */
static void describe_parameter(const struct parameter *parameter, struct buffer nodes[NODE_COUNT])
{
	LLVMTypeRef type = LLVMTypeOf(parameter->value);
	LLVMContextRef context = LLVMGetTypeContext(type);
	bool is_pointer = LLVMGetTypeKind(type) == LLVMPointerTypeKind;
	unsigned flags = parameter->flags;
	char base_type[TYPE_NAME_SIZE] = "sampler_t", qualifiers[32];
	struct span trimmed_qualifiers;

	if (!is_pointer && !(flags & IS_SAMPLER))
		type_format_opencl_name(type, flags & IS_SIGNED, base_type);
	snprintf(qualifiers, sizeof(qualifiers), "%s%s%s", flags & IS_RESTRICT ? " restrict" : "",
		 flags & IS_CONST ? " const" : "", flags & IS_VOLATILE ? " volatile" : "");
	trimmed_qualifiers = span_from_string(qualifiers + (*qualifiers == ' '));
	add_integer(&nodes[ADDRESS_SPACE], context,
		    is_pointer ? LLVMGetPointerAddressSpace(type) : 0);
	add_string(&nodes[ACCESS], context,
		   span_from_string(flags & IS_READ_ONLY    ? "read_only"
				    : flags & IS_WRITE_ONLY ? "write_only"
							    : "none"));
	add_string(&nodes[TYPE], context, parameter->type_name);
	add_string(&nodes[BASE_TYPE], context,
		   is_pointer ? parameter->type_name : span_from_string(base_type));
	add_string(&nodes[TYPE_QUALIFIERS], context, trimmed_qualifiers);
	add_string(&nodes[NAME], context, value_get_name(parameter->value));
}

/* Frees `operands`. */
static void attach_node(LLVMValueRef kernel, const char *kind, struct buffer *operands)
{
	function_set_metadata(kernel, span_from_string(kind),
			      (LLVMValueRef *)check_buffer(operands).data,
			      operands->size / sizeof(LLVMValueRef));
	buffer_free(operands);
}

/* The second member of a kernel's entry in llvm.global.annotations is text such as "RWG8,8,1". */
static void attach_size_attribute(LLVMValueRef kernel, const char *tag, const char *kind)
{
	LLVMValueRef table = find_table(kernel, "llvm.global.annotations");

	for (unsigned i = 0; i < count_entries(table); i++) {
		struct span text = get_string(get_element(get_element(table, i), 1));
		const char *match = memmem(text.data, text.size, tag, strlen(tag));
		struct buffer operands = {};

		if (!match || strip_casts(get_element(get_element(table, i), 0)) != kernel)
			continue;
		text = span_skip(text, match - text.data + strlen(tag));
		for (int dimension = 0; dimension < 3; dimension++)
			add_integer(&operands, LLVMGetTypeContext(LLVMTypeOf(kernel)),
				    span_parse_decimal(span_split(&text, ',')));
		attach_node(kernel, kind, &operands);
	}
}

acl_error amd_ir_attach_kernel_metadata(LLVMValueRef kernel, struct span name)
{
	LLVMValueRef descriptors = get_element(
		find_table(kernel, "__OpenCL_%.*s_metadata", SPAN_ARGS(name)), X86_DESCRIPTORS);
	struct buffer nodes[NODE_COUNT] = {};
	acl_error err = ACL_SUCCESS;
	unsigned cursor = 0;

	for (unsigned i = 0; i < LLVMCountParams(kernel); i++) {
		struct parameter parameter = { LLVMGetParam(kernel, i), span_from_string("") };

		if (descriptors)
			read_x86_descriptors(descriptors, &cursor, &parameter);
		else
			read_gpu_annotations(kernel, i, &parameter);
		if (parameter.flags & (IS_READ_ONLY | IS_WRITE_ONLY) &&
		    !span_has_prefix(parameter.type_name, "image"))
			err = job_fail(ACL_UNSUPPORTED,
				       "the IR gives only the typedef name '%.*s' for image "
				       "parameter %u of kernel '%.*s'",
				       SPAN_ARGS(parameter.type_name), i, SPAN_ARGS(name));
		describe_parameter(&parameter, nodes);
	}
	for (int i = 0; i < NODE_COUNT; i++)
		attach_node(kernel, node_kinds[i], &nodes[i]);
	attach_size_attribute(kernel, "RWG", "reqd_work_group_size");
	attach_size_attribute(kernel, "WGH", "work_group_size_hint");
	return err;
}
