/* Field descriptors (offset, width, mask) and the inline accessors that use them. */
#ifndef MAD_FIELD_H
#define MAD_FIELD_H

#include <infiniband/mad.h>
#include <internal/util.h>

#include <endian.h>

/* The private ids follow the public ones. */
enum {
	FIELD_PUBLIC_END = IB_FIELD_LAST_,
#define MAD_FIELD(id, ...) id,
#define MAD_MARK(id) id,
#include "mirror.def"
	FIELD_COUNT
};

/* For each id, the constants ID_BIT and ID_WIDTH. */
enum {
#define FIELD_ROW(id, bit, width, ...) id##_BIT = (bit), id##_WIDTH = (width),
#include "rows.def"
};

/*
 * An integer field is always read from four bytes, so that no branch depends on the field. A
 * shorter field repeats its first byte, which keeps the access in bounds. For a field wider than 32
 * bits, the integer is its first 32 bits. The descriptor of an id with no field is all zeros.
 */
struct field {
	uint8_t byte_offsets[4]; /* least significant byte first */
	uint32_t mask;		 /* of the value, before shifting */
	uint32_t preserve_mask;	 /* bits of those bytes outside the field */
	uint8_t shift;
	uint8_t start;	/* offset of the first byte */
	uint16_t width; /* in bits */
} __attribute__((aligned(16)));

#define FIELD_LAST_BIT(bit, width) ((bit) + MIN(width, 32) - 1)
#define FIELD_BYTE_OFFSET(n, bit, width) MAX(FIELD_LAST_BIT(bit, width) / 8 - (n), (bit) / 8)
#define FIELD_MASK(width) (UINT32_MAX >> (32 - MIN(width, 32)))
#define FIELD_SHIFT(bit, width) (7 - FIELD_LAST_BIT(bit, width) % 8)
/* clang-format off */
#define FIELD_INIT(bit, width) {                                                \
	{ FIELD_BYTE_OFFSET(0, bit, width), FIELD_BYTE_OFFSET(1, bit, width),   \
	  FIELD_BYTE_OFFSET(2, bit, width), FIELD_BYTE_OFFSET(3, bit, width) }, \
	FIELD_MASK(width), ~(FIELD_MASK(width) << FIELD_SHIFT(bit, width)),     \
	FIELD_SHIFT(bit, width), (bit) / 8, (width) }
/* clang-format on */

/* The descriptor of a constant id, for which the accessors compile to a load or a store. */
#define FIELD(id) (&(const struct field)FIELD_INIT(id##_BIT, id##_WIDTH))

__attribute__((visibility("hidden"))) extern const struct field field_table[FIELD_COUNT];

#define FIELD_INLINE __attribute__((always_inline)) static inline

static inline bool field_is_public(enum MAD_FIELDS id)
{
	return (unsigned int)id < IB_FIELD_LAST_;
}

/* Whether the field is an integer of 1 to 32 bits. */
static inline bool field_is_narrow(const struct field *field)
{
	return field->width - 1U < 32;
}

/*
 * Maps a byte's `offset` for a base offset of 4n + `skew`. rdma-core indexes the bytes of each
 * 32-bit word from the least significant one, and adds the base offset to that index.
 */
FIELD_INLINE size_t field_skew_offset(size_t offset, unsigned int skew)
{
	return ((offset ^ 3) + skew) ^ 3;
}

FIELD_INLINE uint32_t field_get_skewed(const uint8_t *bytes, const struct field *field,
				       unsigned int skew)
{
	uint32_t word = bytes[field_skew_offset(field->byte_offsets[0], skew)] |
			(uint32_t)bytes[field_skew_offset(field->byte_offsets[1], skew)] << 8 |
			(uint32_t)bytes[field_skew_offset(field->byte_offsets[2], skew)] << 16 |
			(uint32_t)bytes[field_skew_offset(field->byte_offsets[3], skew)] << 24;

	return word >> field->shift & field->mask;
}

FIELD_INLINE void field_set_skewed(uint8_t *bytes, const struct field *descriptor, uint32_t value,
				   unsigned int skew)
{
	const struct field field = *descriptor;
	uint8_t *first_byte = &bytes[field_skew_offset(field.byte_offsets[3], skew)];
	uint8_t *last_byte = &bytes[field_skew_offset(field.byte_offsets[0], skew)];
	uint32_t word = (value & field.mask) << field.shift;

	if (first_byte == last_byte) {
		*last_byte = (*last_byte & field.preserve_mask) | word;
		return;
	}
	/* Only the first and the last byte can contain bits of other fields. */
	word |= (*first_byte * 0x01010100U | *last_byte) & field.preserve_mask;
	/* In this order, the last store to a repeated byte has the correct value. */
	*first_byte = word >> 24;
	bytes[field_skew_offset(field.byte_offsets[2], skew)] = word >> 16;
	bytes[field_skew_offset(field.byte_offsets[1], skew)] = word >> 8;
	*last_byte = word;
}

FIELD_INLINE uint32_t field_get(const void *attribute, const struct field *field)
{
	return field_get_skewed(attribute, field, 0);
}

FIELD_INLINE void field_set(void *attribute, const struct field *field, uint32_t value)
{
	field_set_skewed(attribute, field, value, 0);
}

FIELD_INLINE uint64_t field_get64(const void *attribute, const struct field *field)
{
	uint64_t big_endian_value;

	memcpy(&big_endian_value, (const uint8_t *)attribute + field->start,
	       sizeof(big_endian_value));
	return be64toh(big_endian_value);
}

FIELD_INLINE void field_set64(void *attribute, const struct field *field, uint64_t value)
{
	uint64_t big_endian_value = htobe64(value);

	memcpy((uint8_t *)attribute + field->start, &big_endian_value, sizeof(big_endian_value));
}

FIELD_INLINE void field_set_bytes(void *attribute, const struct field *field, const void *bytes)
{
	memcpy((uint8_t *)attribute + field->start, bytes, field->width / 8);
}

/* Unaligned loads of decoded values, which callers often store in a char array. */
static inline uint32_t load_uint32(const void *value)
{
	uint32_t number;

	memcpy(&number, value, sizeof(number));
	return number;
}

static inline uint64_t load_uint64(const void *value)
{
	uint64_t number;

	memcpy(&number, value, sizeof(number));
	return number;
}

#endif
