/* The error bounds of OpenCL 1.2, section 7.4, against libm's long double functions. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "program.h"

#define SAMPLE_COUNT (48 * 256) /* a multiple of every vector width */

typedef long double long_double;

/* These reduce the argument exactly first. */
static long_double compute_sinpi(long_double x)
{
	long_double reduced = remainderl(x, 2);

	return sinl(M_PIl * (fabsl(reduced) > 0.5 ? copysignl(1, reduced) - reduced : reduced));
}

static long_double compute_cospi(long_double x)
{
	return sinl(M_PIl * (0.5 - fabsl(remainderl(x, 2))));
}

static long_double saturate_value(long_double x, long_double min, long_double max)
{
	return isnan(x) ? 0 : fminl(fmaxl(x, min), max);
}

/*
 * The call, the exact result, and the bounds in ulps for float and for double. x and y are any
 * numbers and n is a small integer; p and q receive second results. 0.501 is correctly rounded.
 */
// clang-format off
#define UNARY(X, name, ...) X(name, name(x), name##l(x), __VA_ARGS__)
#define BINARY(X, name, ...) X(name, name(x, y), name##l(x, y), __VA_ARGS__)
#define FUNCTIONS(X) \
	UNARY(X, acos, 4, 4) UNARY(X, acosh, 4, 4) UNARY(X, asin, 4, 4) UNARY(X, asinh, 4, 4) \
	UNARY(X, atan, 5, 5) UNARY(X, atanh, 5, 5) UNARY(X, cbrt, 2, 2) UNARY(X, ceil, 0) \
	UNARY(X, cos, 4, 4) UNARY(X, cosh, 4, 4) UNARY(X, erf, 16, 16) UNARY(X, erfc, 16, 16) \
	UNARY(X, exp, 3, 3) UNARY(X, exp2, 3, 3) UNARY(X, exp10, 3, 3) UNARY(X, expm1, 3, 3) \
	UNARY(X, fabs, 0) UNARY(X, floor, 0) UNARY(X, log, 3, 3) UNARY(X, log2, 3, 3) \
	UNARY(X, log10, 3, 3) UNARY(X, log1p, 2, 2) UNARY(X, logb, 0) UNARY(X, rint, 0) \
	UNARY(X, round, 0) UNARY(X, sin, 4, 4) UNARY(X, sinh, 4, 4) UNARY(X, sqrt, 3, 0.501) \
	UNARY(X, tan, 5, 5) UNARY(X, tanh, 5, 5) UNARY(X, tgamma, 16, 16) UNARY(X, trunc, 0) \
	BINARY(X, atan2, 6, 6) BINARY(X, copysign, 0) BINARY(X, fdim, 0.501, 0.501) \
	BINARY(X, fmax, 0) BINARY(X, fmin, 0) BINARY(X, fmod, 0) BINARY(X, hypot, 4, 4) \
	BINARY(X, pow, 16, 16) BINARY(X, remainder, 0) \
	X(acospi, acospi(x), acosl(x) / M_PIl, 5, 5) \
	X(asinpi, asinpi(x), asinl(x) / M_PIl, 5, 5) \
	X(atanpi, atanpi(x), atanl(x) / M_PIl, 5, 5) \
	X(atan2pi, atan2pi(x, y), atan2l(x, y) / M_PIl, 6, 6) \
	X(cospi, cospi(x), compute_cospi(x), 4, 4) \
	X(sinpi, sinpi(x), compute_sinpi(x), 4, 4) \
	X(tanpi, fabs(tanpi(x)), fabsl(compute_sinpi(x) / compute_cospi(x)), 6, 6) \
	X(divide, x / y, x / y, 2.5, 0.501) \
	X(fma, fma(x, y, x), fmal(x, y, x), 0.501, 0.501) \
	X(fract, (fract(x, &p), p), floorl(x), 0) \
	X(frexp, frexp(x, &q), frexpl(x, &n), 0) \
	X(ldexp, ldexp(x, n), ldexpl(x, n), 0.501, 0.501) \
	X(maxmag, maxmag(x, y), fmaxmagl(x, y), 0) \
	X(minmag, minmag(x, y), fminmagl(x, y), 0) \
	X(modf, modf(x, &p), modfl(x, &y), 0) \
	X(pown, pown(x, n), powl(x, n), 16, 16) \
	X(powr, powr(fabs(x), TO(n) + 0.5f), powl(fabsl(x), n + 0.5), 16, 16) \
	X(remquo, remquo(x, y, &q), remainderl(x, y), 0) \
	X(rootn, rootn(fabs(x), n | 1), powl(fabsl(x), 1.0L / (n | 1)), 16, 16) \
	X(rsqrt, rsqrt(x), 1 / sqrtl(x), 2, 2) \
	X(sincos, sincos(x, &p), sinl(x), 4, 4) \
	X(cossin, (sincos(x, &p), p), cosl(x), 4, 4) \
	X(uchar, TO(W(convert_uchar, _sat)(x)), saturate_value(truncl(x), 0, UINT8_MAX), 0) \
	X(short, TO(W(convert_short, _sat_rte)(x)), saturate_value(rintl(x), INT16_MIN, INT16_MAX), 0) \
	X(int, TO(W(convert_int, _sat_rtp)(x)), saturate_value(ceill(x), INT32_MIN, INT32_MAX), 0.501) \
	X(long, TO(W(convert_long, _sat_rtn)(x)), saturate_value(floorl(x), LONG_MIN, LONG_MAX), 1, 1) \
	X(ulong, TO(W(convert_ulong, _sat)(x)), saturate_value(truncl(x), 0, UINT64_MAX), 1, 1)
// clang-format on

#define DEFINE_EXACT(name, call, exact, ...)                                         \
	static long_double compute_exact_##name(long_double x, long_double y, int n) \
	{                                                                            \
		return exact;                                                        \
	}
#define ROW(name, call, exact, ...) { #call, compute_exact_##name, { __VA_ARGS__ } },

FUNCTIONS(DEFINE_EXACT)

static const struct function {
	const char *call;
	long_double (*exact)(long_double x, long_double y, int n);
	double ulps[2];
} functions[] = { FUNCTIONS(ROW) };

struct variant {
	const char *chip, *type, *lanes;
};

/* Returns special values first, then alternately values of any exponent and values near 1. */
static double generate_sample(uint64_t *random, size_t index, bool is_double)
{
	static const double special_values[] = {
		0, -0.0, 1, -1, 0.5, -2.5, INFINITY, -INFINITY, NAN
	};
	uint64_t bits = get_next_random(random);
	int max = is_double ? DBL_MAX_EXP : FLT_MAX_EXP;
	int exponent = index % 2 ? (int)(bits % (2 * max)) - max : (int)(bits % 14) - 5;
	double value = ldexp((double)(int64_t)bits, exponent - 63);

	if (index < 200)
		value = special_values[bits % ARRAY_SIZE(special_values)];
	return is_double ? value : (float)value;
}

static long_double measure_ulp_error(double actual, long_double exact, bool is_double)
{
	double rounded = is_double ? (double)exact : (float)exact;
	int digits = is_double ? DBL_MANT_DIG : FLT_MANT_DIG,
	    min = is_double ? DBL_MIN_EXP : FLT_MIN_EXP;

	if (!isfinite(rounded))
		return actual == rounded || (isnan(actual) && isnan(rounded)) ? 0 : INFINITY;
	return ldexpl(fabsl(actual - exact), digits - MAX(ilogbl(exact) + 1, min));
}

static aclBinary *build_all_functions(const struct variant *variant)
{
	char *source;
	size_t size;
	FILE *out = open_memstream(&source, &size);
	aclBinary *binary;

	fprintf(out,
		"#define W(stem, end) stem##%2$s%5$send\n#define V(stem) W(stem,)\n#define TO "
		"V(convert_%1$s)\n"
		"#define LOAD(p) %3$s\n#define STORE(v) %4$s\n"
		"kernel void k(global double *xs, global double *ys, global int *ns, global double "
		"*out, int f) {"
		"size_t i = get_global_id(0); V(%1$s) x = TO(LOAD(xs)), y = TO(LOAD(ys)), p, r; "
		"V(int) n = LOAD(ns), q;\n",
		variant->type, variant->lanes, *variant->lanes ? "V(vload)(i, p)" : "p[i]",
		*variant->lanes ? "V(vstore)(v, i, out)" : "out[i] = v",
		*variant->lanes ? "##" : "");
	for (size_t f = 0; f < ARRAY_SIZE(functions); f++)
		fprintf(out, "if (f == %zu) r = %s;\n", f, functions[f].call);
	fprintf(out, "STORE(V(convert_double)(r)); }");
	fclose(out);
	binary = create_cpu_binary(variant->chip, source);
	compile_cpu_binary(binary, "");
	free(source);
	return binary;
}

static void results_are_within_the_bounds(void **state)
{
	static double x[SAMPLE_COUNT], y[SAMPLE_COUNT], out[SAMPLE_COUNT];
	static int n[SAMPLE_COUNT];
	const struct variant *variant = *state;
	bool is_double = strcmp(variant->type, "double") == 0;
	aclBinary *binary = build_all_functions(variant);
	size_t failure_count = 0;
	uint64_t random = 1;

	for (size_t i = 0; i < SAMPLE_COUNT; i++) {
		x[i] = generate_sample(&random, i, is_double);
		y[i] = generate_sample(&random, i + i / 2, is_double);
		n[i] = (int)(get_next_random(&random) % 80) - 40;
	}
	for (int f = 0; f < (int)ARRAY_SIZE(functions); f++) {
		const struct function *function = &functions[f];

		run_binary(
			binary,
			make_range_1d(SAMPLE_COUNT / (strtol(variant->lanes, nullptr, 10) ?: 1), 0),
			ARGS(BUFFER(x), BUFFER(y), BUFFER(n), BUFFER(out), &f));
		for (size_t i = 0; i < SAMPLE_COUNT; i++) {
			long_double exact = function->exact(x[i], y[i], n[i]);

			if (measure_ulp_error(out[i], exact, is_double) <=
			    function->ulps[is_double])
				continue;
			print_error("%s of %a, %a, %d is %a, expected %La\n", function->call, x[i],
				    y[i], n[i], out[i], exact);
			failure_count++;
			break;
		}
	}
	aclBinaryFini(binary);
	assert_int_equal(failure_count, 0);
}

/* math_functions CHIP TYPE...: the chip may be "host", and a type is such as float or double4. */
int main(int argc, char **argv)
{
	int failed = argc < 3 || compiler_setup(nullptr);

	for (int i = 2; i < argc; i++) {
		const char *type = *argv[i] == 'f' ? "float" : "double";
		struct variant variant = { strcmp(argv[1], "host") ? argv[1] : nullptr, type,
					   argv[i] + strlen(type) };
		const struct CMUnitTest tests[] = { { argv[i], results_are_within_the_bounds,
						      .initial_state = &variant } };

		failed |= cmocka_run_group_tests(tests, nullptr, nullptr);
	}
	return compiler_teardown(nullptr) || failed;
}
