/* Where LLVM 22 and the device libraries would give wrong or slow GPU code by default. */
#include "common.h"

static void assert_code_has(const char *chip, const char *source, const char *options,
			    const char *expected, const char *unexpected)
{
	aclBinary *bin = build_source(chip, source, options);
	const char *listing = get_listing(bin, "k");

	assert_has_text(listing, expected);
	if (strstr(listing, unexpected))
		fail_msg("%s has \"%s\" in: %s", chip, unexpected, listing);
	aclBinaryFini(bin);
}

static void every_processor_of_llvm_is_a_target(void **state)
{
	char *names = strdup(run_command("clang-22 --target=amdgcn --print-supported-cpus 2>&1 | "
					 "grep -oE 'gfx[0-9a-f]+$'"));
	size_t count = 0;

	for (char *rest = names, *name; (name = strtok_r(rest, "\n", &rest)); count++)
		if (!aclGetTargetInfo("hsail64", name, nullptr).chip_id &&
		    !aclGetTargetInfo("amdil64", name, nullptr).chip_id)
			fail_msg("%s is not a target", name);
	assert_true(count > 40);
	free(names);
}

static void half_products_keep_the_sign_of_zero(void **state)
{
	static const char *const chips[] = { "gfx906", "gfx1100" };
	static const char *const sources[] = {
		"kernel void k(global half *h, float a, float b) { vstore_half(a * b, 0, h); }",
		"kernel void k(global half *h, float4 a, float4 b) { vstore_half4(-(a * b), 0, h); "
		"}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		for (size_t j = 0; j < ARRAY_SIZE(sources); j++)
			assert_code_has(chips[i], sources[j], "", "v_cvt_f16_f32", "_mix");
}

static void ir_without_a_code_object_version_gets_version_4(void **state)
{
	const char *text = "define amdgpu_kernel void @k() { ret void }";
	aclBinary *bin = create_binary("hsail64", "gfx1100");

	assert_ok(aclSetType(cl, bin, nullptr, ACL_TYPE_LLVMIR_TEXT, text, strlen(text)));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_TEXT, ACL_TYPE_ASM_TEXT);
	assert_has_text(aclExtractSection(cl, bin, nullptr, aclASTEXT, nullptr),
			".amdhsa_code_object_version 4");
	aclBinaryFini(bin);
}

static void chips_without_image_instructions_reject_images(void **state)
{
	static const char *const chips[] = { "gfx942", "gfx950", "gfx1250" };
	static const char *const sources[] = {
		"kernel void k(read_only image2d_t i, global float4 *p) { *p = read_imagef(i, "
		"(int2)0); }",
		"kernel void a() {} kernel void k(write_only image2d_t i) { write_imagef(i, "
		"(int2)0, (float4)1); }",
	};
	const char *guarded = "#if __IMAGE_SUPPORT__ || __opencl_c_images\n#error\n#endif\n";

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(sources); j++) {
			aclBinary *bin = create_source_binary(chips[i], sources[j]);

			assert_int_equal(aclCompile(cl, bin, "", 0, 0, nullptr), ACL_UNSUPPORTED);
			assert_has_text(aclGetCompilerLog(cl), "'k' reads or writes an image");
			aclBinaryFini(bin);
		}
		aclBinaryFini(build_source(chips[i], guarded, "-cl-std=CL3.0"));
	}
	assert_code_has("gfx90a", sources[0], "", "image_load", ".long");
}

static void nested_minimums_compile_for_gfx6_and_gfx7(void **state)
{
	const char *source =
		"kernel void k(global float *p, float a, float b) {\n"
		"float x = p[get_local_id(0)]; x = x > a ? a : x; *p = x > b ? b : x; }";

	assert_code_has("gfx600", source, "", "v_min_legacy_f32", ".long");
	assert_code_has("gfx700", source, "", "v_min_legacy_f32", ".long");
}

static void builtins_accept_generic_pointers(void **state)
{
	const char *source =
		"kernel void k(global float4 *g, global atomic_int *a, global clk_event_t *e, "
		"queue_t q) {\n"
		"	generic float4 *p = g; generic int *expected = (global int *)(g + 9);\n"
		"	p[0] = sincos(p[1], p + 2) + vload4(3, (const float *)p) + frexp(p[4], "
		"(int4 *)p);\n"
		"	atomic_compare_exchange_strong((generic atomic_int *)a, expected, 1);\n"
		"	enqueue_marker(q, 1, e, e + 1);\n"
		"}";

	assert_code_has("gfx900", source, "-cl-std=CL2.0", "atomic_cmpswap", ".long");
}

static void builtins_are_inlined_in_any_denormal_mode(void **state)
{
	/* bitselect() for vectors is an alias in the libraries. */
	const char *source = "kernel void k(global int2 *p) { p[get_global_id(0)] = "
			     "bitselect(p[1], p[2], p[3]); }";

	assert_code_has("gfx600", source, "", "s_endpgm", "s_swappc");
	assert_code_has("gfx803", source, "", "s_endpgm", "s_swappc");
	assert_code_has("gfx1030", source, "-cl-denorms-are-zero", "s_endpgm", "s_swappc");
}

static void atomics_are_single_instructions(void **state)
{
	const char *source = "kernel void k(global int *p) { p += get_local_id(0);\n"
			     "atomic_sub(p, 2); atomic_max(p + 1, 3); atomic_or(p + 2, 4); }";

	assert_code_has("gfx1030", source, "", "global_atomic_smax", "cmpswap");
	assert_code_has("gfx1100", source, "", "global_atomic_max_i32", "cmpswap");
}

static void sub_group_functions_compile_without_optimisation(void **state)
{
	static const char *const chips[] = { "gfx700", "gfx942", "gfx1201" };
	const char *source = "kernel void k(global int *p) { *p = "
			     "sub_group_reduce_add(p[get_sub_group_local_id()]); }";

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++)
		assert_code_has(chips[i], source, "-cl-std=CL2.0 -O0", "s_endpgm", ".long");
}

static void printf_compiles_for_gfx6_without_optimisation(void **state)
{
	assert_code_has("gfx600", "kernel void k(int n) { printf(\"%d\", n); }", "-O0",
			"buffer_atomic_cmpswap", ".long");
}

/* Version 6 of the device libraries reads this constant. */
static void the_wavefront_size_has_a_logarithm_constant(void **state)
{
	const char *source =
		"extern constant uint __oclc_wavefrontsize_log2;\n"
		"kernel void k(global int *p) { *p = 0x1000 + __oclc_wavefrontsize_log2; }";

	assert_code_has("gfx1100", source, "", "0x1005", ".long");
	assert_code_has("gfx1100", source, "-mwavefrontsize64", "0x1006", ".long");
}

static void incompatible_pointers_are_a_warning(void **state)
{
	aclBinaryFini(build_source("gfx900", "void f(int *p) { float *q = p; }", ""));
	assert_has_text(aclGetCompilerLog(cl), "warning: incompatible pointer types");
}

static void kernels_have_no_second_copy(void **state)
{
	aclBinary *bin = build_source("gfx900", saxpy_source, "");

	save_section(bin, aclTEXT, "code");
	assert_string_equal(run_command("llvm-nm-22 code | awk '$2 ~ /[Tt]/ { print $3 }'"),
			    "saxpy\n");
	aclBinaryFini(bin);
}

static void aligned_half3_stores_write_three_values(void **state)
{
	static const char *const options[] = { "-DSTORE=vstorea_half3 -DTYPE=float3",
					       "-DSTORE=vstorea_half3_rtz -DTYPE=double3" };
	/* Element 7 is the padding of the second half3. The optimiser folds the load of it. */
	const char *source = "kernel void k(global ushort *p, TYPE v) {\n"
			     "	p[7] = 0x1234; STORE(v, 1, (global half *)p); p[9] = p[7] + 1; }";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		assert_code_has("gfx900", source, options[i], "0x1235", "offset:6");
}

/* The libraries and the hardware must agree on whether denormals are flushed. */
static void builtins_follow_the_kernels_denormal_mode(void **state)
{
	static const struct {
		const char *chip, *options, *mode, *value;
	} rows[] = {
		{ "Carrizo", "", "denorm_mode_32 3", "0x1000" },
		{ "Fiji", "", "denorm_mode_32 0", "0x1001" },
		{ "gfx900", "-cl-denorms-are-zero", "denorm_mode_32 0", "0x1001" },
	};
	const char *source = "extern constant bool __oclc_daz_opt;\n"
			     "kernel void k(global int *p) { *p = 0x1000 + __oclc_daz_opt; }";

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		aclBinary *bin = create_source_binary(rows[i].chip, source);
		const char *text;

		compile_binary(bin, rows[i].options, ACL_TYPE_OPENCL, ACL_TYPE_ASM_TEXT);
		text = aclExtractSection(cl, bin, nullptr, aclASTEXT, nullptr);
		assert_has_text(text, rows[i].mode);
		assert_has_text(text, rows[i].value);
		aclBinaryFini(bin);
	}
}

/* OpenCL C leaves only the value unspecified, so the stores around it must remain. */
static void invalid_divisions_and_conversions_keep_stores(void **state)
{
	static const char *const statements[] = {
		"p[64 / 0 > n ? 1 : 2] = 0x1234;",
		"int zero = 0; if (64 % zero > n) p[0] = 0x1234; else p[1] = 0x1234;",
		"float huge = 1e20f; if ((int)huge > n) p[0] = 0x1234; else p[1] = 0x1234;",
		"if (convert_uint(-5.0f) > n) p[0] = 0x1234; else p[1] = 0x1234;",
		"if (p[2]) { n = 0; p[1] = 0x1234; } p[0] = 64 / n;",
	};

	for (size_t i = 0; i < ARRAY_SIZE(statements); i++) {
		char source[256];
		aclBinary *bin;

		snprintf(source, sizeof(source), "kernel void k(global int *p, int n) { %s }",
			 statements[i]);
		bin = build_source("gfx900", source, "-w");
		assert_has_text(get_listing(bin, "k"), "0x1234");
		aclBinaryFini(bin);
	}
}

/* Each condition holds for some `n`, and only if the builtin's intermediate result overflows. */
static void integer_builtins_are_defined_at_their_limits(void **state)
{
	static const char *const conditions[] = {
		"abs(n) > INT_MAX",
		"abs((long)n << 32) > LONG_MAX",
		"abs((int2)n).x > INT_MAX",
		"abs_diff(n, p[1]) > INT_MAX",
		"abs_diff((long)n << 32, (long)p[1] << 32) > LONG_MAX",
		"mad24(1, 1, n) < n",
		"mad_hi(1 << 16, 1 << 16, n) < n",
	};
	static const char *const chips[] = { "gfx900", "gfx1100" };

	for (size_t i = 0; i < ARRAY_SIZE(conditions); i++) {
		char source[256];
		aclBinary *bin;

		snprintf(source, sizeof(source),
			 "kernel void k(global int *p, int n) { if (%s) p[0] = 0x1234; }",
			 conditions[i]);
		bin = build_source(chips[i % ARRAY_SIZE(chips)], source, "");
		assert_has_text(get_listing(bin, "k"), "0x1234");
		aclBinaryFini(bin);
	}
}

static void work_groups_above_1024_work_items_are_rejected(void **state)
{
	const char *source = "__attribute__((reqd_work_group_size(32, Y, 1))) kernel void k() {}";
	aclBinary *bin = create_source_binary("gfx900", source);

	assert_int_equal(aclCompile(cl, bin, "-DY=33", 0, 0, nullptr), ACL_UNSUPPORTED);
	assert_has_text(aclGetCompilerLog(cl), "'k' requires a work-group of 1056 work-items");
	assert_ok(aclCompile(cl, bin, "-DY=32", 0, 0, nullptr));
	aclBinaryFini(bin);
}

static void saturating_conversions_turn_nan_into_zero(void **state)
{
	assert_code_has("gfx900",
			"kernel void k(global int *p) { *p = 0x1234 + convert_int_sat(NAN) + "
			"convert_char2_sat_rte((double2)NAN).y + (convert_long_sat(NAN) != 0); }",
			"", "0x1234", "v_cvt");
}

static void gfx6_rejects_a_pointer_of_unknown_address_space(void **state)
{
	aclBinary *bin = create_source_binary(
		"gfx600", "kernel void k(global int *g, local int *l) { volatile int *p = *g ? "
			  "(int *)g : (int *)l; *p = 1; }");

	assert_int_equal(aclCompile(cl, bin, "-cl-std=CL2.0", 0, 0, nullptr), ACL_UNSUPPORTED);
	assert_has_text(aclGetCompilerLog(cl), "has no flat instructions");
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_processor_of_llvm_is_a_target),
		cmocka_unit_test(half_products_keep_the_sign_of_zero),
		cmocka_unit_test(ir_without_a_code_object_version_gets_version_4),
		cmocka_unit_test(chips_without_image_instructions_reject_images),
		cmocka_unit_test(nested_minimums_compile_for_gfx6_and_gfx7),
		cmocka_unit_test(builtins_accept_generic_pointers),
		cmocka_unit_test(builtins_are_inlined_in_any_denormal_mode),
		cmocka_unit_test(atomics_are_single_instructions),
		cmocka_unit_test(sub_group_functions_compile_without_optimisation),
		cmocka_unit_test(printf_compiles_for_gfx6_without_optimisation),
		cmocka_unit_test(the_wavefront_size_has_a_logarithm_constant),
		cmocka_unit_test(incompatible_pointers_are_a_warning),
		cmocka_unit_test(kernels_have_no_second_copy),
		cmocka_unit_test(aligned_half3_stores_write_three_values),
		cmocka_unit_test(builtins_follow_the_kernels_denormal_mode),
		cmocka_unit_test(work_groups_above_1024_work_items_are_rejected),
		cmocka_unit_test(saturating_conversions_turn_nan_into_zero),
		cmocka_unit_test(gfx6_rejects_a_pointer_of_unknown_address_space),
		cmocka_unit_test(invalid_divisions_and_conversions_keep_stores),
		cmocka_unit_test(integer_builtins_are_defined_at_their_limits),
	};

	return run_with_compiler(tests);
}
