/* Dump functions for byte strings and tables. */
#include "dump.h"

DIGITS_INLINE void append_hex_bytes(struct text *out, const uint8_t *bytes, int size)
{
	for (; size >= 4 && !out->truncated; bytes += 4, size -= 4)
		text_append_hex(out, be32toh(load_uint32(bytes)), 8);
	for (; size > 0 && !out->truncated; bytes++, size--)
		text_append_hex(out, *bytes, 2);
}

/* The quotes and the NUL count towards `size`, so a string that fills its field is truncated. */
DIGITS_INLINE void append_quoted_string(struct text *out, const char *string, int size)
{
	size_t max_length, length;

	if (size < 2)
		return;
	max_length = size - 2;
	length = strnlen(string, max_length);
	text_append_literal(out, "'");
	text_append_bytes(out, string, length);
	if (length < max_length)
		text_append_literal(out, "'");
}

DEFINE_PRINTER(array, append_hex_bytes(out, value, size))
DEFINE_PRINTER(string, append_quoted_string(out, value, size))

void mad_dump_nodedesc(char *buf, int bufsz, void *val, int valsz)
{
	struct text out = text_wrap_buffer(buf, dump_get_capacity(bufsz));

	text_append_bytes(&out, val, strnlen(val, MAX(valsz, 0)));
}

/* Prints 16 virtual lane numbers of 4 bits, one for each service level. */
void mad_dump_sltovl(char *buf, int bufsz, void *val, int valsz)
{
	uint64_t lanes = field_get64(val, FIELD(IB_SLTOVL_MAPPING_TABLE_F));
	struct text out = text_wrap_buffer(buf, dump_get_capacity(bufsz));

	text_append_literal(&out, "|");
	for (int shift = 60; shift >= 0; shift -= 4) {
		unsigned int lane = lanes >> shift & 0xf;
		const char cell[] = { lane < 10 ? ' ' : '1', '0' + lane % 10, '|' };

		text_append_padded(&out, cell, sizeof(cell), sizeof(cell));
	}
	text_append_literal(&out, "\n");
}

/* Appends every second byte as upper-case hex, left-aligned in two columns. */
DIGITS_INLINE void append_arbitration_row(struct text *out, const uint8_t *bytes, int count,
					  uint8_t mask)
{
	static const char hex[] = "0123456789ABCDEF";

	for (int i = 0; i < count && !out->truncated; i++) {
		unsigned int value = bytes[2 * i] & mask;
		const char cell[] = { '0', 'x', hex[value < 16 ? value : value / 16],
				      value < 16 ? ' ' : hex[value % 16], '|' };

		text_append_padded(out, cell, sizeof(cell), sizeof(cell));
	}
}

void mad_dump_vlarbitration(char *buf, int bufsz, void *val, int valsz)
{
	struct text out = text_wrap_buffer(buf, dump_get_capacity(bufsz));
	const uint8_t *entries = val;

	text_append_literal(&out, "\nVL    : |");
	append_arbitration_row(&out, entries, valsz / 2, 0x0f);
	text_append_literal(&out, "\nWEIGHT: |");
	append_arbitration_row(&out, entries + 1, valsz / 2, 0xff);
	text_append_literal(&out, "\n");
}

/* Appends up to 16 bytes in hex, with a space after each pair except the last of a full line. */
DIGITS_INLINE void append_hex_line(struct text *out, const uint8_t *bytes, int count)
{
	int offset = 0;

	for (; offset + 4 <= count; offset += 4) {
		uint64_t digits = digits_format_hex(be32toh(load_uint32(bytes + offset)));
		uint64_t first = htole64((digits & UINT32_MAX) | (uint64_t)' ' << 32);
		uint64_t second = htole64(digits >> 32 | (uint64_t)' ' << 32);

		text_append_padded(out, &first, sizeof(first), 5);
		text_append_padded(out, &second, sizeof(second), offset + 4 < 16 ? 5 : 4);
	}
	for (; offset < count; offset++) {
		text_append_hex(out, bytes[offset], 2);
		if (offset % 2)
			text_append_literal(out, " ");
	}
	text_append_literal(out, "\n");
}

void xdump(FILE *file, const char *msg, void *p, int size)
{
	const uint8_t *bytes = p;

	if (msg)
		fputs(msg, file);
	while (size > 0) {
		char lines[1024];
		struct text out = text_wrap_buffer(lines, sizeof(lines));

		for (; size > 0 && out.capacity > 64; bytes += 16, size -= 16)
			append_hex_line(&out, bytes, MIN(size, 16));
		fwrite(lines, 1, out.cursor - lines, file);
	}
}
