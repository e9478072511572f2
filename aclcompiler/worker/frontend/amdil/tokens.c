/*
 * AMDIL's binary encoding: little-endian 32-bit tokens. An instruction has no length field, so
 * decoding cannot continue past an unknown opcode.
 */
#include "bif/cal.h"
#include "worker/frontend/amdil/program.h"

constexpr size_t TOKEN_SIZE = sizeof(uint32_t);
constexpr uint32_t COMPUTE_SHADER_2_0 = 0x30200;
constexpr unsigned CONTROL_SHIFT = 16;

/* The first token of an operand. Its low 16 bits are the register's number. */
enum {
	OPERAND_TYPE_SHIFT = 16,
	OPERAND_REGISTER_MASK = 0x3fffff,
	OPERAND_HAS_MODIFIER = 1 << 22,
	OPERAND_IS_RELATIVE = 2 << 23,
	OPERAND_HAS_INDEX = 1 << 26,
};

/* A source's modifier has 4 bits for each lane, and a destination's 2. */
enum { SOURCE_SELECTOR_MASK = 7, SOURCE_NEGATE = 8 };
enum { WRITE_NONE, WRITE_RESULT, WRITE_ZERO, WRITE_MASK };

struct decoder {
	struct amdil_program *program;
	struct span rest;
	unsigned position; /* of the current instruction */
};

static struct span take_bytes(struct decoder *decoder, uint64_t size)
{
	struct span bytes = span_take(&decoder->rest, size);

	if (!bytes.data)
		amdil_fail_at(decoder->program, decoder->position, ACL_INVALID_BINARY,
			      "the instruction is truncated");
	return bytes;
}

static uint32_t take_token(struct decoder *decoder)
{
	return span_read_le(take_bytes(decoder, TOKEN_SIZE), 0, TOKEN_SIZE);
}

static void reject_token(struct decoder *decoder, const char *description, uint32_t token)
{
	amdil_fail_at(decoder->program, decoder->position, ACL_UNSUPPORTED,
		      "%s %#x is not supported", description, token);
}

static void decode_swizzle(struct decoder *decoder, struct amdil_operand *operand)
{
	uint32_t token = take_token(decoder);

	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++) {
		operand->selectors[lane] = token >> 4 * lane & SOURCE_SELECTOR_MASK;
		operand->negated_lanes |= !!(token >> 4 * lane & SOURCE_NEGATE) << lane;
		if (operand->selectors[lane] > AMDIL_SELECT_ZERO || token > UINT16_MAX)
			reject_token(decoder, "the source modifier", token);
	}
}

static void decode_write_mask(struct decoder *decoder, struct amdil_operand *operand)
{
	uint32_t token = take_token(decoder);

	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++) {
		unsigned mode = token >> 2 * lane & WRITE_MASK;

		if (mode != WRITE_RESULT)
			operand->selectors[lane] = mode ? AMDIL_SELECT_ZERO : AMDIL_SELECT_NONE;
		if (mode > WRITE_ZERO || token > UINT8_MAX)
			reject_token(decoder, "the destination modifier", token);
	}
}

/* Decodes the register that `token` names, and its modifier. */
static struct amdil_operand decode_register(struct decoder *decoder, uint32_t token,
					    bool is_destination)
{
	struct amdil_operand operand =
		amdil_make_operand((token & OPERAND_REGISTER_MASK) >> OPERAND_TYPE_SHIFT, token);
	uint32_t known_bits = OPERAND_REGISTER_MASK | OPERAND_HAS_MODIFIER;

	if (operand.type == AMDIL_CONSTANT_BUFFER)
		known_bits |= OPERAND_IS_RELATIVE | OPERAND_HAS_INDEX;
	if (!amdil_register_names[operand.type] || token & ~known_bits)
		reject_token(decoder, "the operand", token);
	if (token & OPERAND_HAS_MODIFIER)
		(is_destination ? decode_write_mask : decode_swizzle)(decoder, &operand);
	return operand;
}

static struct amdil_operand decode_operand(struct decoder *decoder, bool is_destination)
{
	uint32_t token = take_token(decoder);
	struct amdil_operand operand = decode_register(decoder, token, is_destination);

	if (token & OPERAND_IS_RELATIVE) {
		uint32_t index_token = take_token(decoder);
		struct amdil_operand index = decode_register(decoder, index_token, false);

		if (!amdil_set_index_register(&operand, &index))
			reject_token(decoder, "the index register", index_token);
	}
	if (token & OPERAND_HAS_INDEX)
		operand.index = take_token(decoder);
	return operand;
}

/* A comment is a token count, and then terminated text. Each line becomes one instruction. */
static void decode_comment(struct decoder *decoder)
{
	struct amdil_instruction instruction = { AMDIL_COMMENT, decoder->position };
	struct span padded = take_bytes(decoder, (uint64_t)TOKEN_SIZE * take_token(decoder));
	struct span text = span_split(&padded, '\0');

	do {
		instruction.comment = amdil_take_line(&text);
		amdil_append_instruction(decoder->program, &instruction);
	} while (text.size && !decoder->program->err);
}

/* The first token, which names the client API, has been taken. */
static void decode_header(struct decoder *decoder)
{
	uint32_t version = take_token(decoder);

	if (version != COMPUTE_SHADER_2_0)
		amdil_fail_at(decoder->program, decoder->position, ACL_UNSUPPORTED,
			      "the version token is %#x, and only il_cs_2_0 is supported", version);
	amdil_append_instruction(decoder->program,
				 &(struct amdil_instruction){ AMDIL_HEADER, decoder->position });
}

/* Returns AMDIL_OPCODE_COUNT if `token` matches no opcode. */
static enum amdil_opcode_id find_opcode(uint32_t token)
{
	enum amdil_opcode_id id = 0;

	for (; id < AMDIL_OPCODE_COUNT; id++) {
		const struct amdil_opcode *opcode = &amdil_opcodes[id];

		if (opcode->code == (uint16_t)token &&
		    opcode->control == (token >> CONTROL_SHIFT & ~opcode->ignored_control &
					~amdil_get_suffix_mask(opcode, 0)))
			break;
	}
	return id;
}

static void decode_instruction(struct decoder *decoder, uint32_t token)
{
	struct amdil_instruction instruction = { find_opcode(token), decoder->position };
	const struct amdil_opcode *opcode = &amdil_opcodes[instruction.id];

	if (instruction.id == AMDIL_OPCODE_COUNT) {
		amdil_fail_at(decoder->program, decoder->position, ACL_UNSUPPORTED,
			      "opcode %u with the control bits %#x is not supported%s",
			      (uint16_t)token, token >> CONTROL_SHIFT,
			      amdil_explain_opcode((uint16_t)token, (struct span){}));
		return;
	}
	instruction.control = token >> CONTROL_SHIFT & ~opcode->ignored_control;
	for (unsigned i = 0; i < amdil_count_operands(opcode); i++)
		instruction.operands[i] =
			decode_operand(decoder, !i && amdil_has_destination(opcode));
	for (unsigned i = 0; i < opcode->word_count; i++) {
		uint32_t mask = amdil_get_suffix_mask(opcode, 1 + i);

		instruction.words[i] = take_token(decoder);
		if (mask && instruction.words[i] & ~mask)
			reject_token(decoder, "the constant", instruction.words[i]);
	}
	amdil_append_instruction(decoder->program, &instruction);
}

acl_error amdil_decode_tokens(struct span tokens, struct amdil_program *program)
{
	struct decoder decoder = { program, tokens };

	*program = (struct amdil_program){ .position_unit = "token" };
	while (decoder.rest.size && !program->err) {
		uint32_t token;

		decoder.position = (tokens.size - decoder.rest.size) / TOKEN_SIZE;
		token = take_token(&decoder);
		if (find_opcode(token) == AMDIL_COMMENT)
			decode_comment(&decoder);
		else if (program->section == AMDIL_BEFORE_HEADER &&
			 find_opcode(token) != AMDIL_MDEF)
			decode_header(&decoder);
		else
			decode_instruction(&decoder, token);
	}
	return amdil_finish_program(program, tokens.size / TOKEN_SIZE);
}

static void add_token(struct buffer *tokens, uint32_t token)
{
	buffer_add_number(tokens, token, TOKEN_SIZE);
}

static uint32_t encode_modifier(const struct amdil_operand *operand, bool is_destination)
{
	uint32_t token = 0;

	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++) {
		unsigned selector = operand->selectors[lane];

		if (!is_destination)
			token |= (selector | (operand->negated_lanes >> lane & 1) * SOURCE_NEGATE)
				 << 4 * lane;
		else if (selector != AMDIL_SELECT_NONE)
			token |= (selector == lane ? WRITE_RESULT : WRITE_ZERO) << 2 * lane;
	}
	return token;
}

static void encode_operand(struct buffer *tokens, const struct amdil_operand *operand,
			   bool is_destination)
{
	bool has_index = operand->type == AMDIL_CONSTANT_BUFFER;

	add_token(tokens, operand->number | operand->type << OPERAND_TYPE_SHIFT |
				  (amdil_has_modifier(operand) ? OPERAND_HAS_MODIFIER : 0) |
				  (operand->is_relative ? OPERAND_IS_RELATIVE : 0) |
				  (has_index ? OPERAND_HAS_INDEX : 0));
	if (amdil_has_modifier(operand))
		add_token(tokens, encode_modifier(operand, is_destination));
	if (operand->is_relative) {
		struct amdil_operand index = amdil_get_index_register(operand);

		encode_operand(tokens, &index, false);
	}
	if (has_index)
		add_token(tokens, operand->index);
}

static void encode_instruction(struct buffer *tokens, const struct amdil_instruction *instruction)
{
	const struct amdil_opcode *opcode = &amdil_opcodes[instruction->id];

	add_token(tokens, opcode->code | instruction->control << CONTROL_SHIFT);
	for (unsigned i = 0; i < amdil_count_operands(opcode); i++)
		encode_operand(tokens, &instruction->operands[i],
			       !i && amdil_has_destination(opcode));
	for (unsigned i = 0; i < opcode->word_count; i++)
		add_token(tokens, instruction->words[i]);
}

void amdil_encode_tokens(const struct amdil_program *program, struct buffer *tokens)
{
	for (size_t i = 0; i < amdil_count_instructions(program); i++) {
		const struct amdil_instruction *instruction = amdil_get_instruction(program, i);

		if (instruction->id == AMDIL_COMMENT) {
			cal_add_comment_tokens(tokens, instruction->comment);
		} else if (instruction->id == AMDIL_HEADER) {
			add_token(tokens, 0);
			add_token(tokens, COMPUTE_SHADER_2_0);
		} else {
			encode_instruction(tokens, instruction);
		}
	}
}
