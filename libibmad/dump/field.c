/* Table-driven field printing: a value, a labelled value, or one line for each field. */
#include "dump.h"

/* A label is the name, a colon, and dots up to this column. */
enum { VALUE_COLUMN = 33 };

enum format {
#define FORMAT_ID(format) FORMAT_##format,
	FORMATS(FORMAT_ID)
};

static dump_printer *const printers[] = {
#define FORMAT_PRINTER(format) dump_##format,
	FORMATS(FORMAT_PRINTER)
};

struct row {
	char name[IB_FIELD_NAME_LEN];
	uint8_t length; /* of the name; 0 for an id with no field */
	uint8_t format;
	uint8_t size; /* of the value, in bytes */
};

static const struct row rows[FIELD_COUNT] = {
#define FIELD_ROW(id, bit, width, label, format) \
	[id] = { label, sizeof(label) - 1, FORMAT_##format, ((width) + 7) / 8 },
#include "field/rows.def"
};

#define FIELD_ROW(id, bit, width, label, format)          \
	static_assert(sizeof(label) <= IB_FIELD_NAME_LEN, \
		      "the label of " #id " must fit in IB_FIELD_NAME_LEN bytes");
#include "field/rows.def"

static const char label_padding[VALUE_COLUMN + 1] = ":................................";

static const struct row *get_row(enum MAD_FIELDS id)
{
	return &rows[likely(field_is_public(id)) ? id : IB_NO_FIELD];
}

static char *print_value(char *buf, size_t capacity, const struct row *row, const void *value)
{
	return printers[row->format](buf, capacity, value, row->size);
}

DIGITS_INLINE char *print_labelled_value(char *buf, size_t capacity, const struct row *row,
					 const void *value)
{
	struct text out = text_wrap_buffer(buf, capacity);

	text_append_padded(&out, row->name, sizeof(row->name), row->length);
	text_append_padded(&out, label_padding, VALUE_COLUMN - 1, VALUE_COLUMN - row->length);
	return print_value(out.cursor, out.capacity, row, value);
}

/* Decodes field `id` from `attribute` and prints it with its label. */
DIGITS_INLINE char *print_encoded_field(char *buf, size_t capacity, int id,
					const uint8_t *attribute)
{
	const struct field *field = &field_table[id];
	union {
		uint32_t narrow;
		uint64_t wide;
	} number;
	const void *value = &number;

	if (field_is_narrow(field))
		number.narrow = field_get(attribute, field);
	else if (field->width == 64)
		number.wide = field_get64(attribute, field);
	else
		value = attribute + field->start;
	return print_labelled_value(buf, capacity, &rows[id], value);
}

void dump_lines(char *buf, int bufsz, const void *attribute, const struct id_range *ranges,
		size_t count)
{
	struct text out = text_wrap_buffer(buf, dump_get_capacity(bufsz));

	for (const struct id_range *range = ranges; range < ranges + count; range++) {
		for (int id = range->first; id < range->end && out.capacity > VALUE_COLUMN; id++) {
			if (!rows[id].length)
				continue;
			/* Reserve one byte, so that a truncated line still ends in a newline. */
			text_advance(&out, print_encoded_field(out.cursor, out.capacity - 1, id,
							       attribute) -
						   out.cursor);
			text_append_literal(&out, "\n");
		}
	}
}

void mad_dump_fields(char *buf, int bufsz, void *val, int valsz, int start, int end)
{
	struct id_range range = { start, MIN(end, IB_FIELD_LAST_) };

	dump_lines(buf, bufsz, val, &range, start > IB_NO_FIELD);
}

const char *mad_field_name(enum MAD_FIELDS id)
{
	return get_row(id)->name;
}

static char *clear_buffer_and_return_null(char *buf, int bufsz)
{
	text_wrap_buffer(buf, dump_get_capacity(bufsz));
	return nullptr;
}

char *mad_dump_val(enum MAD_FIELDS id, char *buf, int bufsz, void *val)
{
	const struct row *row = get_row(id);

	if (unlikely(!row->length || bufsz < 1))
		return clear_buffer_and_return_null(buf, bufsz);
	print_value(buf, bufsz, row, val);
	return buf;
}

char *mad_dump_field(enum MAD_FIELDS id, char *buf, int bufsz, void *val)
{
	const struct row *row = get_row(id);

	if (unlikely(!row->length || bufsz < VALUE_COLUMN))
		return clear_buffer_and_return_null(buf, bufsz);
	print_labelled_value(buf, bufsz, row, val);
	return buf;
}

int mad_print_field(enum MAD_FIELDS id, const char *name, void *val)
{
	char value[2048]; /* the longest, a full CapabilityMask, has about 1,000 characters */
	size_t length;

	if (!mad_dump_val(id, value, sizeof(value), val))
		return -1;
	if (!name)
		name = rows[id].name;
	length = strnlen(name, VALUE_COLUMN - 1);
	return printf("%s%.*s%s\n", name, (int)(VALUE_COLUMN - length), label_padding, value);
}
