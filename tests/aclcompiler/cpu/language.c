/* The semantics of OpenCL C 1.2 that piglit's sample does not cover. */
#include <float.h>
#include <limits.h>
#include <math.h>
#include <xmmintrin.h>

#include "program.h"

static void work_item_functions_accept_any_dimension(void **state)
{
	static const char source[] =
		"__attribute__((noinline)) size_t id(uint d) { return get_global_id(d); }\n"
		"kernel void k(global ulong *out, uint d) {\n"
		"	size_t x = id(0) - 10, y = id(1) - 20, z = id(2) - 30;\n"
		"	vstore8((ulong8)(id(d), get_local_id(d), get_group_id(d),\n"
		"			 get_global_offset(d), get_global_size(d),\n"
		"			 get_local_size(d), get_num_groups(d), get_work_dim()),\n"
		"		(z * 4 + y) * 6 + x, out);\n"
		"}";
	struct range range = { 3, { 6, 4, 10 }, { 3, 1, 2 }, { 10, 20, 30 } };
	aclBinary *binary = build_cpu_binary(source, "");
	uint64_t out[6 * 4 * 10][8];

	for (uint32_t d = 0; d < 4; d++) {
		size_t global = d < 3 ? range.global[d] : 1, local = d < 3 ? range.local[d] : 1;
		size_t offset = d < 3 ? range.offset[d] : 0;

		run_binary(binary, range, ARGS(BUFFER(out), &d));
		for (size_t i = 0; i < ARRAY_SIZE(out); i++) {
			size_t index = (size_t[]){ i % 6, i / 6 % 4, i / 24, 0 }[d];
			uint64_t expected[] = { offset + index, index % local,
						index / local,	offset,
						global,		local,
						global / local, 3 };

			assert_memory_equal(out[i], expected, sizeof(expected));
		}
	}
	aclBinaryFini(binary);
}

static void linear_ids_of_opencl_2_count_along_x_first(void **state)
{
	int out[24];

	run_source(OPENCL(kernel void k(global int *out) {
			   int *p = out;
			   p[get_global_linear_id()] =
				   get_local_linear_id() + 100 * get_enqueued_local_size(1);
		   }),
		   "-cl-std=CL2.0", (struct range){ 2, { 4, 6 }, { 2, 3 }, { 5, 5 } },
		   ARGS(BUFFER(out)));
	for (int i = 0; i < 24; i++)
		assert_int_equal(out[i], 300 + i / 4 % 3 * 2 + i % 2);
}

static void each_group_has_its_own_local_memory(void **state)
{
	static const char source[] =
		OPENCL(kernel void k(global int *restrict out, local int *local_argument) {
			local char flag;
			local int local_variable[64] __attribute__((aligned(1024)));
			size_t id = get_local_id(0);

			local_variable[id] = get_global_id(0);
			local_argument[id] = 2 * get_global_id(0);
			if (id == 5)
				flag = (size_t)&local_variable[1] % 1024 == 4 &&
				       local_variable + 2 > local_variable;
			barrier(CLK_LOCAL_MEM_FENCE);
			out[get_global_id(0)] = local_variable[63 - id] + local_argument[63 - id] +
						local_variable[3] * flag;
		});
	static int out[64 * 2000];

	run_source(source, "", make_range_1d(ARRAY_SIZE(out), 64),
		   ARGS(BUFFER(out), LOCAL(64 * sizeof(int))));
	for (size_t i = 0; i < ARRAY_SIZE(out); i++)
		assert_int_equal(out[i], 3 * (i ^ 63) + (i & ~63) + 3);
}

static void local_addresses_convert_to_integers(void **state)
{
	long out[2];

	run_source("kernel void k(global long *out) {\n"
		   "	local int a[8], b[8];\n"
		   "	out[0] = ((long)&a[5] ^ 1) - (long)&a[1];\n"
		   "	out[1] = ((long)a < (long)b ? 1 : 2) + ((long)a > (long)b ? 1 : 2);\n"
		   "}",
		   "", make_range_1d(1, 1), ARGS(BUFFER(out)));
	assert_memory_equal(out, ((long[]){ 17, 3 }), sizeof(out));
}

static void restrict_does_not_hide_stores_of_other_work_items(void **state)
{
	int data[32];

	run_source(OPENCL(kernel void k(global int *restrict p) {
			   size_t id = get_local_id(0);

			   p[id] = 1;
			   barrier(CLK_GLOBAL_MEM_FENCE);
			   if (id == 0)
				   p[5] = 7;
			   barrier(CLK_GLOBAL_MEM_FENCE);
			   p[16 + id] = p[id];
		   }),
		   "", make_range_1d(16, 16), ARGS(BUFFER(data)));
	for (int i = 0; i < 16; i++)
		assert_int_equal(data[16 + i], i == 5 ? 7 : 1);
}

static void each_work_item_has_its_own_private_arrays(void **state)
{
	int out[64];

	run_source(OPENCL(kernel void k(global int *out, int index) {
			   int private_array[4] = {}, id = get_global_id(0);

			   private_array[(index + id) % 4] = id;
			   out[id] = private_array[index];
		   }),
		   "", make_range_1d(64, 64), ARGS(BUFFER(out), &(int){ 1 }));
	for (int i = 0; i < 64; i++)
		assert_int_equal(out[i], i % 4 ? 0 : i);
}

static void private_data_may_exceed_the_default_stack_size(void **state)
{
	int out[2];

	run_source(OPENCL(kernel void k(global int *out, int n) {
			   int private_array[5000000];

			   for (int i = 0; i < n; i++)
				   private_array[i] = i ^ get_global_id(0);
			   out[get_global_id(0)] = private_array[n - 2];
		   }),
		   "", make_range_1d(2, 2), ARGS(BUFFER(out), &(int){ 5000000 }));
	assert_memory_equal(out, ((int[]){ 4999998, 4999999 }), sizeof(out));
}

static void a_kernel_may_call_a_kernel(void **state)
{
	int out[8];

	run_source(
		"kernel void reverse(global int *data, local int *tile, float4 add) {\n"
		"	tile[get_local_id(0)] = data[get_local_id(0)];\n"
		"	barrier(CLK_LOCAL_MEM_FENCE);\n"
		"	data[get_local_id(0)] = tile[7 - get_local_id(0)] + add.z;\n"
		"}\n"
		"__attribute__((reqd_work_group_size(8, 1, 1))) kernel void k(global int *out) {\n"
		"	local int tile[8];\n"
		"	out[get_local_id(0)] = get_local_id(0);\n"
		"	reverse(out, tile, (float4)(1, 2, 30, 4));\n"
		"}",
		"", make_range_1d(8, 0), ARGS(BUFFER(out)));
	for (int i = 0; i < 8; i++)
		assert_int_equal(out[i], 37 - i);
}

static void each_work_item_gets_its_own_copy_of_a_struct(void **state)
{
	struct {
		char tag;
		long table[5];
	} value = { 3, { 10, 20, 30, 40, 50 } };
	char unaligned[1 + 16 * sizeof(double)];
	long out[10];

	for (size_t i = 0; i < 16; i++)
		memcpy(unaligned + 1 + i * sizeof(double), &(double){ (double)i }, sizeof(double));
	run_source("typedef struct { char tag; long table[5]; } S;\n"
		   "kernel void k(global long *out, S s, double16 wide, short3 narrow) {\n"
		   "	s.table[get_global_id(0) % 5] += s.tag;\n"
		   "	out[get_global_id(0)] = s.table[0] + wide.sf + narrow.z;\n"
		   "}",
		   "", make_range_1d(10, 10),
		   ARGS(BUFFER(out), &value, unaligned + 1, (short[4]){ 1, 2, 100 }));
	for (int i = 0; i < 10; i++)
		assert_int_equal(out[i], i % 5 ? 125 : 128);
	assert_int_equal(value.table[0], 10);
}

static void atomics_count_across_threads(void **state)
{
	int counts[3] = {};

	run_source(OPENCL(kernel void k(volatile global int *counts) {
			   local int local_count;

			   if (get_local_id(0) == 0)
				   local_count = 0;
			   barrier(CLK_LOCAL_MEM_FENCE);
			   atomic_inc(&local_count);
			   atomic_inc(&counts[0]);
			   mem_fence(CLK_GLOBAL_MEM_FENCE);
			   atomic_max(&counts[1], get_global_id(0));
			   read_mem_fence(CLK_LOCAL_MEM_FENCE);
			   barrier(CLK_LOCAL_MEM_FENCE);
			   if (get_local_id(0) == 0)
				   atomic_add(&counts[2], local_count);
		   }),
		   "", make_range_1d(500000, 100), ARGS(BUFFER(counts)));
	assert_memory_equal(counts, ((int[]){ 500000, 499999, 500000 }), sizeof(counts));
}

static void asynchronous_copies_complete_at_the_wait(void **state)
{
	float in[128], out[64];

	for (int i = 0; i < 128; i++)
		in[i] = (float)i;
	run_source(OPENCL(kernel void k(global const float *in, global float *out) {
			   local float tile[32];
			   event_t event = async_work_group_strided_copy(
				   tile, in + get_group_id(0) * 64, 32, 2, 0);

			   prefetch(in, 4);
			   wait_group_events(1, &event);
			   tile[get_local_id(1) * 16 + get_local_id(0)] += 0.5f;
			   barrier(CLK_LOCAL_MEM_FENCE);
			   event = async_work_group_copy(out + get_group_id(0) * 32, tile, 32, 0);
			   wait_group_events(1, &event);
		   }),
		   "", (struct range){ 2, { 32, 2 }, { 16, 2 } }, ARGS(BUFFER(in), BUFFER(out)));
	for (int i = 0; i < 64; i++)
		assert_float_equal(out[i], 2 * i + 0.5, 0);
}

static void integer_division_never_traps(void **state)
{
	int n[] = { 7, INT_MIN, -7, INT_MIN }, d[] = { 0, -1, 2, 2 }, out[4][4];

	run_source(OPENCL(kernel void k(global int *n, global int *d, global int *out) {
			   size_t i = get_global_id(0);

			   vstore4((int4)(n[i] / d[i], n[i] % d[i], (uint)n[i] / (uint)d[i],
					  ((long2)n[i] % (long2)d[i]).y),
				   i, out);
		   }),
		   "", make_range_1d(4, 4), ARGS(BUFFER(n), BUFFER(d), BUFFER(out)));
	assert_memory_equal(out[2],
			    ((int[]){ -3, -1, INT_MAX - 3, -1, INT_MIN / 2, 0, 1 << 30, 0 }),
			    2 * sizeof(*out));
}

/* Each expression has an unspecified value, so either branch may be taken, but one must be. */
static void unspecified_constants_keep_control_flow(void **state)
{
	static const char *const expressions[] = {
		"64/0",
		"64%0",
		"64u/0u",
		"INT_MIN/-1",
		"LONG_MIN%-1L",
		"64/0>3",
		"(64/0?1:9)",
		"((int2)(64)/0).y",
		"(int2)(64/0,id).x",
		"64/zero",
		"(int)1e20f",
		"(int)huge",
		"(uint)-huge",
		"convert_int(huge)",
		"convert_uint(-5.0f)",
		"convert_char4_rte((float4)huge).y",
	};

	for (size_t i = 0; i < ARRAY_SIZE(expressions); i++) {
		char options[64];
		int out[4] = {};

		snprintf(options, sizeof(options), "-w -DVALUE=(%s)", expressions[i]);
		run_source(OPENCL(kernel void k(volatile global int *out) {
				   int id = get_global_id(0), zero = 0;
				   float huge = 1e20f;

				   if (VALUE > id)
					   out[id] += 1;
				   else
					   out[id] = 2;
			   }),
			   options, make_range_1d(4, 4), ARGS(BUFFER(out)));
		for (size_t id = 0; id < ARRAY_SIZE(out); id++)
			assert_in_range(out[id], 1, 2);
	}
}

static void integer_builtins_are_defined_at_their_limits(void **state)
{
	int n[] = { INT_MIN, INT_MAX }, out[4] = {};

	run_source(OPENCL(kernel void k(global int *n, global int *out) {
			   out[0] = abs(n[0]) > INT_MAX;
			   out[1] = abs((int4)n[0]).z > INT_MAX;
			   out[2] = abs_diff(n[0], n[1]) == UINT_MAX;
			   out[3] = mad24(1, 1, n[1]) < n[1];
		   }),
		   "", make_range_1d(1, 1), ARGS(BUFFER(n), BUFFER(out)));
	assert_memory_equal(out, ((int[]){ 1, 1, 1, 1 }), sizeof(out));
}

static void zero_divisor_does_not_affect_other_lanes(void **state)
{
	int out[2];

	run_source(
		"kernel void k(global int *out) { vstore2((int2)(64, 8) / (int2)(0, 2), 0, out); }",
		"-w", make_range_1d(1, 1), ARGS(BUFFER(out)));
	assert_int_equal(out[1], 4);
}

static void assert_vectorised(const char *source, const char *instruction)
{
	aclBinary *binary = create_cpu_binary("Haswell", source);

	compile_binary(binary, "", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_has_text(get_listing(binary, "k"), instruction);
	aclBinaryFini(binary);
}

static void barrier_loop_bounded_by_a_pure_call_is_vectorised(void **state)
{
	assert_vectorised(OPENCL(kernel void k(global float *p, int a, int b) {
				  for (int i = 0; i < min(a, b); i++) {
					  p[get_local_id(0)] *= 3;
					  barrier(CLK_GLOBAL_MEM_FENCE);
				  }
			  }),
			  "vmulps");
}

static void accumulation_loops_are_vectorised_across_work_items(void **state)
{
	static const char source[] =
		OPENCL(kernel void k(global float *out, global float *in, int n) {
			int id = get_global_id(0);
			float sum = id, product = 1;

			for (int i = 0; i < n; i++)
				sum += in[i * 48 + id];
			for (int i = 1; i < n; i++)
				product *= sum - in[i];
			out[id] = sum + product;
		});
	aclBinary *binary = build_cpu_binary(source, "");
	float in[3 * 48], out[48];

	assert_vectorised(source, "vmulps");
	assert_vectorised(OPENCL(kernel void k(global float *out, global float *in, int n) {
				  int id = get_global_id(0);
				  float product = 1;

				  for (int i = 0; i < n; i++)
					  product *= in[i * n + id];
				  out[id] = product;
			  }),
			  "vmulps");
	for (int i = 0; i < 3 * 48; i++)
		in[i] = (float)i;
	for (size_t local_size = 3; local_size <= 48; local_size *= 2) {
		run_binary(binary, make_range_1d(48, local_size),
			   ARGS(BUFFER(out), BUFFER(in), &(int){ 3 }));
		for (int id = 0; id < 48; id++) {
			int sum = 4 * id + 3 * 48;

			assert_float_equal(out[id], sum + (sum - 1) * (sum - 2), 0);
		}
	}
	aclBinaryFini(binary);
}

static void vstorea_half3_writes_three_halves(void **state)
{
	uint16_t out[8] = { 9, 9, 9, 9, 9, 9, 9, 9 };

	run_source("kernel void k(global half *out) { vstorea_half3((float3)(1, 2, -2), 1, out); }",
		   "", make_range_1d(1, 1), ARGS(BUFFER(out)));
	assert_memory_equal(out, ((uint16_t[]){ 9, 9, 9, 9, 0x3c00, 0x4000, 0xc000, 9 }),
			    sizeof(out));
}

static void floating_point_mode_is_independent_of_the_caller(void **state)
{
	static const char source[] =
		"kernel void k(global float *p) { p[0] /= 4; p[1] /= 3; p[2] /= 0; }";
	unsigned default_mode = _mm_getcsr(), custom_mode = _MM_FLUSH_ZERO_ON |
							    _MM_ROUND_TOWARD_ZERO |
							    (_MM_MASK_MASK & ~_MM_MASK_DIV_ZERO);
	float preserved[] = { FLT_MIN, 1, 1 }, flushed[] = { FLT_MIN, 1, 1 };

	_mm_setcsr(custom_mode);
	run_source(source, "-w", make_range_1d(1, 1), ARGS(BUFFER(preserved)));
	assert_int_equal(_mm_getcsr() & ~_MM_EXCEPT_MASK, custom_mode);
	_mm_setcsr(default_mode);
	assert_memory_equal(preserved, ((float[]){ FLT_MIN / 4, 1.0F / 3, INFINITY }),
			    sizeof(preserved));
	run_source(source, "-w -cl-denorms-are-zero", make_range_1d(1, 1), ARGS(BUFFER(flushed)));
	assert_true(flushed[0] == 0);
}

static void functions_may_have_the_names_of_libc(void **state)
{
	int in[300] = { [299] = 5 }, out[300];

	run_source("typedef struct { int a[300]; } S;\n"
		   "__attribute__((noinline)) int memcpy(int a) { return a + 1; }\n"
		   "kernel void k(global S *in, global S *out)\n"
		   "{ *out = *in; out->a[0] = memcpy(in->a[299]); }",
		   "", make_range_1d(1, 1), ARGS(BUFFER(in), BUFFER(out)));
	assert_int_equal(out[0], 6);
	assert_int_equal(out[299], 5);
}

static void assert_printf_output(const char *arguments, const char *expected, int result)
{
	FILE *saved_stdout = stdout;
	char *source, *text;
	size_t size;
	int out;

	assert_true(asprintf(&source, "kernel void k(global int *out) { *out = printf(%s); }",
			     arguments) > 0);
	aclBinary *binary = build_cpu_binary(source, "-w");

	stdout = open_memstream(&text, &size);
	run_binary(binary, make_range_1d(1, 1), ARGS(BUFFER(&out)));
	fclose(stdout);
	stdout = saved_stdout;
	assert_string_equal(text, expected);
	assert_int_equal(out, result);
	aclBinaryFini(binary);
	free(source);
	free(text);
}

static void printf_follows_the_specification(void **state)
{
	assert_printf_output(OPENCL("plain\n"), "plain\n", 0);
	assert_printf_output(OPENCL("%zu %td", (size_t)1 << 40, (ptrdiff_t)-2), "1099511627776 -2",
			     0);
	/* These two are the examples of section 6.12.13.2. */
	assert_printf_output(OPENCL("f4 = %2.2v4hlf\n", (float4)(1, 2, 3, 4)),
			     "f4 = 1.00,2.00,3.00,4.00\n", 0);
	assert_printf_output(OPENCL("uc = %#v4hhx\n", (uchar4)(0xFA, 0xFB, 0xFC, 0xFD)),
			     "uc = 0xfa,0xfb,0xfc,0xfd\n", 0);
	assert_printf_output(
		OPENCL("%d|%5u|%-4x|%+ld|%hhd|%hu|%o|%%", -1, 7u, 255, 1L << 40, 255, -1, 8),
		"-1|    7|ff  |+1099511627776|-1|65535|10|%", 0);
	assert_printf_output(OPENCL("%.1f %e %g %a %c %5.2s", 1.5f, 2.0, 1e10f, 1.0, 'x', "text"),
			     "1.5 2.000000e+00 1e+10 0x1p+0 x    te", 0);
	assert_printf_output(OPENCL("%v2hhd %v3hd %v3hlg %v2hlg %v3ld", (char2)(-1, 2),
				    (short3)(-3, 4, 5), (float3)(1, 2, 3), (float2)(4, 5),
				    (long3)(-6, 7, 8)),
			     "-1,2 -3,4,5 1,2,3 4,5 -6,7,8", 0);
	assert_printf_output(OPENCL("%v16lg %v8hlu %d", (double16)(1), (uint8)(2), 3),
			     "1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1 2,2,2,2,2,2,2,2 3", 0);
}

static void invalid_printf_fails_and_prints_nothing(void **state)
{
	static const char *const calls[] = { OPENCL("a %d"),
					     OPENCL("a %"),
					     OPENCL("a %n", out),
					     OPENCL("a %s", 1),
					     OPENCL("a %v4hld", (int2)(1)),
					     OPENCL("a %v99d", 1),
					     OPENCL("a %d", (int4)(1)) };

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		assert_printf_output(calls[i], "", -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(work_item_functions_accept_any_dimension),
		cmocka_unit_test(linear_ids_of_opencl_2_count_along_x_first),
		cmocka_unit_test(each_group_has_its_own_local_memory),
		cmocka_unit_test(local_addresses_convert_to_integers),
		cmocka_unit_test(restrict_does_not_hide_stores_of_other_work_items),
		cmocka_unit_test(each_work_item_has_its_own_private_arrays),
		cmocka_unit_test(private_data_may_exceed_the_default_stack_size),
		cmocka_unit_test(a_kernel_may_call_a_kernel),
		cmocka_unit_test(each_work_item_gets_its_own_copy_of_a_struct),
		cmocka_unit_test(atomics_count_across_threads),
		cmocka_unit_test(asynchronous_copies_complete_at_the_wait),
		cmocka_unit_test(integer_division_never_traps),
		cmocka_unit_test(unspecified_constants_keep_control_flow),
		cmocka_unit_test(integer_builtins_are_defined_at_their_limits),
		cmocka_unit_test(zero_divisor_does_not_affect_other_lanes),
		cmocka_unit_test(barrier_loop_bounded_by_a_pure_call_is_vectorised),
		cmocka_unit_test(accumulation_loops_are_vectorised_across_work_items),
		cmocka_unit_test(vstorea_half3_writes_three_halves),
		cmocka_unit_test(floating_point_mode_is_independent_of_the_caller),
		cmocka_unit_test(functions_may_have_the_names_of_libc),
		cmocka_unit_test(printf_follows_the_specification),
		cmocka_unit_test(invalid_printf_fails_and_prints_nothing),
	};

	return run_with_compiler(tests);
}
