/* Integer formatting without printf(), which would take most of the disassembler's time. */
#ifndef DISASSEMBLER_NUMBERS_H
#define DISASSEMBLER_NUMBERS_H

#include <stdint.h>

#include "internal/text.h"

/* Appends `value` with at least `min_digits` digits, 1 to 20. The radix is strlen(`alphabet`). */
static inline void append_digits(struct text *text, uint64_t value, const char *alphabet,
				 size_t min_digits)
{
	size_t radix = strlen(alphabet), count = 0;
	char digits[20];

	for (; value || count < min_digits; value /= radix)
		digits[sizeof(digits) - ++count] = alphabet[value % radix];
	text_append_bytes(text, digits + sizeof(digits) - count, count);
}

static inline void append_decimal(struct text *text, uint64_t value)
{
	append_digits(text, value, "0123456789", 1);
}

/* As "%#x", but 0 is "0x0". */
static inline void append_hex(struct text *text, uint64_t value)
{
	text_append(text, "0x");
	append_digits(text, value, "0123456789abcdef", 1);
}

/* As "%0*X". */
static inline void append_padded_hex(struct text *text, uint64_t value, size_t min_digits)
{
	append_digits(text, value, "0123456789ABCDEF", min_digits);
}

#endif
