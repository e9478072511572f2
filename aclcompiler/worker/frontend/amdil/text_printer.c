/* Prints AMDIL in the syntax of AMD's compiler. */
#include "worker/frontend/amdil/program.h"

static void print_selectors(struct buffer *text, const struct amdil_operand *operand,
			    bool is_destination)
{
	bool is_broadcast = !is_destination && memcmp(operand->selectors, operand->selectors + 1,
						      AMDIL_LANE_COUNT - 1) == 0;

	buffer_addf(text, ".");
	for (unsigned lane = 0; lane < (is_broadcast ? 1 : AMDIL_LANE_COUNT); lane++)
		buffer_addf(text, "%c", AMDIL_SELECTOR_NAMES[operand->selectors[lane]]);
}

static void print_operand(struct buffer *text, const struct amdil_operand *operand,
			  bool is_destination)
{
	buffer_addf(text, "%s%u", amdil_register_names[operand->type], operand->number);
	if (operand->is_relative)
		buffer_addf(text, "[r%u.%c%s%.0u]", operand->index_register,
			    AMDIL_SELECTOR_NAMES[operand->index_lane], operand->index ? "+" : "",
			    operand->index);
	else if (operand->type == AMDIL_CONSTANT_BUFFER)
		buffer_addf(text, "[%u]", operand->index);
	if (amdil_has_modifier(operand))
		print_selectors(text, operand, is_destination);
	if (!operand->negated_lanes)
		return;
	buffer_addf(text, "_neg(");
	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++)
		if (operand->negated_lanes & 1 << lane)
			buffer_addf(text, "%c", AMDIL_SELECTOR_NAMES[lane]);
	buffer_addf(text, ")");
}

static void print_suffix(struct buffer *text, const struct amdil_suffix *suffix,
			 const struct amdil_instruction *instruction)
{
	uint32_t bits = instruction->fields[suffix->field_index] & suffix->mask;

	if (suffix->has_number)
		buffer_addf(text, "%s(%u)", suffix->text, bits >> __builtin_ctz(suffix->mask));
	else if (bits == suffix->value)
		buffer_addf(text, "%s", suffix->text);
}

static void print_instruction(struct buffer *text, const struct amdil_instruction *instruction)
{
	const struct amdil_opcode *opcode = &amdil_opcodes[instruction->id];
	const char *separator = " ";

	buffer_addf(text, "%s", opcode->mnemonic);
	if (instruction->id == AMDIL_COMMENT)
		buffer_add(text, instruction->comment);
	for (const struct amdil_suffix *suffix = opcode->suffixes; suffix && suffix->text; suffix++)
		print_suffix(text, suffix, instruction);
	for (unsigned i = 0; i < amdil_count_operands(opcode); i++, separator = ", ") {
		buffer_addf(text, "%s", separator);
		print_operand(text, &instruction->operands[i], !i && amdil_has_destination(opcode));
	}
	for (unsigned i = 0; i < amdil_count_listed_words(opcode); i++, separator = ", ")
		buffer_addf(text, instruction->id == AMDIL_DCL_LITERAL ? "%s0x%08X" : "%s%u",
			    separator, instruction->words[i]);
	buffer_addf(text, "\n");
}

void amdil_print_text(const struct amdil_program *program, struct buffer *text)
{
	for (size_t i = 0; i < amdil_count_instructions(program); i++)
		print_instruction(text, amdil_get_instruction(program, i));
}
