#include "disassembler/format.h"

#include "disassembler/immediates.h"
#include "disassembler/numbers.h"
#include "disassembler/registers.h"
#include "internal/util.h"

/* Bits that change how another field is printed. */
enum {
	VOP3_FIRST_SOURCE = 32,
	VOP3_ABS = 8,
	VOP3_NEG = 61,
	SMRD_IMM = 8,
	BUFFER_OFFEN = 12,
	BUFFER_IDXEN = 13,
	BUFFER_ADDR64 = 15,
	BUFFER_TFE = 55,
	MUBUF_LDS = 16,
	MIMG_DMASK = 8,
	MIMG_TFE = 16,
	FLAT_GLC = 16,
	EXP_COMPR = 10,
};

struct formatter {
	struct text *text;
	const struct gcn_instruction *instruction;
	uint64_t bits; /* the instruction's, less VOP3b's SDST once that is printed */
};

static bool test_bit(const struct formatter *formatter, unsigned bit)
{
	return formatter->bits >> bit & 1;
}

static uint32_t get_field(const struct formatter *formatter, const struct gcn_field *field)
{
	return gcn_extract_bits(formatter->bits, field->offset, field->width);
}

static bool append_source(const struct formatter *formatter, unsigned code, unsigned count)
{
	return gcn_append_source(formatter->text, formatter->instruction, code, count);
}

static bool append_vgprs(const struct formatter *formatter, unsigned first, unsigned count)
{
	return append_source(formatter, SOURCE_VGPR0 + first, count);
}

static bool append_vop3_source(const struct formatter *formatter, struct gcn_operand operand)
{
	unsigned index = (operand.field->offset - VOP3_FIRST_SOURCE) / operand.field->width;
	unsigned code = get_field(formatter, operand.field);
	bool has_abs = test_bit(formatter, VOP3_ABS + index);
	bool has_neg = test_bit(formatter, VOP3_NEG + index);
	/* "-1.0" would be another constant, without the modifier. */
	bool needs_call = has_neg && !has_abs && gcn_is_constant(code), is_valid;

	if (has_neg)
		text_append(formatter->text, needs_call ? "neg(" : "-");
	if (has_abs)
		text_append(formatter->text, "|");
	is_valid = append_source(formatter, code, operand.register_count);
	if (has_abs || needs_call)
		text_append(formatter->text, has_abs ? "|" : ")");
	return is_valid;
}

static bool append_smrd_offset(const struct formatter *formatter, uint32_t value)
{
	if (formatter->instruction->size > GCN_WORD_SIZE)
		append_hex(formatter->text, formatter->bits >> 32);
	else if (test_bit(formatter, SMRD_IMM))
		append_hex(formatter->text, (uint8_t)value);
	else
		return value < SOURCE_ZERO && append_source(formatter, value, 1);
	return true;
}

static bool append_optional_vgprs(const struct formatter *formatter, unsigned first, unsigned count)
{
	if (count)
		return append_vgprs(formatter, first, count);
	text_append(formatter->text, "off");
	return true;
}

static unsigned count_buffer_index_registers(const struct formatter *formatter)
{
	if (test_bit(formatter, BUFFER_ADDR64))
		return 2;
	return test_bit(formatter, BUFFER_OFFEN) + test_bit(formatter, BUFFER_IDXEN);
}

static unsigned count_image_channels(const struct formatter *formatter)
{
	return MAX(__builtin_popcount(gcn_extract_bits(formatter->bits, MIMG_DMASK, 4)), 1);
}

/* Bits 0 to 3 enable the channels. A compressed source has two, which are enabled together. */
static bool append_export(const struct formatter *formatter, uint32_t target)
{
	bool is_valid = gcn_append_export_target(formatter->text, target);
	bool is_compressed = test_bit(formatter, EXP_COMPR);

	for (unsigned channel = 0; channel < 4; channel++) {
		unsigned source = is_compressed ? channel / 2 : channel;

		if (is_compressed &&
		    test_bit(formatter, channel) != test_bit(formatter, channel ^ 1))
			return false;
		text_append(formatter->text, channel ? ", " : " ");
		append_optional_vgprs(formatter,
				      gcn_extract_bits(formatter->bits, 32 + 8 * source, 8),
				      test_bit(formatter, channel));
	}
	return is_valid;
}

static bool append_immediate(const struct formatter *formatter, const struct gcn_field *field)
{
	static const char *const output_modifiers[] = { "", "mul:2", "mul:4", "div:2" };
	static const char *const interp_parameters[] = { "p10", "p20", "p0" };
	uint32_t value = get_field(formatter, field);
	struct text *text = formatter->text;

	switch (field->kind) {
	case FIELD_BRANCH:
		text_append_format(text, "%d", (int16_t)value);
		return true;
	case FIELD_DECIMAL:
		append_decimal(text, value);
		return true;
	case FIELD_HEX:
	case FIELD_LITERAL:
		append_hex(text, value);
		return true;
	case FIELD_WAITCNT:
		gcn_append_waitcnt(text, value);
		return true;
	case FIELD_HWREG:
		gcn_append_hwreg(text, value);
		return true;
	case FIELD_MESSAGE:
		gcn_append_message(text, value);
		return true;
	case FIELD_BUFFER_FORMAT:
		gcn_append_buffer_format(text, value);
		return true;
	case FIELD_OMOD:
		text_append(text, output_modifiers[value]);
		return true;
	case FIELD_ATTRIBUTE:
		text_append_format(text, "attr%u.%c", value / 4, "xyzw"[value % 4]);
		return true;
	case FIELD_INTERP_PARAMETER:
		if (value >= ARRAY_SIZE(interp_parameters))
			return false;
		text_append(text, interp_parameters[value]);
		return true;
	default:
		return field->kind == FIELD_FLAG;
	}
}

static bool append_operand(struct formatter *formatter, struct gcn_operand operand)
{
	const struct gcn_field *field = operand.field;
	unsigned value = get_field(formatter, field), count = operand.register_count;

	switch (field->kind) {
	case FIELD_SOURCE:
		return append_source(formatter, value, count);
	case FIELD_VOP3_SOURCE:
		return append_vop3_source(formatter, operand);
	case FIELD_VOP3B_SDST:
		formatter->bits ^= (uint64_t)value << field->offset;
		return append_source(formatter, value, count);
	case FIELD_VGPR:
	case FIELD_FLAT_RETURN:
		return append_vgprs(formatter, value, count);
	case FIELD_SGPR_DIV2:
		return append_source(formatter, 2 * value, count);
	case FIELD_SGPR_DIV4:
		return append_source(formatter, 4 * value, count);
	case FIELD_VCC:
		return append_source(formatter, SOURCE_VCC, count);
	case FIELD_SMRD_OFFSET:
		return append_smrd_offset(formatter, value);
	case FIELD_BUFFER_DATA:
	case FIELD_MUBUF_DATA:
		return append_vgprs(formatter, value, count + test_bit(formatter, BUFFER_TFE));
	case FIELD_BUFFER_INDEX:
		return append_optional_vgprs(formatter, value,
					     count_buffer_index_registers(formatter));
	case FIELD_IMAGE_DATA:
		return append_vgprs(formatter, value,
				    count_image_channels(formatter) +
					    test_bit(formatter, MIMG_TFE));
	case FIELD_GATHER_DATA:
		return append_vgprs(formatter, value, 4 + test_bit(formatter, MIMG_TFE));
	case FIELD_EXPORT:
		return append_export(formatter, value);
	default:
		return append_immediate(formatter, field);
	}
}

static bool is_operand_omitted(const struct formatter *formatter, const struct gcn_field *field)
{
	return (field->kind == FIELD_FLAT_RETURN && !test_bit(formatter, FLAT_GLC)) ||
	       (field->kind == FIELD_MUBUF_DATA && test_bit(formatter, MUBUF_LDS));
}

/* The assembler's default for a buffer format is not zero, so the format is always printed. */
static void append_modifier(const struct formatter *formatter, const struct gcn_field *field)
{
	if (!get_field(formatter, field) && field->kind != FIELD_BUFFER_FORMAT)
		return;
	text_append(formatter->text, " ");
	text_append(formatter->text, field->keyword);
	append_immediate(formatter, field);
}

bool gcn_format_instruction(struct text *text, const struct gcn_instruction *instruction)
{
	struct formatter formatter = { text, instruction, instruction->bits };
	const struct gcn_encoding *encoding = instruction->encoding;
	const char *separator = " ";

	if (!instruction->opcode)
		return false;
	text_append(text, instruction->opcode->mnemonic);
	if (encoding->suffix &&
	    !(instruction->opcode->flags & GCN_NO_SUFFIX && encoding->size == GCN_WORD_SIZE))
		text_append(text, encoding->suffix);
	for (size_t i = 0; i < instruction->operand_count; i++) {
		const struct gcn_field *field = instruction->operands[i].field;

		if (field->keyword) {
			append_modifier(&formatter, field);
		} else if (!is_operand_omitted(&formatter, field)) {
			text_append(text, separator);
			separator = ", ";
			if (!append_operand(&formatter, instruction->operands[i]))
				return false;
		}
	}
	for (const struct gcn_field *field = encoding->modifiers; field && field->kind; field++)
		append_modifier(&formatter, field);
	return true;
}
