#include "disassembler/immediates.h"

#include "disassembler/encodings.h"
#include "disassembler/numbers.h"
#include "internal/util.h"

/* A counter at its maximum does not wait, and is omitted unless all three are. */
void gcn_append_waitcnt(struct text *text, uint32_t value)
{
	static const struct {
		const char *prefix;
		unsigned offset, max;
	} counters[] = { { "vmcnt(", 0, 15 }, { "expcnt(", 4, 7 }, { "lgkmcnt(", 8, 15 } };
	constexpr uint32_t no_wait = 0xf7f;
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		unsigned count = value >> counters[i].offset & counters[i].max;

		if (count == counters[i].max && (value & no_wait) != no_wait)
			continue;
		text_append(text, separator);
		text_append(text, counters[i].prefix);
		append_decimal(text, count);
		text_append(text, ")");
		separator = " ";
	}
}

void gcn_append_hwreg(struct text *text, uint32_t value)
{
	static const char *const names[] = { nullptr, "MODE",	   "STATUS",	"TRAPSTS",
					     "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS" };
	unsigned id = gcn_extract_bits(value, 0, 6), offset = gcn_extract_bits(value, 6, 5);
	unsigned width = gcn_extract_bits(value, 11, 5) + 1;

	if (id < ARRAY_SIZE(names) && names[id])
		text_append_format(text, "hwreg(HW_REG_%s", names[id]);
	else
		text_append_format(text, "hwreg(%u", id);
	if (offset || width != 32)
		text_append_format(text, ", %u, %u", offset, width);
	text_append(text, ")");
}

/* Compute kernels send only MSG_INTERRUPT. The assembler accepts a number for the others. */
void gcn_append_message(struct text *text, uint32_t value)
{
	if (value == 1)
		text_append(text, "sendmsg(MSG_INTERRUPT)");
	else
		append_hex(text, value);
}

void gcn_append_buffer_format(struct text *text, uint32_t value)
{
	static const char *const data_formats[16] = {
		"INVALID",     "8",	   "16",	  "8_8",	 "32",	    "16_16",
		"10_11_11",    "11_11_10", "10_10_10_2",  "2_10_10_10",	 "8_8_8_8", "32_32",
		"16_16_16_16", "32_32_32", "32_32_32_32", "RESERVED_15",
	};
	static const char *const number_formats[8] = {
		"UNORM", "SNORM", "USCALED", "SSCALED", "UINT", "SINT", "SNORM_OGL", "FLOAT",
	};

	text_append(text, "[BUF_DATA_FORMAT_");
	text_append(text, data_formats[gcn_extract_bits(value, 0, 4)]);
	text_append(text, ",BUF_NUM_FORMAT_");
	text_append(text, number_formats[gcn_extract_bits(value, 4, 3)]);
	text_append(text, "]");
}

bool gcn_append_export_target(struct text *text, uint32_t value)
{
	static const struct {
		const char *name;
		unsigned first, count;
	} targets[] = {
		{ "mrt", 0, 8 },  { "mrtz", 8, 1 },    { "null", 9, 1 },
		{ "pos", 12, 4 }, { "param", 32, 32 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (value - targets[i].first >= targets[i].count)
			continue;
		text_append(text, targets[i].name);
		if (targets[i].count > 1)
			append_decimal(text, value - targets[i].first);
		return true;
	}
	return false;
}
