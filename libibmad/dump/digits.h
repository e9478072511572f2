/*
 * Integer formatting without printf, which is ten times slower. Eight digits are computed in
 * parallel, one in each byte of a uint64_t, and written with one store if the buffer has the
 * capacity.
 */
#ifndef MAD_DIGITS_H
#define MAD_DIGITS_H

#include <internal/text.h>
#include <internal/util.h>

#include <endian.h>
#include <stdint.h>

#define DIGITS_INLINE __attribute__((always_inline)) static inline
#define REPEAT_BYTE(byte) (0x0101010101010101U * (byte))

/* Two groups of eight decimal characters, the first of each in its lowest byte. */
struct digit_groups {
	uint64_t first, second;
};

DIGITS_INLINE uint64_t digits_split_groups_of_four(uint32_t value)
{
	return value / 10000 | (uint64_t)(value % 10000) << 32;
}

/* Converts two values below 10^8. Each step halves the number of digits per vector lane. */
DIGITS_INLINE struct digit_groups digits_format_decimal(uint32_t first, uint32_t second)
{
	typedef uint64_t uint64x2 __attribute__((vector_size(16)));
	typedef uint16_t uint16x8 __attribute__((vector_size(16)));
	uint16x8 four_digit_groups = (uint16x8)(uint64x2){ digits_split_groups_of_four(first),
							   digits_split_groups_of_four(second) };
	uint16x8 two_digit_groups =
		four_digit_groups / 100 | (uint16x8)((uint64x2)(four_digit_groups % 100) << 16);
	uint64x2 characters =
		(uint64x2)(two_digit_groups / 10 | two_digit_groups % 10 << 8) + REPEAT_BYTE('0');

	return (struct digit_groups){ characters[0], characters[1] };
}

/* The hex digits of a value as characters, the first in the lowest byte. */
DIGITS_INLINE uint64_t digits_format_hex(uint32_t value)
{
	uint64_t nibbles = value, letters;

	nibbles = (nibbles | nibbles << 16) & 0x0000ffff0000ffff;
	nibbles = (nibbles | nibbles << 8) & 0x00ff00ff00ff00ff;
	nibbles = __builtin_bswap64((nibbles | nibbles << 4) & REPEAT_BYTE(0x0f));
	letters = (nibbles + REPEAT_BYTE(6)) >> 4 & REPEAT_BYTE(1);
	return nibbles + REPEAT_BYTE('0') + letters * ('a' - '0' - 10);
}

/* Appends the first `count` of `size` bytes. A constant `size` compiles to a few stores. */
DIGITS_INLINE void text_append_padded(struct text *out, const void *bytes, size_t size,
				      size_t count)
{
	if (likely(out->capacity > size)) {
		char *cursor = out->cursor;

		out->cursor += count;
		out->capacity -= count;
		memcpy(cursor, bytes, size);
		cursor[count] = '\0';
	} else {
		text_append_bytes(out, bytes, count);
	}
}

#define text_append_literal(out, literal) \
	text_append_padded(out, literal, sizeof(literal) - 1, sizeof(literal) - 1)

/*
 * Appends the last `count` of 8 characters. The slow path does not pass their address to a
 * function, since that would add a stack protector check.
 */
DIGITS_INLINE void text_append_last_digits(struct text *out, uint64_t characters,
					   unsigned int count)
{
	uint64_t bytes = characters >> 8 * (8 - count);

	if (likely(out->capacity > sizeof(bytes))) {
		bytes = htole64(bytes);
		text_append_padded(out, &bytes, sizeof(bytes), count);
		return;
	}
	for (; count; count--, bytes >>= 8) {
		if (out->capacity)
			*out->cursor = (char)bytes;
		text_advance(out, 1);
	}
}

/* Derived from the bit length, so that the output length does not depend on the conversion. */
DIGITS_INLINE unsigned int digits_count_decimal(uint64_t value)
{
	static const uint64_t powers[] = { 0,	 1e1,  1e2,  1e3,  1e4,	 1e5,  1e6,
					   1e7,	 1e8,  1e9,  1e10, 1e11, 1e12, 1e13,
					   1e14, 1e15, 1e16, 1e17, 1e18, 1e19 };
	unsigned int min_count =
		(64 - __builtin_clzll(value | 1)) * 1233 >> 12; /* times log10(2) */

	return min_count + (value >= powers[min_count]);
}

DIGITS_INLINE void text_append_decimal(struct text *out, uint64_t value)
{
	const uint64_t group = 100000000;
	unsigned int count = digits_count_decimal(value);
	struct digit_groups digits;

	if (likely(value < group)) {
		text_append_last_digits(out, digits_format_decimal(value, 0).first, count);
		return;
	}
	if (value >= group * group) {
		text_append_last_digits(out, digits_format_decimal(value / group / group, 0).first,
					count - 16);
		value %= group * group;
		count = 16;
	}
	digits = digits_format_decimal(value / group, value % group);
	text_append_last_digits(out, digits.first, count - 8);
	text_append_last_digits(out, digits.second, 8);
}

DIGITS_INLINE void text_append_signed(struct text *out, int32_t value)
{
	if (value < 0)
		text_append_literal(out, "-");
	text_append_decimal(out, value < 0 ? -(int64_t)value : value);
}

/* Appends the last `count` hex digits of `value`. `count` is 1 to 16. */
DIGITS_INLINE void text_append_hex(struct text *out, uint64_t value, unsigned int count)
{
	if (count > 8) {
		text_append_last_digits(out, digits_format_hex(value >> 32), count - 8);
		count = 8;
	}
	text_append_last_digits(out, digits_format_hex(value), count);
}

#endif
