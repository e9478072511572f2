/*
 * Program-scope constants. Comments give them as ";#DATASTART:BUFFER:SIZE", any number of
 * ";#TYPE:OFFSET:COUNT:HEX:HEX...", and ";#DATAEND:BUFFER".
 */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>

#include "internal/util.h"
#include "worker/frontend/amdil/translator.h"

static size_t get_type_size(struct span name)
{
	static const char *const names[] = { "i8 u8 struct", "i16 u16 half", "i32 u32 float",
					     "i64 u64 double" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (span_is_listed(name, names[i]))
			return 1u << i;
	return 0;
}

static bool parse_hexadecimal(struct span text, uint64_t *value)
{
	char string[2 * sizeof(*value) + 1] = {}, *end;

	if (!text.size || text.size >= sizeof(string) || !isxdigit((unsigned char)*text.data))
		return false;
	memcpy(string, text.data, text.size);
	*value = strtoull(string, &end, 16);
	return !*end;
}

static bool parse_values(struct span line, char *bytes, size_t size)
{
	size_t type_size = get_type_size(span_split(&line, ':'));
	uint64_t offset = span_parse_decimal(span_split(&line, ':'));
	uint64_t count = span_parse_decimal(span_split(&line, ':')), value;

	if (!type_size || offset > size || count > (size - offset) / type_size)
		return false;
	for (; count; count--) {
		if (!parse_hexadecimal(span_split(&line, ':'), &value))
			return false;
		for (size_t i = 0; i < type_size; i++)
			bytes[offset++] = (char)(value >> 8 * i);
	}
	return !line.size;
}

/* Parses the comments from `index` on, up to DATAEND. */
static void parse_data(struct amdil_program *program, size_t index, char *bytes, size_t size)
{
	for (;; index++) {
		const struct amdil_instruction *instruction = amdil_get_instruction(program, index);
		struct span line = {};

		if (index < amdil_count_instructions(program) && instruction->id == AMDIL_COMMENT)
			line = instruction->comment;
		if (span_has_prefix(line, "#DATAEND"))
			return;
		if (!span_strip(&line, "#", "") || !parse_values(line, bytes, size)) {
			amdil_fail_at(
				program, instruction[-1].position, ACL_INVALID_SOURCE,
				"what follows is neither ';#DATAEND' nor valid data for %zu bytes",
				size);
			return;
		}
	}
}

LLVMValueRef amdil_add_constant(const struct spir_builder *spir, const char *name,
				LLVMValueRef initializer)
{
	LLVMValueRef global = LLVMAddGlobalInAddressSpace(spir->module, LLVMTypeOf(initializer),
							  name, SPIR_CONSTANT);

	LLVMSetInitializer(global, initializer);
	LLVMSetGlobalConstant(global, true);
	LLVMSetLinkage(global, LLVMInternalLinkage);
	LLVMSetAlignment(global, AMDIL_ELEMENT_SIZE);
	return global;
}

/* The result ends with an extra element of zeros, which every index out of range reads. */
static LLVMValueRef create_data(struct amdil_translator *translator, size_t start_index,
				uint64_t size)
{
	const struct spir_builder *spir = &translator->spir;
	size_t padded_size = roundup(size, AMDIL_ELEMENT_SIZE) + AMDIL_ELEMENT_SIZE;
	char *bytes = check_allocation(calloc(padded_size, 1));
	LLVMValueRef initializer;

	parse_data(translator->program, start_index + 1, bytes, size);
	initializer = LLVMConstStringInContext2(spir->context, bytes, padded_size, true);
	free(bytes);
	return amdil_add_constant(spir, "constant.data", initializer);
}

static LLVMValueRef find_data(struct amdil_translator *translator, unsigned buffer)
{
	for (size_t i = 0; i < amdil_count_instructions(translator->program); i++) {
		const struct amdil_instruction *instruction =
			amdil_get_instruction(translator->program, i);
		struct span line = instruction->comment;

		if (instruction->id != AMDIL_COMMENT || !span_strip(&line, "#DATASTART:", "") ||
		    span_parse_decimal(span_split(&line, ':')) != buffer || !line.size)
			continue;
		if (span_parse_decimal(line) <=
		    AMDIL_MAX_BUFFER_ELEMENTS * (uint64_t)AMDIL_ELEMENT_SIZE)
			return create_data(translator, i, span_parse_decimal(line));
		amdil_fail(translator, ACL_UNSUPPORTED, "cb%u has more than %u elements", buffer,
			   AMDIL_MAX_BUFFER_ELEMENTS);
		break;
	}
	return nullptr;
}

LLVMValueRef amdil_read_constant_data(struct amdil_translator *translator, unsigned buffer,
				      LLVMValueRef index, unsigned lane)
{
	const struct spir_builder *spir = &translator->spir;
	LLVMValueRef data = nullptr, indexes[2];
	size_t last_index;

	if (buffer < AMDIL_CONSTANT_BUFFER_COUNT) {
		data = translator->constant_data[buffer] ?: find_data(translator, buffer);
		translator->constant_data[buffer] = data;
	}
	if (!data) {
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "no ';#DATASTART:%u' comment gives cb%u its data", buffer, buffer);
		return index;
	}
	last_index = LLVMGetArrayLength2(LLVMGlobalGetValueType(data)) / AMDIL_ELEMENT_SIZE - 1;
	indexes[0] = spir_call_intrinsic(spir, "llvm.umin", spir->i32,
					 SPIR_ARGS(index, amdil_make_i32(translator, last_index)));
	indexes[1] = amdil_make_i32(translator, lane);
	return LLVMBuildLoad2(spir->builder, spir->i32,
			      LLVMBuildInBoundsGEP2(spir->builder,
						    LLVMArrayType2(spir->i32, AMDIL_LANE_COUNT),
						    data, indexes, ARRAY_SIZE(indexes), ""),
			      "");
}
