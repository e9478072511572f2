/* Compares each arithmetic instruction with OpenCL C, on special values and seeded random ones. */
#include <math.h>
#include <stdlib.h>

#include "kernel.h"

constexpr size_t ITEM_COUNT = 2048;

/*
 * An instruction reads r1, whose lanes are a, b, c and d as integers and fa, fb and fc as floats.
 * The lanes of r2 are the doubles da and db, or the integers la and lb. The result is r3.xy.
 */
static const struct instruction_case {
	const char *instruction;
	enum { EXACT, FLOAT, DOUBLE } type; /* all NaNs are equal */
	const char *expression;
} cases[] = {
#define INTEGER_1(mnemonic, expression) { mnemonic " r3.x, r1.x", EXACT, "(uint)(" expression ")" }
#define INTEGER_2(mnemonic, expression) \
	{ mnemonic " r3.x, r1.x, r1.y", EXACT, "(uint)(" expression ")" }
#define INTEGER_3(mnemonic, expression) \
	{ mnemonic " r3.x, r1.x, r1.y, r1.z", EXACT, "(uint)(" expression ")" }
#define FLOAT_N(mnemonic, sources, expression) \
	{ mnemonic " r3.x, " sources, FLOAT, "as_uint(" expression ")" }
#define DOUBLE_N(mnemonic, sources, expression) \
	{ mnemonic " r3.xy, " sources, DOUBLE, "as_ulong(" expression ")" }
#define LONG_2(mnemonic, expression) { mnemonic " r3.xy, r2.xyxy, r2.zwzw", EXACT, expression }
	INTEGER_3("cmov_logical", "a ? b : c"),
	INTEGER_2("iand", "a & b"),
	INTEGER_2("ior", "a | b"),
	INTEGER_2("ixor", "a ^ b"),
	INTEGER_2("iadd", "a + b"),
	INTEGER_1("inegate", "-a"),
	INTEGER_2("imul", "a * b"),
	INTEGER_2("umul_high", "mul_hi(a, b)"),
	INTEGER_3("imad", "a * b + c"),
	INTEGER_3("umad", "a * b + c"),
	INTEGER_2("udiv", "b ? a / b : ~0u"),
	INTEGER_2("imax", "max((int)a, (int)b)"),
	INTEGER_2("imin", "min((int)a, (int)b)"),
	INTEGER_2("umin", "min(a, b)"),
	INTEGER_2("ieq", "-(a == b)"),
	INTEGER_2("ine", "-(a != b)"),
	INTEGER_2("ige", "-((int)a >= (int)b)"),
	INTEGER_2("ilt", "-((int)a < (int)b)"),
	INTEGER_2("uge", "-(a >= b)"),
	INTEGER_2("ult", "-(a < b)"),
	INTEGER_2("ishl", "a << b"),
	INTEGER_2("ishr", "(int)a >> b"),
	INTEGER_2("ushr", "a >> b"),
	INTEGER_3("bitalign", "upsample(a, b) >> c % 32"),
	INTEGER_1("ffb_hi", "a ? clz(a) : ~0u"),
	INTEGER_3("ubit_extract", "(c >> b) % (1u << a)"),
	{ "ubit_insert r3.x, r1.x, r1.y, r1.z, r1.w", EXACT,
	  "bitselect(d, c << b, ((1u << a) - 1) << b)" },
	LONG_2("i64mul", "la * lb"),
	LONG_2("u64lt", "-(long)(la < lb)"),
	{ "u64shr r3.xy, r2.xyxy, r1.x", EXACT, "la >> a" },
	FLOAT_N("mov", "r1.x_neg(xyzw)", "-fa"),
	FLOAT_N("abs", "r1.x", "fabs(fa)"),
	FLOAT_N("add", "r1.x, r1.y", "fa + fb"),
	FLOAT_N("sub", "r1.x, r1.y", "fa - fb"),
	FLOAT_N("mul_ieee", "r1.x, r1.y", "fa * fb"),
	FLOAT_N("mad_ieee", "r1.x, r1.y, r1.z", "fa * fb + fc"),
	FLOAT_N("fma", "r1.x, r1.y, r1.z", "fma(fa, fb, fc)"),
	FLOAT_N("div_zeroop(infinity)", "r1.x, r1.y", "fa / fb"),
	FLOAT_N("max_ieee", "r1.x, r1.y", "isnan(fb) || fa > fb || (fa == fb && a < b) ? fa : fb"),
	FLOAT_N("min_ieee", "r1.x, r1.y", "isnan(fb) || fa < fb || (fa == fb && a > b) ? fa : fb"),
	INTEGER_2("eq", "-(fa == fb)"),
	INTEGER_2("ne", "-(fa != fb)"),
	INTEGER_2("ge", "-(fa >= fb)"),
	INTEGER_2("lt", "-(fa < fb)"),
	FLOAT_N("round_neginf", "r1.x", "floor(fa)"),
	FLOAT_N("round_z", "r1.x", "trunc(fa)"),
	FLOAT_N("sqrt_vec", "r1.x", "sqrt(fa)"),
	FLOAT_N("sin_vec", "r1.x", "native_sin(fa)"),
	FLOAT_N("cos_vec", "r1.x", "native_cos(fa)"),
	INTEGER_1("ftoi", "isnan(fa) ? 0 : (int)clamp((double)fa, -0x1p31, 0x1p31 - 1)"),
	INTEGER_1("ftou", "isnan(fa) ? 0 : (uint)clamp((double)fa, 0.0, 0x1p32 - 1)"),
	FLOAT_N("itof", "r1.x", "(float)(int)a"),
	FLOAT_N("utof", "r1.x", "(float)a"),
	DOUBLE_N("dabs", "r2.xyxy", "fabs(da)"),
	DOUBLE_N("dadd", "r2.xyxy, r2.zwzw_neg(yw)", "da - db"),
	DOUBLE_N("dmul", "r2.xyxy, r2.zwzw", "da * db"),
	DOUBLE_N("dmad", "r2.xyxy, r2.zwzw, r2.xyxy", "fma(da, db, da)"),
	DOUBLE_N("ddiv", "r2.xyxy, r2.zwzw", "da / db"),
	DOUBLE_N("drsq_zeroop(infinity)", "r2.xyxy", "1 / sqrt(da)"),
	DOUBLE_N("dfrac", "r2.xyxy",
		 "isfinite(da) ? fmin(da - floor(da), nextafter(1.0, 0.0)) : NAN"),
	DOUBLE_N("dldexp", "r2.xyxy, r1.x", "ldexp(da, (int)a)"),
	{ "dclass r3.x, r2.xyxy, r1.x", EXACT,
	  "-(a >> (isnan(da) ? la >> 51 & 1 : signbit(da) ? 5 - rank(da) : 6 + rank(da)) & 1)" },
	LONG_2("deq", "-(long)(da == db)"),
	LONG_2("dne", "-(long)(da != db)"),
	LONG_2("dge", "-(long)(da >= db)"),
	LONG_2("dlt", "-(long)(da < db)"),
	FLOAT_N("d2f", "r2.xyxy", "(float)da"),
	DOUBLE_N("f2d", "r1.x", "(double)fa"),
	{ "dtoi r3.x, r2.xyxy", EXACT,
	  "isnan(da) ? 0 : (uint)(int)clamp(da, -0x1p31, 0x1p31 - 1)" },
	DOUBLE_N("itod", "r1.x", "(double)(int)a"),
	DOUBLE_N("utod", "r1.x", "(double)a"),
};

static struct item {
	alignas(16) uint32_t words[4];
	uint64_t pairs[2];
} items[ITEM_COUNT];

static void fill_items(void)
{
	static const uint32_t words[] = { 0,	      1,	  5,	      31,
					  32,	      63,	  0x7fffffff, 0x80000000,
					  0xffffffff, 0x3f800000, 0xc0200000, 0x4f000000,
					  0x7f800000, 0xff800000 };
	static const double doubles[] = { 0,	    -0.0,      1,	  -2.5,
					  0x1p31,   -0x1p-80,  0x1p-1060, -0x1p-1060,
					  INFINITY, -INFINITY, NAN };
	unsigned short state[3] = { 20, 3, 1 };

	for (struct item *item = items; item < items + ITEM_COUNT; item++) {
		for (size_t i = 0; i < ARRAY_SIZE(item->words); i++) {
			float moderate = 200 * erand48(state) - 100;

			item->words[i] = nrand48(state) & 256
						 ? words[nrand48(state) % ARRAY_SIZE(words)]
						 : (uint32_t)jrand48(state);
			if (erand48(state) < 0.3)
				memcpy(&item->words[i], &moderate, sizeof(moderate));
		}
		for (size_t i = 0; i < ARRAY_SIZE(item->pairs); i++) {
			double value = erand48(state) < 0.4
					       ? doubles[nrand48(state) % ARRAY_SIZE(doubles)]
					       : 1e3 * erand48(state) - 500;

			memcpy(&item->pairs[i], &value, sizeof(value));
		}
	}
}

static void run_instructions(uint64_t (*results)[ITEM_COUNT])
{
	struct buffer body = {};

	buffer_addf(&body,
		    "dcl_literal l1, 8, 16, 32, %zu\n"
		    "imad r4.x, r0.x, l1.z, cb1[1].x\nuav_raw_load_id(10)_cached_aligned r1, r4.x\n"
		    "iadd r4.x, r4.x, l1.y\nuav_raw_load_id(10) r2, r4.x\n"
		    "imad r0.w, r0.x, l1.x, cb1[0].x\n",
		    sizeof(*results));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		buffer_addf(&body, "mov r3, l0.0\n%s\n" STORE("xy", "r3") "iadd r0.w, r0.w, l1.w\n",
			    cases[i].instruction);
	run_amdil(format_kernel(OUT_ARG ";pointer:in:u32:1:1:16:uav:10:16:RO:0:0\n", body.data),
		  make_range_1d(ITEM_COUNT, 64), ARGS(BUFFER(results), BUFFER(items)));
	buffer_free(&body);
}

static void run_expressions(uint64_t (*results)[ITEM_COUNT])
{
	struct buffer source = {};

	buffer_addf(&source, "#pragma OPENCL FP_CONTRACT OFF\n%s",
		    "int rank(double x) { return (x != 0) + (fabs(x) >= DBL_MIN) + isinf(x); }\n"
		    "kernel void k(global ulong *out, global uint8 *in) {\n"
		    "uint8 v = in[get_global_id(0)];\n"
		    "uint a = v.s0, b = v.s1, c = v.s2, d = v.s3;\n"
		    "float fa = as_float(a), fb = as_float(b), fc = as_float(c);\n"
		    "ulong la = as_ulong(v.s45), lb = as_ulong(v.s67);\n"
		    "double da = as_double(la), db = as_double(lb);\n");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		buffer_addf(&source, "out[%zu + get_global_id(0)] = %s;\n", i * ITEM_COUNT,
			    cases[i].expression);
	buffer_addf(&source, "}\n");
	run_source(source.data, "-w", make_range_1d(ITEM_COUNT, 64),
		   ARGS(BUFFER(results), BUFFER(items)));
	buffer_free(&source);
}

static bool is_nan(const struct instruction_case *instruction, uint64_t bits)
{
	return instruction->type == FLOAT
		       ? (bits & INT32_MAX) > 0x7f800000
		       : instruction->type == DOUBLE && (bits & INT64_MAX) > 0x7ffull << 52;
}

static void instructions_match_opencl_c(void **state)
{
	static uint64_t actual[ARRAY_SIZE(cases)][ITEM_COUNT],
		expected[ARRAY_SIZE(cases)][ITEM_COUNT];

	fill_items();
	run_instructions(actual);
	run_expressions(expected);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (size_t j = 0; j < ITEM_COUNT; j++)
			if (actual[i][j] != expected[i][j] &&
			    !(is_nan(&cases[i], actual[i][j]) && is_nan(&cases[i], expected[i][j])))
				fail_msg("'%s' gives %#lx for item %zu, and not %#lx",
					 cases[i].instruction, actual[i][j], j, expected[i][j]);
}

/* The sum of x times each segment is x * 2/pi modulo 4, so it gives libm's sin(x). */
static void trig_preop_reduces_large_arguments(void **state)
{
	static const double inputs[] = { 1.25,	       1e9,	    1e22,	0x1.234p+500,
					 0x1.987p+944, 0x1.55p+945, 0x1.fp+1023 };
	alignas(32) double segments[ARRAY_SIZE(inputs)][4] = {};

	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
		segments[i][0] = inputs[i];
	run_amdil(format_kernel(
			  OUT_ARG,
			  "dcl_literal l1, 32, 16, 0, 0\nimad r0.w, r0.x, l1.x, cb1[0].x\n"
			  "uav_raw_load_id(9) r1.xy, r0.w\n"
			  "dtrig_preop r2.xy, r1.xyxy, l0.x\ndtrig_preop r2.zw, r1.xyxy, "
			  "l0.y\n" STORE("xyzw", "r2") "iadd r0.w, r0.w, l1.y\ndtrig_preop r2.xy, "
						       "r1.xyxy, l0.z\n" STORE("xy", "r2")),
		  make_range_1d(ARRAY_SIZE(inputs), 1), ARGS(BUFFER(segments)));
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		double x = inputs[i] >= 0x1p+945 ? ldexp(inputs[i], -128) : inputs[i],
		       quarter_turns = 0;

		for (size_t j = 0; j < 3; j++) {
			double product = x * segments[i][j];

			quarter_turns +=
				fmod(product, 4) + fmod(fma(x, segments[i][j], -product), 4);
		}
		assert_float_equal(sin(quarter_turns * M_PI_2), sin(inputs[i]), 1e-6);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_match_opencl_c),
		cmocka_unit_test(trig_preop_reduces_large_arguments),
	};

	return run_with_compiler(tests);
}
