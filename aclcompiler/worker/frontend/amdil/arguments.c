/* Creates the kernel, and lays its arguments out in constant buffer 1 as AMD's runtime does. */
#include <sys/param.h>

#include "internal/util.h"
#include "worker/frontend/amdil/translator.h"
#include "worker/llvm/values.h"

/* The AMDIL addresses of distinct global buffers differ, and have any type's alignment. */
constexpr uint32_t GLOBAL_ORIGIN_STEP = 256;
/* An access this far before a buffer is there, as from OpenCL C, and does not wrap by 4 GiB. */
constexpr int32_t MAX_NEGATIVE_OFFSET = 1 << 24;

/* Returns the function that the main program calls first, or 0. */
static uint32_t find_entry_function(const struct amdil_program *program)
{
	for (size_t i = 0; i < amdil_count_instructions(program); i++) {
		const struct amdil_instruction *instruction = amdil_get_instruction(program, i);

		if (instruction->id == AMDIL_CALL)
			return instruction->words[0];
		if (instruction->id == AMDIL_ENDMAIN || instruction->id == AMDIL_FUNC)
			break;
	}
	return 0;
}

/* Collects the comments from `*index` to the next ARGEND, and advances `*index` to that one. */
static void gather_metadata(const struct amdil_program *program, size_t *index, struct buffer *text)
{
	for (; *index < amdil_count_instructions(program); ++*index) {
		const struct amdil_instruction *instruction =
			amdil_get_instruction(program, *index);

		if (instruction->id != AMDIL_COMMENT)
			continue;
		buffer_addf(text, ";%.*s\n", SPAN_ARGS(instruction->comment));
		if (span_has_prefix(instruction->comment, "ARGEND"))
			return;
	}
}

/* Loads the first kernel that has no function of its own, or whose function is the entry. */
static void load_metadata(struct amdil_translator *translator)
{
	const struct amdil_program *program = translator->program;
	uint32_t entry_function = find_entry_function(program);

	for (size_t i = 0; !program->err && i < amdil_count_instructions(program); i++) {
		const struct amdil_instruction *instruction = amdil_get_instruction(program, i);
		struct span name = instruction->comment;
		struct buffer text = {};

		if (instruction->id != AMDIL_COMMENT ||
		    !span_strip(&name, "ARGSTART:__OpenCL_", "_kernel"))
			continue;
		translator->instruction = instruction;
		gather_metadata(program, &i, &text);
		kernel_free(&translator->kernel);
		kernel_init(&translator->kernel, name);
		if (kernel_decode_text(check_buffer(&text), &translator->kernel))
			amdil_fail(translator, ACL_INVALID_SOURCE, "';ARGSTART' has no ';ARGEND'");
		if (kernel_get_error(&translator->kernel))
			amdil_fail(translator, ACL_OUT_OF_MEM, "out of memory");
		buffer_free(&text);
		if (!translator->kernel.meta.funcID ||
		    translator->kernel.meta.funcID == entry_function)
			return;
	}
	amdil_fail(translator, ACL_UNSUPPORTED,
		   "no ';ARGSTART:__OpenCL_NAME_kernel' comments describe the arguments of the "
		   "kernel that the main program runs");
}

static void reject_argument(struct amdil_translator *translator, const aclArgData *arg,
			    const char *reason)
{
	amdil_fail(translator, ACL_UNSUPPORTED, "argument '%s' of kernel '%s' %s", arg->argStr,
		   translator->kernel.meta.kernelName, reason);
}

/* Sets the 32-bit word `word_index` of `arg` in cb1. */
static void set_argument_word(struct amdil_translator *translator, const aclArgData *arg,
			      unsigned word_index, LLVMValueRef value)
{
	bool is_value = arg->type == ARG_TYPE_VALUE;
	unsigned buffer = is_value ? arg->arg.value.cbNum : arg->arg.pointer.cbNum;
	unsigned offset = is_value ? arg->arg.value.cbOffset : arg->arg.pointer.cbOffset;
	size_t index = offset / sizeof(uint32_t) + word_index;

	if (buffer != AMDIL_ARGUMENT_BUFFER || offset % AMDIL_ELEMENT_SIZE ||
	    index >= ARRAY_SIZE(translator->argument_lanes) || translator->argument_lanes[index])
		reject_argument(translator, arg, "does not have elements of its own in cb1");
	else
		translator->argument_lanes[index] = value;
}

static void bind_struct(struct amdil_translator *translator, const aclArgData *arg,
			LLVMValueRef pointer)
{
	const struct spir_builder *spir = &translator->spir;
	unsigned size = arg->arg.value.numElements;

	for (unsigned offset = 0; offset < size && !translator->program->err;
	     offset += sizeof(uint32_t)) {
		LLVMValueRef index = amdil_make_i32(translator, offset);
		LLVMValueRef word = LLVMBuildLoad2(
			spir->builder,
			LLVMIntTypeInContext(spir->context,
					     8 * MIN(size - offset, sizeof(uint32_t))),
			LLVMBuildGEP2(spir->builder, spir->i8, pointer, &index, 1, ""), "");

		LLVMSetAlignment(word, 1);
		set_argument_word(translator, arg, offset / sizeof(uint32_t),
				  LLVMBuildZExt(spir->builder, word, spir->i32, ""));
	}
}

static void bind_number(struct amdil_translator *translator, const aclArgData *arg,
			LLVMValueRef value)
{
	const struct spir_builder *spir = &translator->spir;
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(spir->module);
	unsigned word_count = LLVMSizeOfTypeInBits(layout, LLVMTypeOf(value)) / 32;

	if (LLVMSizeOfTypeInBits(layout, type_get_scalar(LLVMTypeOf(value))) < 32) {
		reject_argument(translator, arg,
				"has 8-bit or 16-bit elements, whose layout in cb1 is unconfirmed");
		return;
	}
	value = LLVMBuildBitCast(spir->builder, value, LLVMVectorType(spir->i32, word_count), "");
	for (unsigned i = 0; i < word_count; i++)
		set_argument_word(translator, arg, i,
				  LLVMBuildExtractElement(spir->builder, value,
							  amdil_make_i32(translator, i), ""));
}

/* A global pointer is a 32-bit offset in a UAV. Each access names the UAV, and so the argument. */
static void bind_global_pointer(struct amdil_translator *translator, const aclArgData *arg,
				LLVMValueRef pointer)
{
	LLVMBuilderRef builder = translator->spir.builder;
	unsigned id = arg->arg.pointer.bufNum;
	LLVMValueRef origin, bias = amdil_make_i32(translator, -MAX_NEGATIVE_OFFSET);

	if (id >= ARRAY_SIZE(translator->uavs)) {
		reject_argument(translator, arg, "has an invalid UAV number");
		return;
	}
	if (translator->uavs[id].pointer)
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "the arguments '%s' and '%s' share UAV %u, so an address does not "
			   "identify its buffer",
			   translator->uavs[id].arg->argStr, arg->argStr, id);
	origin = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, pointer, ""),
				 amdil_make_i32(translator, 0),
				 amdil_make_i32(translator, (id + 1) * GLOBAL_ORIGIN_STEP), "");
	translator->uavs[id] =
		(struct amdil_region){ LLVMBuildGEP2(builder, translator->spir.i8, pointer, &bias,
						     1, ""),
				       LLVMBuildAdd(builder, origin, bias, ""), arg };
	set_argument_word(translator, arg, 0, origin);
}

static void bind_local_pointer(struct amdil_translator *translator, const aclArgData *arg,
			       LLVMValueRef pointer)
{
	LLVMValueRef origin;

	if (translator->local_arg_count == AMDIL_MAX_LOCAL_ARGS) {
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "the kernel has more than %u local arguments", AMDIL_MAX_LOCAL_ARGS);
		return;
	}
	origin = amdil_make_i32(translator,
				(translator->local_arg_count + 1) * AMDIL_LOCAL_ORIGIN_STEP);
	translator->local_args[translator->local_arg_count++] =
		(struct amdil_region){ pointer, origin, arg };
	set_argument_word(translator, arg, 0, origin);
}

static void bind_argument(struct amdil_translator *translator, const aclArgData *arg,
			  LLVMValueRef parameter)
{
	if (arg->type == ARG_TYPE_VALUE &&
	    LLVMGetTypeKind(LLVMTypeOf(parameter)) == LLVMPointerTypeKind)
		bind_struct(translator, arg, parameter);
	else if (arg->type == ARG_TYPE_VALUE)
		bind_number(translator, arg, parameter);
	else if (arg->type != ARG_TYPE_POINTER)
		reject_argument(translator, arg,
				"is an image or a sampler, which is not supported");
	else if (arg->arg.pointer.memory == PTR_MT_UAV)
		bind_global_pointer(translator, arg, parameter);
	else if (arg->arg.pointer.memory == PTR_MT_LDS)
		bind_local_pointer(translator, arg, parameter);
	else
		reject_argument(translator, arg, "points to neither a UAV nor the LDS");
}

void amdil_create_kernel(struct amdil_translator *translator)
{
	const aclMetadata *meta = &translator->kernel.meta;
	unsigned parameter_index = 0;

	load_metadata(translator);
	if (meta->gpuCaps & (RT_PRINTF | RT_64BIT_ABI))
		amdil_fail(translator, ACL_UNSUPPORTED, "kernel '%s' uses %s", meta->kernelName,
			   meta->gpuCaps & RT_PRINTF ? "printf" : "64-bit addresses");
	if (translator->program->err)
		return;
	translator->function = spir_add_kernel(&translator->spir, &translator->kernel);
	if (!translator->function) {
		amdil_fail(translator, ACL_UNSUPPORTED, "the kernel's metadata is not usable");
		return;
	}
	/* AMDIL is OpenCL 1.x, and multiplies the group's id by its size. */
	function_set_attribute(translator->function, "uniform-work-group-size", "true");
	for (size_t i = 0; !translator->program->err && i < meta->numArgs; i++)
		if (spir_is_parameter(&meta->args[i]))
			bind_argument(translator, &meta->args[i],
				      LLVMGetParam(translator->function, parameter_index++));
}
