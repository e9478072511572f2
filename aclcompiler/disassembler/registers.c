#include "disassembler/registers.h"

#include "disassembler/numbers.h"
#include "internal/util.h"

constexpr unsigned VGPR_COUNT = 256;

static const struct {
	const char *text;
	uint32_t bits;
} inline_floats[] = {
	{ "0.5", 0x3f000000 },	{ "-0.5", 0xbf000000 }, { "1.0", 0x3f800000 },
	{ "-1.0", 0xbf800000 }, { "2.0", 0x40000000 },	{ "-2.0", 0xc0000000 },
	{ "4.0", 0x40800000 },	{ "-4.0", 0xc0800000 },
};

static bool append_range(struct text *text, const char *prefix, unsigned first, unsigned count,
			 unsigned file_size)
{
	text_append(text, prefix);
	if (count == 1) {
		append_decimal(text, first);
	} else {
		text_append(text, "[");
		append_decimal(text, first);
		text_append(text, ":");
		append_decimal(text, first + count - 1);
		text_append(text, "]");
	}
	return first + count <= file_size;
}

/* Appends a named 64-bit register, or one of its halves. */
static bool append_named_pair(struct text *text, unsigned generation, unsigned code, unsigned count)
{
	static const char *const names[SOURCE_ZERO / 2] = {
		[SOURCE_FLAT_SCRATCH / 2] = "flat_scratch",
		[SOURCE_VCC / 2] = "vcc",
		[SOURCE_TBA / 2] = "tba",
		[SOURCE_TMA / 2] = "tma",
		[SOURCE_EXEC / 2] = "exec",
	};

	if (!names[code / 2] || (code < SOURCE_VCC && generation == 6))
		return false;
	text_append(text, names[code / 2]);
	if (count == 1)
		text_append(text, code % 2 ? "_hi" : "_lo");
	return code % 2 + count <= 2;
}

static bool has_inline_encoding(uint32_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(inline_floats); i++)
		if (value == inline_floats[i].bits)
			return true;
	return (int32_t)value >= -16 && (int32_t)value <= 64;
}

/* lit() keeps the assembler from replacing the literal with an inline constant. */
static void append_literal(struct text *text, uint32_t value)
{
	bool needs_wrapper = has_inline_encoding(value);

	text_append(text, needs_wrapper ? "lit(" : "");
	append_hex(text, value);
	text_append(text, needs_wrapper ? ")" : "");
}

static bool append_constant(struct text *text, unsigned code)
{
	if (code < SOURCE_MINUS_ONE) {
		append_decimal(text, code - SOURCE_ZERO);
	} else if (code <= SOURCE_MINUS_SIXTEEN) {
		text_append(text, "-");
		append_decimal(text, code - SOURCE_MINUS_ONE + 1);
	} else if (code - SOURCE_FIRST_FLOAT < ARRAY_SIZE(inline_floats)) {
		text_append(text, inline_floats[code - SOURCE_FIRST_FLOAT].text);
	} else {
		return false;
	}
	return true;
}

bool gcn_append_source(struct text *text, const struct gcn_instruction *instruction, unsigned code,
		       unsigned register_count)
{
	static const char *const status_names[] = { "src_vccz", "src_execz", "src_scc",
						    "src_lds_direct" };

	if (code >= SOURCE_VGPR0)
		return append_range(text, "v", code - SOURCE_VGPR0, register_count, VGPR_COUNT);
	if (code < SOURCE_FLAT_SCRATCH)
		return append_range(text, "s", code, register_count, SOURCE_FLAT_SCRATCH);
	if (gcn_is_constant(code))
		return append_constant(text, code);
	if (code == GCN_SOURCE_LITERAL) {
		append_literal(text, instruction->bits >> 32);
		return instruction->encoding->size == GCN_WORD_SIZE;
	}
	if (code >= SOURCE_VCCZ) {
		text_append(text, status_names[code - SOURCE_VCCZ]);
		return true;
	}
	if (code == SOURCE_M0) {
		text_append(text, "m0");
		return register_count == 1;
	}
	if (code >= SOURCE_TTMP0 && code < SOURCE_M0)
		return append_range(text, "ttmp", code - SOURCE_TTMP0, register_count,
				    SOURCE_M0 - SOURCE_TTMP0);
	return append_named_pair(text, instruction->generation, code, register_count);
}
