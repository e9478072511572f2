/* The exported accessors, for ids that are known only at run time. */
#include "field.h"

const struct field field_table[FIELD_COUNT] = {
#define FIELD_ROW(id, bit, width, ...) [id] = FIELD_INIT(bit, width),
#include "rows.def"
};

#define FIELD_ROW(id, bit, width, ...)                                                    \
	static_assert((bit) + (width) <= 8 * IB_MAD_SIZE &&                               \
			      ((width) > 32 ? ((bit) | (width)) % 8 == 0 && (width) >= 64 \
					    : (bit) % 32 + (width) <= 32),                \
		      #id " must fit in one 32-bit word, or be byte-aligned with width >= 64");
#include "rows.def"

static const struct field *get_field_descriptor(enum MAD_FIELDS id)
{
	return &field_table[likely(field_is_public(id)) ? id : IB_NO_FIELD];
}

/* The 32-bit accessors use the first 32 bits of a wider field, if it is 4-byte aligned. */
static bool has_integer_value(const struct field *field)
{
	return field_is_narrow(field) || (field->width && field->start % 4 == 0);
}

__attribute__((noinline)) static uint64_t get_field_slow_path(const uint8_t *buf, int base,
							      enum MAD_FIELDS id)
{
	const struct field *field = get_field_descriptor(id);

	return has_integer_value(field) ? field_get_skewed(buf + (base & ~3), field, base & 3) : 0;
}

__attribute__((noinline)) static void set_field_slow_path(uint8_t *buf, int base,
							  enum MAD_FIELDS id, uint32_t value)
{
	const struct field *field = get_field_descriptor(id);
	uint8_t *attribute = buf + (base & ~3);

	if (!has_integer_value(field))
		return;
	field_set_skewed(attribute, field, value, base & 3);
	for (size_t i = sizeof(value); i < field->width / 8U; i++)
		attribute[field_skew_offset(field->start + i, base & 3)] = 0;
}

static bool is_fast_path(int base, enum MAD_FIELDS id)
{
	return field_is_public(id) && !(base & 3) && field_is_narrow(&field_table[id]);
}

/* Returns the offset past the first 8 bytes of a field of 64 bits or more, and 0 otherwise. */
static size_t get_uint64_end_offset(enum MAD_FIELDS id)
{
	static const uint8_t end_offsets[FIELD_COUNT] = {
#define FIELD_ROW(id, bit, width, ...) [id] = (width) >= 64 ? (bit) / 8 + 8 : 0,
#include "rows.def"
	};

	return likely(field_is_public(id)) ? end_offsets[id] : 0;
}

uint32_t mad_get_field(void *buf, int base_offs, enum MAD_FIELDS id)
{
	if (likely(is_fast_path(base_offs, id)))
		return field_get((uint8_t *)buf + base_offs, &field_table[id]);
	return get_field_slow_path(buf, base_offs, id);
}

void mad_set_field(void *buf, int base_offs, enum MAD_FIELDS id, uint32_t val)
{
	if (likely(is_fast_path(base_offs, id)))
		field_set((uint8_t *)buf + base_offs, &field_table[id], val);
	else
		set_field_slow_path(buf, base_offs, id, val);
}

uint64_t mad_get_field64(void *buf, int base_offs, enum MAD_FIELDS id)
{
	size_t end = get_uint64_end_offset(id);

	if (likely(end))
		return be64toh(load_uint64((uint8_t *)buf + base_offs + end - sizeof(uint64_t)));
	return get_field_slow_path(buf, base_offs, id);
}

void mad_set_field64(void *buf, int base_offs, enum MAD_FIELDS id, uint64_t val)
{
	size_t end = get_uint64_end_offset(id);

	if (likely(end))
		memcpy((uint8_t *)buf + base_offs + end - sizeof(val), &(uint64_t){ htobe64(val) },
		       sizeof(val));
	else
		set_field_slow_path(buf, base_offs, id, (uint32_t)val);
}

void mad_get_array(void *buf, int base_offs, enum MAD_FIELDS id, void *val)
{
	const struct field *field = get_field_descriptor(id);

	memmove(val, (uint8_t *)buf + base_offs + field->start, field->width / 8);
}

void mad_set_array(void *buf, int base_offs, enum MAD_FIELDS id, void *val)
{
	const struct field *field = get_field_descriptor(id);

	/* Skip a field that is not byte-aligned: it shares its first byte with another field. */
	if (likely((field->shift + field->width) % 8 == 0))
		memmove((uint8_t *)buf + base_offs + field->start, val, field->width / 8);
}

void mad_decode_field(uint8_t *buf, enum MAD_FIELDS id, void *val)
{
	const struct field *field = get_field_descriptor(id);

	if (likely(field_is_narrow(field)))
		memcpy(val, &(uint32_t){ field_get(buf, field) }, sizeof(uint32_t));
	else if (field->width == 64)
		memcpy(val, &(uint64_t){ field_get64(buf, field) }, sizeof(uint64_t));
	else if (field->width)
		mad_get_array(buf, 0, id, val);
	else if (id == IB_NO_FIELD) /* denotes an int in host byte order */
		memmove(val, buf, sizeof(int));
	else
		memset(val, 0, sizeof(uint32_t));
}

void mad_encode_field(uint8_t *buf, enum MAD_FIELDS id, void *val)
{
	const struct field *field = get_field_descriptor(id);

	if (likely(field_is_narrow(field)))
		field_set(buf, field, load_uint32(val));
	else if (field->width == 64)
		field_set64(buf, field, load_uint64(val));
	else if (id == IB_NO_FIELD)
		memmove(buf, val, sizeof(int));
	else
		mad_set_array(buf, 0, id, val);
}
