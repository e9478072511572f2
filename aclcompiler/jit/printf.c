#include "jit/printf.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "internal/text.h"

/* %[flags][width][.precision][vN][length]specifier, as in section 6.12.13 of OpenCL 1.2. */
struct conversion {
	char format[48]; /* the libc format for one lane */
	char specifier;
	size_t lane_count; /* 0 for a scalar */
	size_t lane_size;  /* 0 with no length modifier */
};

static bool is_one_of(char specifier, const char *characters)
{
	return specifier && strchr(characters, specifier);
}

static size_t parse_length_modifier(const char **cursor)
{
	static const struct {
		const char *text;
		size_t size;
	} lengths[] = { { "hh", 1 }, { "hl", 4 }, { "h", 2 }, { "ll", 8 }, { "l", 8 },
			{ "z", 8 },  { "t", 8 },  { "j", 8 }, { "", 0 } };
	size_t i = 0;

	while (strncmp(*cursor, lengths[i].text, strlen(lengths[i].text)) != 0)
		i++;
	*cursor += strlen(lengths[i].text);
	return lengths[i].size;
}

/* Returns the text after the conversion, or null if it is malformed. */
static const char *parse_conversion(const char *start, struct conversion *conversion)
{
	struct text format = text_wrap_buffer(conversion->format, sizeof(conversion->format));
	const char *cursor = start + 1;
	char *end;

	cursor += strspn(cursor, "-+ #0");
	cursor += strspn(cursor, "0123456789");
	if (*cursor == '.')
		cursor += 1 + strspn(cursor + 1, "0123456789");
	text_append_bytes(&format, start, cursor - start);
	conversion->lane_count = 0;
	if (*cursor == 'v') {
		conversion->lane_count = strtoul(cursor + 1, &end, 10);
		if (conversion->lane_count < 2 || conversion->lane_count > 16)
			return nullptr;
		cursor = end;
	}
	conversion->lane_size = parse_length_modifier(&cursor);
	conversion->specifier = *cursor;
	text_append_format(&format, "%s%c", is_one_of(*cursor, "diouxX") ? "ll" : "", *cursor);
	return *cursor && !format.truncated ? cursor + 1 : nullptr;
}

static uint64_t extend_integer(uint64_t bits, size_t size, bool is_signed)
{
	unsigned unused_bit_count = 64 - 8 * size;

	return is_signed ? (uint64_t)((int64_t)(bits << unused_bit_count) >> unused_bit_count)
			 : bits << unused_bit_count >> unused_bit_count;
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static bool format_lane(struct buffer *output, const struct conversion *conversion,
			struct span bytes)
{
	const char *format = conversion->format;
	char specifier = conversion->specifier;
	union {
		uint64_t bits;
		float as_float;
		double as_double;
		const char *pointer;
	} value = {};

	if (!bytes.size || bytes.size > sizeof(value))
		return false;
	memcpy(&value, bytes.data, bytes.size);
	if (is_one_of(specifier, "diouxX")) {
		size_t size = conversion->lane_count ? bytes.size : conversion->lane_size ?: sizeof(int);
		bool is_signed = is_one_of(specifier, "di");

		buffer_addf(
			output, format,
			(long long)extend_integer(extend_integer(value.bits, bytes.size, is_signed),
						  size, is_signed));
	} else if (is_one_of(specifier, "aAeEfFgG") && bytes.size >= sizeof(float)) {
		buffer_addf(output, format,
			    bytes.size == sizeof(float) ? value.as_float : value.as_double);
	} else if (specifier == 'c') {
		buffer_addf(output, format, (int)value.bits);
	} else if (is_one_of(specifier, "sp") && bytes.size == sizeof(void *) &&
		   !conversion->lane_count) {
		buffer_addf(output, format, value.pointer);
	} else {
		return false;
	}
	return true;
}

static bool format_value(struct buffer *output, const struct conversion *conversion,
			 const char **values)
{
	size_t lane_count = conversion->lane_count ?: 1,
	       stored_lane_count = lane_count == 3 ? 4 : lane_count;
	struct span value = { *values + sizeof(uint32_t) };
	uint32_t size;

	memcpy(&size, *values, sizeof(size));
	value.size = size;
	*values = value.data + size;
	if (size % stored_lane_count || (lane_count > 1 && conversion->lane_size &&
					 conversion->lane_size != size / stored_lane_count))
		return false;
	for (size_t i = 0; i < lane_count; i++) {
		if (i)
			buffer_add(output, span_from_string(","));
		if (!format_lane(output, conversion, span_take(&value, size / stored_lane_count)))
			return false;
	}
	return true;
}

static bool format_text(struct buffer *output, const char *format, const char *values)
{
	for (;;) {
		const char *percent = strchrnul(format, '%');
		struct conversion conversion;

		buffer_add(output, (struct span){ format, percent - format });
		if (!*percent)
			return !output->failed;
		format = parse_conversion(percent, &conversion);
		if (format == percent + 2 && conversion.specifier == '%')
			buffer_add(output, span_from_string("%"));
		else if (!format || !format_value(output, &conversion, &values))
			return false;
	}
}

int jit_printf(const char *format, const char *values)
{
	/* The host's locale may have a decimal comma, which also separates lanes. */
	locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr), host_locale = uselocale(c_locale);
	struct buffer output = {};
	bool has_succeeded =
		format_text(&output, format, values) &&
		fwrite(buffer_get_span(&output).data, 1, output.size, stdout) == output.size;

	buffer_free(&output);
	uselocale(host_locale);
	if (c_locale)
		freelocale(c_locale);
	return has_succeeded ? 0 : -1;
}
