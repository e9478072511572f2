/* AMD's extensions, device macros and Static C++. */
#include "cpu/program.h"

static const char cxx_source[] = OPENCL(
	namespace math {
	template<typename T> T compute_square(T value)
	{
		return value * value;
	}
	int scale_value(int value)
	{
		return 10 * value;
	}
	int scale_value(float value)
	{
		return 100 * value;
	}
	}

	class Counter {
public:
	Counter(int start) : total(start)
	{
	}
	void add_value(int value)
	{
		total += value;
	}
	int operator()() const
	{
		return total;
	}

protected:
	int total;
	};

	struct Doubler : Counter {
		Doubler() : Counter(0) {}
		void add_twice(int value) { add_value(2 * value);
}
}
;

kernel void k(global int *restrict values, global Counter *shared)
{
	Doubler doubler;

	doubler.add_twice(math::compute_square(values[1]));
	shared->add_value(math::scale_value(values[2]) + math::scale_value(1.5f));
	values[0] = doubler() + (*shared)() + max(values[1], 0) + get_global_id(0);
});

static void assert_condition_is_true(aclBinary *bin, const char *condition)
{
	char source[512];

	snprintf(source, sizeof(source), "#if !(%s)\n#error\n#endif\n", condition);
	assert_ok(aclInsertSection(cl, bin, source, strlen(source), aclSOURCE));
	compile_binary(bin, "-fsyntax-only", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	aclBinaryFini(bin);
}

static void extension_and_device_macros_are_defined(void **state)
{
	const char *extensions = "cl_amd_fp64 && cl_amd_printf && cl_amd_vec3 && cl_amd_popcnt && "
				 "cl_amd_device_attribute_query && __AMD__";

	assert_condition_is_true(create_binary("hsail64", "Hawaii"), extensions);
	assert_condition_is_true(create_cpu_binary(nullptr, " "), extensions);
	assert_condition_is_true(create_binary("hsail64", "Hawaii"),
				 "__GPU__ && !__CPU__ && __Hawaii__ && __Hawaii && __gfx701__ && "
				 "cl_amd_media_ops && cl_amd_media_ops2");
	assert_condition_is_true(create_binary("amdil", "Tahiti"), "__Tahiti__ && !__Hawaii__");
	assert_condition_is_true(create_cpu_binary(nullptr, " "),
				 "__CPU__ && __X86_64__ && !__X86__ && !__GPU__");
}

static void extension_pragmas_are_accepted(void **state)
{
	static const char *const options[] = { "-Werror -cl-std=CL1.1", "-Werror",
					       "-Werror -cl-std=CL3.0", "-Werror -x clc++" };
	const char *source = "#pragma OPENCL EXTENSION cl_amd_fp64 : enable\n"
			     "#pragma OPENCL EXTENSION cl_amd_printf : enable\n"
			     "#pragma OPENCL EXTENSION cl_amd_vec3 : enable\n"
			     "#pragma OPENCL EXTENSION cl_amd_popcnt : enable\n"
			     "#pragma OPENCL EXTENSION cl_amd_media_ops2 : enable\n"
			     "kernel void k(global double3 *p, uint x) {\n"
			     "	*p = sqrt(*p); printf(\"%u\", popcnt(amd_bfe(x, 3u, 9u))); }";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *bin = build_source("Hawaii", source, options[i]);
		const aclPrintfFmt *formats;

		assert_string_equal(aclGetCompilerLog(cl), "");
		assert_has_text(get_listing(bin, "k"), "_bcnt");
		formats = query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr);
		assert_string_equal(formats->fmtStr, "%u");
		aclBinaryFini(bin);
	}
}

static void amd_fp64_pragma_enables_double_constants(void **state)
{
	static const struct {
		const char *options;
		double expected;
	} rows[] = {
		{ "-cl-std=CL1.0 -Werror -DENABLE", 0.1 },
		{ "-cl-std=CL1.1 -Werror -DENABLE", 0.1 },
		{ "-cl-std=CL1.1 -Werror -DUSE_OPERATOR", 0.1 },
		{ "-cl-std=CL1.1 -w", 0.1F },
	};
	const char *source = "#ifdef ENABLE\n"
			     "#  pragma  OPENCL\tEXTENSION cl_amd_fp64:enable\n"
			     "#elif defined(USE_OPERATOR)\n"
			     "_Pragma(\"OPENCL EXTENSION cl_amd_fp64 : enable\")\n"
			     "#endif\n"
			     "kernel void k(global double *p) { *p = 0.1 * 1; }";

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		double values[] = { 0 };

		run_source(source, rows[i].options, make_range_1d(1, 1), ARGS(BUFFER(values)));
		assert_true(values[0] == rows[i].expected);
	}
}

static void builtins_take_unqualified_pointers(void **state)
{
	static const char *const options[] = { "-x clc++", "-cl-std=CL2.0" };
	const char *source = "__attribute__((noinline)) float split_sum(float *p) {\n"
			     "	float2 pair = vload2(0, p); return fract(pair.x + pair.y, p); }\n"
			     "kernel void k(global float *p) { p[2] = split_sum(p); }";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *bin = build_source("Tahiti", source, options[i]);
		float values[] = { 1.5F, 2.25F, 0 };

		assert_has_text(get_listing(bin, "k"), "buffer_store_");
		aclBinaryFini(bin);
		run_source(source, options[i], make_range_1d(1, 1), ARGS(BUFFER(values)));
		assert_float_equal(values[0], 3, 0);
		assert_float_equal(values[2], 0.75, 0);
	}
}

static void sources_may_define_popcnt(void **state)
{
	int values[] = { 0xf1 };

	run_source("kernel void k(global int *p) { *p = popcnt(*p); }", "", make_range_1d(1, 1),
		   ARGS(BUFFER(values)));
	assert_int_equal(values[0], 5);
	run_source("int popcnt(int x) { return -popcount(x); }\n"
		   "kernel void k(global int *p) { *p = popcnt(*p); }",
		   "", make_range_1d(1, 1), ARGS(BUFFER(values)));
	assert_int_equal(values[0], -2);
}

static void static_cxx_runs_on_the_cpu(void **state)
{
	static const char *const options[] = { "-x clc++", "-xclc++ -O0", "-cl-std=CLC++" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		int values[] = { 0, 3, 4 }, shared[] = { 1000 };

		run_source(cxx_source, options[i], make_range_1d(1, 1),
			   ARGS(BUFFER(values), BUFFER(shared)));
		assert_int_equal(shared[0], 1000 + 40 + 150);
		assert_int_equal(values[0], 18 + 1190 + 3);
	}
}

static void static_cxx_kernels_keep_their_names_on_gpus(void **state)
{
	static const struct {
		const char *chip, *options;
	} rows[] = {
		{ "Tahiti", "-x clc++" },
		{ "Tahiti", "-x clc++ -O0 -g" },
		{ "Hawaii", "-x clc++ -O0" },
		{ "gfx1100", "-cl-std=CLC++2021" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		aclBinary *bin = build_source(rows[i].chip, cxx_source, rows[i].options);

		assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k");
		assert_has_text(get_listing(bin, "k"), "_store_");
		aclBinaryFini(bin);
	}
}

static void unsupported_cxx_is_named_in_the_log(void **state)
{
	static const struct {
		const char *source, *reason;
	} rows[] = {
		{ "template <class T> kernel void add(global T *p) { ++*p; }\n"
		  "template __attribute__((mangled_name(add_int))) kernel void add(global int *p);",
		  "make the template an ordinary function" },
		{ "__attribute__((mangled_name(other))) kernel void k() {}", "mangled_name" },
		{ "int read_value(); struct S { int x; S() : x(read_value()) {} }; global S s;",
		  "give it a constant initialiser" },
		{ "kernel void k(global int *g, local int *l) { *(*g ? (int *)g : (int *)l) = 1; }",
		  "Tahiti has no flat instructions" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		aclBinary *bin = create_source_binary("Tahiti", rows[i].source);

		assert_int_not_equal(aclCompile(cl, bin, "-x clc++ -w -O0", 0, 0, nullptr),
				     ACL_SUCCESS);
		assert_log_has(rows[i].reason);
		aclBinaryFini(bin);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(extension_and_device_macros_are_defined),
		cmocka_unit_test(extension_pragmas_are_accepted),
		cmocka_unit_test(amd_fp64_pragma_enables_double_constants),
		cmocka_unit_test(builtins_take_unqualified_pointers),
		cmocka_unit_test(sources_may_define_popcnt),
		cmocka_unit_test(static_cxx_runs_on_the_cpu),
		cmocka_unit_test(static_cxx_kernels_keep_their_names_on_gpus),
		cmocka_unit_test(unsupported_cxx_is_named_in_the_log),
	};

	return run_with_compiler(tests);
}
