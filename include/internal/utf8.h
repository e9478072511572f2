/* Decodes untrusted text as UTF-8. */
#ifndef INTERNAL_UTF8_H
#define INTERNAL_UTF8_H

#include <stdint.h>

struct utf8_character {
	bool is_valid; /* by RFC 3629 */
	int length;    /* in bytes; 1 if it is invalid */
	uint32_t code_point;
};

/* Decodes the first character of the NUL-terminated `text`. */
static inline struct utf8_character utf8_decode(const char *text)
{
	static const uint32_t min_code_point[] = { [2] = 0x80, 0x800, 0x10000 };
	const struct utf8_character invalid = { false, 1, 0xfffd };
	const unsigned char *bytes = (const unsigned char *)text;
	int length = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
	uint32_t code_point = *bytes & (0xff >> length);

	if (*bytes < 0xc0)
		return *bytes < 0x80 ? (struct utf8_character){ true, 1, *bytes } : invalid;
	for (int i = 1; i < length; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): the NUL fails this test */
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		code_point = code_point << 6 | (bytes[i] & 0x3f);
	}
	if (code_point < min_code_point[length] || code_point > 0x10ffff ||
	    code_point >> 11 == 0xd800 >> 11)
		return invalid;
	return (struct utf8_character){ true, length, code_point };
}

/* False for invalid bytes, C0 and C1 controls, line separators and bidirectional overrides. */
static inline bool utf8_is_printable(struct utf8_character character)
{
	uint32_t code_point = character.code_point;

	return character.is_valid && code_point >= ' ' &&
	       (code_point < 0x7f || code_point > 0x9f) &&
	       (code_point < 0x2028 || code_point > 0x202e) &&
	       (code_point < 0x2066 || code_point > 0x2069);
}

#endif
