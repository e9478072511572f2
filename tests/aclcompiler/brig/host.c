/* acl_brig_host [COUNT]: rounding modes, f16 and high products, against the host's arithmetic. */
#include <fenv.h>
#include <math.h>

#include "forms.h"

static size_t item_count = 2048;

static long double flush_subnormal(long double value, unsigned bit_count)
{
	long double min = bit_count == 16 ? 0x1p-14 : bit_count == 32 ? 0x1p-126 : 0x1p-1022;

	return fabsl(value) < min ? copysignl(0, value) : value;
}

static long double read_source(const struct form *form, const struct inputs *inputs, size_t index)
{
	struct type type = form->source_type;
	uint64_t bits =
		inputs->values[get_value_kind(type)][strchr(form->statement, 'D') ? 3 : index];
	unsigned padding = 64 - type.bit_count;
	long double value;

	if (type.bit_count == 1)
		return (int32_t)bits < 0 ? -1 : 0;
	if (type.letter != 'f')
		return type.letter == 's' ? (long double)((int64_t)(bits << padding) >> padding)
					  : (long double)(bits << padding >> padding);
	value = decode_float(bits, type.bit_count);
	return strstr(form->statement, "_ftz") ? flush_subnormal(value, type.bit_count) : value;
}

/* Rounds in the current mode. */
static uint64_t encode_float(long double value, unsigned bit_count)
{
	union {
		uint64_t bits;
		_Float16 f16;
		float f32;
		double f64;
	} result = {};

	if (bit_count == 16)
		result.f16 = value;
	else if (bit_count == 32)
		result.f32 = value;
	else
		result.f64 = value;
	return result.bits;
}

/* The bits of a register. Values out of range saturate. */
static uint64_t encode_integer(long double value, struct type type)
{
	long double limit = ldexpl(1, type.bit_count - (type.letter == 's'));
	uint64_t bits;

	value = isnan(value) ? 0
			     : fmaxl(type.letter == 's' ? -limit : 0,
				     fminl(nearbyintl(value), limit - 1));
	bits = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
	return type.bit_count == 64 ? bits : (uint32_t)bits;
}

static double compute_fraction(double value, unsigned bit_count)
{
	double max = bit_count == 16   ? 0x1.ffcp-1
		     : bit_count == 32 ? 0x1.fffffep-1
				       : 0x1.fffffffffffffp-1;

	if (value == 0 || isinf(value))
		return copysign(0, value);
	return isnan(value) ? value : fmin(value - floor(value), max);
}

/* A narrower result is rounded twice, which only for f32's fma could change it. */
static double compute_arithmetic(struct span opcode, unsigned bit_count, double a, double b,
				 double c)
{
	const struct {
		const char *opcode;
		double value;
	} results[] = {
		{ "add", a + b },
		{ "sub", a - b },
		{ "mul", a * b },
		{ "div", a / b },
		{ "fma", bit_count == 32 ? fmaf(a, b, c) : fma(a, b, c) },
		{ "sqrt", sqrt(a) },
		{ "fract", compute_fraction(a, bit_count) },
		{ "ceil", ceil(a) },
		{ "floor", floor(a) },
		{ "rint", nearbyint(a) },
		{ "trunc", trunc(a) },
		{ "abs", fabs(a) },
		{ "neg", -a },
		{ "min", fmin(a, b) },
		{ "max", fmax(a, b) },
	};
	size_t index = 0;

	while (!span_equals_string(opcode, results[index].opcode))
		assert_true(++index < ARRAY_SIZE(results));
	return results[index].value;
}

static uint32_t compute_high_product(const struct form *form, const struct inputs *inputs)
{
	const uint64_t *values = inputs->values[KIND_INTEGER];
	unsigned padding = strstr(form->statement, "24") ? 40 : 32;
	uint64_t factors[2];

	for (size_t i = 0; i < 2; i++)
		factors[i] = form->type.letter == 's'
				     ? (uint64_t)((int64_t)(values[i] << padding) >> padding)
				     : values[i] << padding >> padding;
	return (factors[0] * factors[1] >> 32) + (strchr(form->statement, 'C') ? values[2] : 0);
}

/* The inputs include no signalling NaN, which has the index 0. */
static bool is_in_class(long double value, unsigned bit_count, uint32_t mask)
{
	unsigned rank = isinf(value) ? 3 : flush_subnormal(value, bit_count) != 0 ? 2 : value != 0;

	return mask >> (isnan(value) ? 1 : signbit(value) ? 5 - rank : 6 + rank) & 1;
}

[[gnu::noinline]] static uint64_t compute_result(const struct form *form,
						 const struct inputs *inputs)
{
	struct span rest = span_from_string(form->statement), opcode = span_split(&rest, '_');
	unsigned bit_count = form->type.bit_count;
	long double value = read_source(form, inputs, 0);

	if (span_contains(opcode, "hi"))
		return compute_high_product(form, inputs);
	if (span_equals_string(opcode, "class"))
		return is_in_class(value, form->source_type.bit_count,
				   inputs->values[KIND_INTEGER][1]);
	if (form->type.letter != 'f')
		return encode_integer(value, form->type);
	if (!span_equals_string(opcode, "cvt"))
		value = compute_arithmetic(opcode, bit_count, value, read_source(form, inputs, 1),
					   read_source(form, inputs, 2));
	value = decode_float(encode_float(value, bit_count), bit_count);
	return encode_float(strstr(form->statement, "_ftz") ? flush_subnormal(value, bit_count)
							    : value,
			    bit_count);
}

static int get_rounding_mode(const char *statement)
{
	return strstr(statement, "zero")   ? FE_TOWARDZERO
	       : strstr(statement, "up")   ? FE_UPWARD
	       : strstr(statement, "down") ? FE_DOWNWARD
					   : FE_TONEAREST;
}

static void compare_with_host(const char *chip)
{
	struct form_program *program = form_program_create(host_patterns, item_count, 1);
	struct result *actual = form_program_run(program, chip);
	struct result *expected = form_program_allocate_results(program);

	for (size_t i = 0; i < program->form_count; i++) {
		fesetround(get_rounding_mode(program->forms[i].statement));
		for (size_t item = 0; item < item_count; item++)
			expected[item * program->form_count + i].value[0] =
				compute_result(&program->forms[i], &program->inputs[item]);
	}
	fesetround(FE_TONEAREST);
	assert_int_equal(form_program_count_mismatches(program, actual, expected), 0);
	free(expected);
	free(actual);
	form_program_destroy(program);
}

static void results_match_the_host(void **state)
{
	compare_with_host(nullptr);
}

static void results_match_without_fma_and_f16c(void **state)
{
	compare_with_host("Generic");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(results_match_the_host),
		cmocka_unit_test(results_match_without_fma_and_f16c),
	};

	if (argc > 1)
		item_count = strtoul(argv[1], nullptr, 10);
	return run_with_compiler(tests);
}
