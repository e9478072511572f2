#include "numbers.h"

#include <errno.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal/util.h"

const struct number_type *number_get_type(aclArgDataType data)
{
	static const struct number_type byte = { "byte", 1, NUMBER_UNSIGNED };
	static const struct number_type types[] = {
		[DATATYPE_i8] = { "char", 1, NUMBER_SIGNED },
		[DATATYPE_i16] = { "short", 2, NUMBER_SIGNED },
		[DATATYPE_i32] = { "int", 4, NUMBER_SIGNED },
		[DATATYPE_i64] = { "long", 8, NUMBER_SIGNED },
		[DATATYPE_u8] = { "uchar", 1, NUMBER_UNSIGNED },
		[DATATYPE_u16] = { "ushort", 2, NUMBER_UNSIGNED },
		[DATATYPE_u32] = { "uint", 4, NUMBER_UNSIGNED },
		[DATATYPE_u64] = { "ulong", 8, NUMBER_UNSIGNED },
		[DATATYPE_f16] = { "half, given as its bits", 2, NUMBER_UNSIGNED },
		[DATATYPE_f32] = { "float", 4, NUMBER_REAL },
		[DATATYPE_f64] = { "double", 8, NUMBER_REAL },
	};

	return data < ARRAY_SIZE(types) && types[data].name ? &types[data] : &byte;
}

static void store_real(const struct number_type *type, double value, void *number)
{
	float float_value = (float)value;

	memcpy(number, type->size == sizeof(float_value) ? (void *)&float_value : &value,
	       type->size);
}

static double parse_real(const struct number_type *type, const char *text, char **end)
{
	return type->size == sizeof(float) ? strtof(text, end) : strtod(text, end);
}

bool number_parse(const struct number_type *type, const char *text, void *number)
{
	/* A leading zero does not mean octal, since padded columns are common in data. */
	int base = strcasestr(text, "0x") ? 16 : 10, unused_bits = 64 - 8 * type->size;
	uint64_t bits;
	char *end;
	bool is_in_range;

	errno = 0;
	if (type->kind == NUMBER_REAL) {
		double value = parse_real(type, text, &end);

		store_real(type, value, number);
		return end != text && !*end && !(errno && isinf(value));
	}
	if (type->kind == NUMBER_SIGNED) {
		bits = strtoll(text, &end, base);
		is_in_range = (int64_t)(bits << unused_bits) >> unused_bits == (int64_t)bits;
	} else {
		bits = strtoull(text, &end, base);
		is_in_range = !strchr(text, '-') && bits << unused_bits >> unused_bits == bits;
	}
	memcpy(number, &bits, type->size);
	return end != text && !*end && !errno && is_in_range;
}

void number_set(const struct number_type *type, size_t value, void *number)
{
	if (type->kind == NUMBER_REAL)
		store_real(type, (double)value, number);
	else
		memcpy(number, &value, type->size);
}

static void print_real(const struct number_type *type, double value, FILE *out)
{
	int digits = type->size == sizeof(float) ? FLT_DIG : DBL_DIG;
	char text[32];

	do
		snprintf(text, sizeof(text), "%.*g", digits++, value);
	while (!isnan(value) && parse_real(type, text, nullptr) != value);
	fputs(text, out);
}

void number_print(const struct number_type *type, const void *number, FILE *out)
{
	int unused_bits = 64 - 8 * type->size;
	union {
		uint64_t bits;
		float float_value;
		double double_value;
	} value = {};

	memcpy(&value, number, type->size);
	if (type->kind == NUMBER_REAL)
		print_real(type,
			   type->size == sizeof(float) ? value.float_value : value.double_value,
			   out);
	else if (type->kind == NUMBER_SIGNED)
		fprintf(out, "%" PRId64, (int64_t)(value.bits << unused_bits) >> unused_bits);
	else
		fprintf(out, "%" PRIu64, value.bits);
}
