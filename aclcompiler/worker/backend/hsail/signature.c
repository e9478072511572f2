/*
 * A kernel's formal arguments and metadata, with the conventions of AMD's compiler: six hidden
 * arguments come first, a vector is an array, a local pointer has 64 bits, and a struct is passed
 * as the global address of a copy.
 */
#include <ctype.h>

#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/backend/hsail/emitter.h"
#include "worker/backend/kernel_metadata.h"

static const struct variable hidden_arguments[HIDDEN_ARGUMENT_COUNT] = {
	{ "%_.global_offset_0" }, { "%_.global_offset_1" }, { "%_.global_offset_2" },
	{ "%_.printf_buffer" },	  { "%_.vqueue_pointer" },  { "%_.aqlwrap_pointer" },
};

static struct memory_access make_kernarg_access(const struct variable *argument, uint64_t alignment)
{
	return (struct memory_access){ "_kernarg", { TYPE_U64, .variable = argument }, alignment };
}

static struct operand load_u64_argument(struct emitter *emitter, const struct variable *argument)
{
	struct operand result = {};

	emit_load(emitter, make_kernarg_access(argument, sizeof(uint64_t)),
		  LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(emitter->function))),
		  &result);
	return result;
}

struct operand load_hidden_argument(struct emitter *emitter, unsigned index)
{
	return load_u64_argument(emitter, &hidden_arguments[index % HIDDEN_ARGUMENT_COUNT]);
}

static void append_argument(struct kernel *kernel, aclArgData arg, const char *name,
			    const char *type_name)
{
	if (kernel_get_arg_slot(&arg))
		*kernel_get_arg_slot(&arg) = kernel_get_next_slot(kernel);
	kernel_add_arg(kernel, arg, span_from_string(name), span_from_string(type_name));
}

void describe_kernel(const struct job *job, LLVMValueRef function, unsigned index,
		     struct kernel *kernel)
{
	static const aclArgData value = { .type = ARG_TYPE_VALUE,
					  .arg.value = { 1, 1, 0, DATATYPE_u64 } };
	static const aclArgData pointer = {
		.type = ARG_TYPE_POINTER,
		.arg.pointer = { 1, 1, 0, 0, 1, DATATYPE_u8, PTR_MT_UAV, ACCESS_TYPE_RW },
	};
	struct buffer user_arguments;

	kernel_metadata_init(job, function, index, kernel);
	amdgpu_add_printf_formats(function, kernel);
	user_arguments = kernel->args;
	kernel->args = (struct buffer){};
	kernel->meta.numArgs = 0;
	kernel->meta.numHiddenKernelArgs = HIDDEN_ARGUMENT_COUNT;
	for (unsigned i = 0; i < HIDDEN_ARGUMENT_COUNT; i++) {
		const char *name = hidden_arguments[i].name + strlen("%");

		append_argument(kernel, strstr(name, "_buffer") ? pointer : value, name, "size_t");
	}
	for (size_t i = 0; i < check_buffer(&user_arguments).size / sizeof(aclArgData); i++) {
		const aclArgData *arg = (const aclArgData *)user_arguments.data + i;

		append_argument(kernel, *arg, arg->argStr, arg->typeStr);
	}
	buffer_free(&user_arguments);
}

static bool is_struct_argument(const aclArgData *arg)
{
	return arg->type == ARG_TYPE_VALUE &&
	       (arg->arg.value.data == DATATYPE_struct || arg->arg.value.data == DATATYPE_union);
}

/* Clang passes a struct by reference, or as its only member. */
static void load_struct_argument(struct emitter *emitter, unsigned index,
				 const struct variable *argument, struct operand *results)
{
	struct operand address = load_u64_argument(emitter, argument);

	if (parameter_get_attribute(emitter->function, index, "byref"))
		*results = address;
	else
		emit_load(emitter, (struct memory_access){ "_global", address, 1 },
			  LLVMTypeOf(LLVMGetParam(emitter->function, index)), results);
}

/* Prints the declaration of the function's parameter `index`, and loads it if it is used. */
static void emit_argument(struct emitter *emitter, unsigned index, const aclArgData *arg,
			  const struct variable *argument, struct buffer *output)
{
	LLVMValueRef parameter = LLVMGetParam(emitter->function, index);
	LLVMTypeRef type = LLVMTypeOf(parameter), lane_type = type_get_scalar(type);
	bool is_address = arg->type == ARG_TYPE_POINTER || is_struct_argument(arg);
	unsigned lane_size = is_address ? 8 : LLVMABISizeOfType(emitter->layout, lane_type);
	bool is_float = !is_address && get_hsail_type(emitter, lane_type) >= TYPE_F16;
	struct operand *results = allocate_operands(emitter, type);

	buffer_addf(output, ",\n\tkernarg_%c%u %s", is_float ? 'f' : 'u', 8 * lane_size,
		    argument->name);
	if (!is_address && type != lane_type)
		buffer_addf(output, "[%llu]", LLVMABISizeOfType(emitter->layout, type) / lane_size);
	if (!LLVMGetFirstUse(parameter))
		return;
	if (is_struct_argument(arg))
		load_struct_argument(emitter, index, argument, results);
	else
		emit_load(emitter, make_kernarg_access(argument, lane_size), type, results);
	pointer_map_insert(&emitter->values, parameter, results);
}

static void emit_arguments(struct emitter *emitter, const struct kernel *kernel,
			   struct buffer *output)
{
	for (unsigned i = 0; i < HIDDEN_ARGUMENT_COUNT; i++)
		buffer_addf(output, "%s\n\tkernarg_u64 %s", i ? "," : "", hidden_arguments[i].name);
	for (unsigned i = 0; i < LLVMCountParams(emitter->function); i++) {
		const aclArgData *arg = &kernel->meta.args[HIDDEN_ARGUMENT_COUNT + i];
		struct span name = span_from_string(arg->argStr);
		struct buffer identifier = {};

		if (arg->type == ARG_TYPE_POINTER ? arg->arg.pointer.isPipe
						  : arg->type != ARG_TYPE_VALUE)
			emitter_reject(emitter,
				       "argument '%s' is an image, a sampler, a pipe or a queue",
				       arg->argStr);
		if (is_valid_identifier(name) && !span_contains(name, "."))
			buffer_addf(&identifier, "%%%s", arg->argStr);
		else
			buffer_addf(&identifier, "%%_.argument%u", i);
		emit_argument(emitter, i, arg, &(struct variable){ check_buffer(&identifier).data },
			      output);
		buffer_free(&identifier);
	}
}

static void print_pragma(struct span line, struct buffer *output)
{
	buffer_addf(output, "\tpragma \"AMD RTI\", \"");
	for (size_t i = 0; i < line.size; i++) {
		unsigned char character = line.data[i];

		if (!isprint(character))
			buffer_addf(output, "\\%03o", character);
		else
			buffer_addf(output, "%s%c", strchr("\\\"", character) ? "\\" : "",
				    character);
	}
	buffer_addf(output, "\";\n");
}

void emit_signature(struct emitter *emitter, const struct kernel *kernel, struct buffer *output)
{
	const aclMetadata *meta = &kernel->meta;
	struct buffer symbol = {}, metadata = {};

	buffer_addf(&symbol, "__OpenCL_%s_kernel", meta->kernelName);
	if (!is_valid_identifier(check_buffer(&symbol)))
		emitter_reject(emitter, "its name has a character that an HSAIL identifier cannot");
	buffer_addf(output, "\nprog kernel &%s(", symbol.data);
	emit_arguments(emitter, kernel, output);
	buffer_addf(output, ")\n{\n");
	if (meta->gpuCaps & RT_WGS)
		buffer_addf(output, "\trequiredworkgroupsize %zu, %zu, %zu;\n", meta->wgs[0],
			    meta->wgs[1], meta->wgs[2]);
	kernel_encode_text(kernel, symbol.data, &metadata);
	for (struct span rest = check_buffer(&metadata); rest.size;)
		print_pragma(span_skip(span_split(&rest, '\n'), strlen(";")), output);
	buffer_free(&metadata);
	buffer_free(&symbol);
}
