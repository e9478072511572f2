/* Parses AMDIL text: one instruction on a line, in any letter case, with comments after ';'. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "base/text.h"
#include "worker/frontend/amdil/program.h"

constexpr size_t MAX_QUOTED_SIZE = 60;
constexpr size_t MAX_NUMBER_SIZE = 63;

/* The arguments for "%.*s" in an error message. */
#define QUOTE(span) (int)MIN((span).size, MAX_QUOTED_SIZE), (span).data

static struct span trim_blanks(struct span text)
{
	while (text.size && isspace((unsigned char)*text.data))
		span_take(&text, 1);
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		text.size--;
	return text;
}

static bool take_prefix(struct span *text, const char *prefix)
{
	size_t size = strlen(prefix);

	if (text->size < size || strncasecmp(text->data, prefix, size) != 0)
		return false;
	span_take(text, size);
	return true;
}

static struct span take_while(struct span *text, int (*predicate)(int))
{
	size_t size = 0;

	while (size < text->size && predicate((unsigned char)text->data[size]))
		size++;
	return span_take(text, size);
}

static bool take_decimal(struct span *text, uint32_t max, uint32_t *number)
{
	struct span digits = take_while(text, isdigit);

	*number = span_parse_decimal(digits);
	return digits.size && digits.size <= strlen("4294967295") &&
	       span_parse_decimal(digits) <= max;
}

/* Returns the selector that `text` starts with, or -1. */
static int take_selector(struct span *text, unsigned last_selector)
{
	for (unsigned selector = 0; selector <= last_selector; selector++)
		if (take_prefix(text, (char[]){ AMDIL_SELECTOR_NAMES[selector], '\0' }))
			return selector;
	return -1;
}

/* A short swizzle repeats its last selector. */
static bool take_swizzle(struct span *text, struct amdil_operand *operand)
{
	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++) {
		int selector = take_selector(text, AMDIL_SELECT_ZERO);

		if (selector < 0 && !lane)
			return false;
		operand->selectors[lane] = selector < 0 ? operand->selectors[lane - 1] : selector;
	}
	return true;
}

/* A lane's letter may skip the '_' of earlier lanes: ".y" is "._y__". */
static bool take_write_mask(struct span *text, struct amdil_operand *operand)
{
	unsigned lane = 0;

	memset(operand->selectors, AMDIL_SELECT_NONE, sizeof(operand->selectors));
	for (int selector; (selector = take_selector(text, AMDIL_SELECT_NONE)) >= 0; lane++) {
		if (selector < (int)lane || lane == AMDIL_LANE_COUNT)
			return false;
		if (selector < AMDIL_SELECT_ZERO)
			lane = selector;
		operand->selectors[lane] = selector;
	}
	return lane;
}

static bool take_negation(struct span *text, struct amdil_operand *operand)
{
	if (!take_prefix(text, "_neg("))
		return true;
	for (int lane; (lane = take_selector(text, AMDIL_LANE_COUNT - 1)) >= 0;)
		operand->negated_lanes |= 1 << lane;
	return take_prefix(text, ")");
}

static bool take_register(struct span *text, struct amdil_operand *operand)
{
	struct span name = take_while(text, isalpha);
	uint32_t number = 0;

	if (text->size && isdigit((unsigned char)*text->data) &&
	    !take_decimal(text, UINT16_MAX, &number))
		return false;
	for (unsigned type = 0; type < AMDIL_REGISTER_TYPE_COUNT; type++) {
		struct span rest = name;

		if (amdil_register_names[type] && take_prefix(&rest, amdil_register_names[type]) &&
		    !rest.size) {
			*operand = amdil_make_operand(type, number);
			return true;
		}
	}
	return false;
}

/* "[2]", "[r0.x]" or "[r0.x+2]" */
static bool take_index(struct span *text, struct amdil_operand *operand)
{
	struct amdil_operand index;

	if (!take_prefix(text, "["))
		return false;
	if (text->size && isalpha((unsigned char)*text->data)) {
		if (!take_register(text, &index) || !take_prefix(text, ".") ||
		    !take_swizzle(text, &index) || !amdil_set_index_register(operand, &index))
			return false;
		*text = trim_blanks(*text);
		if (!take_prefix(text, "+"))
			return take_prefix(text, "]");
		*text = trim_blanks(*text);
	}
	return take_decimal(text, UINT32_MAX, &operand->index) && take_prefix(text, "]");
}

static bool parse_operand(struct span text, bool is_destination, struct amdil_operand *operand)
{
	return take_register(&text, operand) &&
	       (operand->type != AMDIL_CONSTANT_BUFFER || take_index(&text, operand)) &&
	       (!take_prefix(&text, ".") ||
		(is_destination ? take_write_mask : take_swizzle)(&text, operand)) &&
	       (is_destination || take_negation(&text, operand)) && !text.size;
}

/* A decimal or hexadecimal integer, or a float with a decimal point. */
static bool parse_word(struct span text, uint32_t *word)
{
	char string[MAX_NUMBER_SIZE + 1] = {}, *end;
	long long integer;

	if (!text.size || text.size > MAX_NUMBER_SIZE)
		return false;
	memcpy(string, text.data, text.size);
	if (strchr(string, '.')) {
		float number = strtof(string, &end);

		memcpy(word, &number, sizeof(*word));
		return !*end && isfinite(number);
	}
	integer = strtoll(string, &end, strpbrk(string, "xX") ? 16 : 10);
	*word = integer;
	return !*end && integer >= INT32_MIN && integer <= UINT32_MAX;
}

/* Takes `suffix`, and sets its bits in `instruction`. */
static bool take_suffix(struct span *text, const struct amdil_suffix *suffix,
			struct amdil_instruction *instruction)
{
	unsigned shift = __builtin_ctz(suffix->mask);
	struct span rest = *text;
	uint32_t number = 0;

	if (!take_prefix(&rest, suffix->text) ||
	    (suffix->has_number &&
	     !(take_prefix(&rest, "(") && take_decimal(&rest, suffix->mask >> shift, &number) &&
	       take_prefix(&rest, ")"))))
		return false;
	instruction->fields[suffix->field_index] |= suffix->value | number << shift;
	*text = rest;
	return true;
}

/* Matches the mnemonic of instruction->id. Each suffix may occur once, in any order. */
static bool parse_mnemonic(struct span text, struct amdil_instruction *instruction)
{
	const struct amdil_opcode *opcode = &amdil_opcodes[instruction->id];
	const struct amdil_suffix *suffix = opcode->suffixes;
	uint32_t parsed_bits[1 + AMDIL_MAX_WORDS] = {};

	if (!take_prefix(&text, opcode->mnemonic))
		return false;
	instruction->control = opcode->control;
	while (suffix && suffix->text) {
		if (!(parsed_bits[suffix->field_index] & suffix->mask) &&
		    take_suffix(&text, suffix, instruction)) {
			parsed_bits[suffix->field_index] |= suffix->mask;
			suffix = opcode->suffixes;
		} else {
			suffix++;
		}
	}
	for (suffix = opcode->suffixes; suffix && suffix->text; suffix++)
		if (suffix->has_number && !(parsed_bits[suffix->field_index] & suffix->mask))
			return false;
	return !text.size;
}

static size_t count_arguments(struct span arguments)
{
	size_t count = arguments.size > 0;

	for (size_t i = 0; i < arguments.size; i++)
		count += arguments.data[i] == ',';
	return count;
}

static bool find_opcode(struct amdil_program *program, struct span mnemonic, size_t argument_count,
			struct amdil_instruction *instruction)
{
	unsigned line = instruction->position;
	bool is_known = false;

	for (enum amdil_opcode_id id = 0; id < AMDIL_OPCODE_COUNT; id++) {
		const struct amdil_opcode *opcode = &amdil_opcodes[id];

		if (*opcode->mnemonic != tolower((unsigned char)*mnemonic.data))
			continue;
		*instruction = (struct amdil_instruction){ id, line };
		if (!parse_mnemonic(mnemonic, instruction))
			continue;
		if (argument_count ==
		    amdil_count_operands(opcode) + amdil_count_listed_words(opcode))
			return true;
		is_known = true;
	}
	if (is_known)
		amdil_fail_at(program, line, ACL_INVALID_SOURCE, "'%.*s' cannot have %zu operands",
			      QUOTE(mnemonic), argument_count);
	else
		amdil_fail_at(program, line, ACL_UNSUPPORTED,
			      "the instruction '%.*s' is not supported%s", QUOTE(mnemonic),
			      amdil_explain_opcode(-1, mnemonic));
	return false;
}

static int is_mnemonic_character(int character)
{
	return !isspace(character);
}

static void parse_instruction(struct amdil_program *program, struct span text, unsigned line)
{
	struct amdil_instruction instruction = { .position = line };
	struct span mnemonic = take_while(&text, is_mnemonic_character);
	size_t argument_count = count_arguments(text);
	const struct amdil_opcode *opcode;
	unsigned operand_count;

	if (!find_opcode(program, mnemonic, argument_count, &instruction))
		return;
	opcode = &amdil_opcodes[instruction.id];
	operand_count = amdil_count_operands(opcode);
	for (unsigned i = 0; i < argument_count; i++) {
		struct span argument = trim_blanks(span_split(&text, ','));

		if (i >= operand_count &&
		    !parse_word(argument, &instruction.words[i - operand_count]))
			amdil_fail_at(program, line, ACL_INVALID_SOURCE,
				      "'%.*s' is not a 32-bit number", QUOTE(argument));
		if (i < operand_count &&
		    !parse_operand(argument, !i && amdil_has_destination(opcode),
				   &instruction.operands[i]))
			amdil_fail_at(program, line, ACL_UNSUPPORTED,
				      "the operand '%.*s' is not supported", QUOTE(argument));
	}
	amdil_append_instruction(program, &instruction);
}

static void parse_line(struct amdil_program *program, struct span text, unsigned line)
{
	size_t size = text.size;
	struct span code = span_split(&text, ';');

	if (trim_blanks(code).size)
		parse_instruction(program, trim_blanks(code), line);
	if (code.size < size)
		amdil_append_instruction(program, &(struct amdil_instruction){ AMDIL_COMMENT, line,
									       .comment = text });
}

acl_error amdil_parse_text(struct span text, struct amdil_program *program)
{
	unsigned line = 0;

	*program = (struct amdil_program){ .position_unit = "line" };
	if (text_is_utf16(text))
		amdil_fail_at(program, 1, ACL_INVALID_SOURCE, "the text is UTF-16, and not UTF-8");
	span_strip(&text, "\xef\xbb\xbf", "");
	/* Callers often store the text with its terminator. */
	text = span_split(&text, '\0');
	while (text.size && !program->err)
		parse_line(program, amdil_take_line(&text), ++line);
	return amdil_finish_program(program, line);
}
