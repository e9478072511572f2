/* Each build option is obeyed or rejected. */
#include "common.h"

static const char sqrt_source[] = "kernel void k(global float *p) { p[0] = sqrt(p[1]) / p[2]; }";

static void assert_options_rejected(aclBinary *bin, const char *options, const char *reason)
{
	assert_int_equal(aclCompile(cl, bin, options, ACL_TYPE_DEFAULT, ACL_TYPE_ISA, nullptr),
			 ACL_INVALID_OPTION);
	assert_has_text(aclGetCompilerLog(cl), reason);
	aclBinaryFini(bin);
}

static const char *get_assembly(aclBinary *bin, const char *options)
{
	compile_binary(bin, options, ACL_TYPE_DEFAULT, ACL_TYPE_ASM_TEXT);
	return aclRetrieveType(cl, bin, nullptr, nullptr, ACL_TYPE_ASM_TEXT, nullptr);
}

enum { STAGE_COMPILE, STAGE_LINK, STAGE_LOWER, STAGE_COUNT };

/* Passes `options` only to `stage`. The caller runs STAGE_LOWER. */
static aclBinary *compile_and_link(const char *chip, const char *source, const char *options,
				   int stage)
{
	aclBinary *bin = create_source_binary(chip, source);

	compile_binary(bin, stage == STAGE_COMPILE ? options : "", ACL_TYPE_OPENCL,
		       ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, bin, 0, nullptr, ACL_TYPE_LLVMIR_BINARY,
			  stage == STAGE_LINK ? options : "", nullptr));
	return bin;
}

static void options_select_the_subtarget_at_any_stage(void **state)
{
	static const struct {
		const char *chip, *options, *expected;
	} rows[] = {
		{ "gfx1030", "", ".amdhsa_wavefront_size32 1" },
		{ "gfx1030", "-mwavefrontsize64", ".amdhsa_wavefront_size32 0" },
		{ "gfx1100", "-force-wave-size-32", ".amdhsa_wavefront_size32 1" },
		{ "gfx1100", "-force-wgp-mode", ".amdhsa_workgroup_processor_mode 1" },
		{ "gfx1100", "-mcumode", ".amdhsa_workgroup_processor_mode 0" },
		{ "gfx900", "-xnack", "--gfx900:xnack+\"" },
		{ "Carrizo", "-sc-xnack-iommu", "--gfx801:xnack+\"" },
		{ "gfx90a:sramecc-", "-mno-xnack", "--gfx90a:sramecc-:xnack-\"" },
		{ "gfx942:xnack+:sramecc+", "", "--gfx942:sramecc+:xnack+\"" },
		{ "gfx900", "-cl-denorms-are-zero", ".amdhsa_float_denorm_mode_32 0" },
		{ "gfx900", "-cl-fp32-correctly-rounded-divide-sqrt", "v_div_fixup_f32" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		for (int stage = 0; stage < STAGE_COUNT; stage++) {
			aclBinary *bin =
				compile_and_link(rows[i].chip, sqrt_source, rows[i].options, stage);

			assert_has_text(
				get_assembly(bin, stage == STAGE_LOWER ? rows[i].options : ""),
				rows[i].expected);
			aclBinaryFini(bin);
		}
}

static void levels_and_math_options_apply_at_any_stage(void **state)
{
	static const char *const options[] = { "-O1", "-Os", "-cl-no-signed-zeros",
					       "-cl-finite-math-only",
					       "-cl-unsafe-math-optimizations" };
	const char *source = "kernel void k(global float *p, int n) {\n"
			     "	for (int i = 0; i < 24; i++) p[n * i] = p[i] * 3 * 5;\n"
			     "	p[0] = p[1] + 0.0f; p[2] = p[3] != p[3]; }";
	aclBinary *baseline = build_source("gfx1030", source, "");
	char *default_listing = strdup(get_listing(baseline, "k"));

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *expected = build_source("gfx1030", source, options[i]);
		char *expected_listing = strdup(get_listing(expected, "k"));

		assert_string_not_equal(expected_listing, default_listing);
		for (int stage = 0; stage < STAGE_COUNT; stage++) {
			aclBinary *bin = compile_and_link("gfx1030", source, options[i], stage);

			compile_binary(bin, stage == STAGE_LOWER ? options[i] : "",
				       ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
			assert_string_equal(get_listing(bin, "k"), expected_listing);
			aclBinaryFini(bin);
		}
		free(expected_listing);
		aclBinaryFini(expected);
	}
	assert_ok(aclLink(cl, baseline, 0, nullptr, ACL_TYPE_LLVMIR_BINARY, "-O1", nullptr));
	assert_ok(aclLink(cl, baseline, 0, nullptr, ACL_TYPE_LLVMIR_BINARY, "-O3", nullptr));
	compile_binary(baseline, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	assert_string_equal(get_listing(baseline, "k"), default_listing);
	free(default_listing);
	aclBinaryFini(baseline);
}

static void the_cg_stage_rejects_options_that_it_was_built_without(void **state)
{
	static const char *const options[] = { "-mwavefrontsize64", "-cl-denorms-are-zero",
					       "-cl-fp32-correctly-rounded-divide-sqrt",
					       "-cl-finite-math-only", "-cl-fast-relaxed-math" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *bin = build_source("gfx1030", sqrt_source, options[i]);

		compile_binary(bin, options[i], ACL_TYPE_CG, ACL_TYPE_ISA);
		aclBinaryFini(bin);
		assert_options_rejected(build_source("gfx1030", sqrt_source, ""), options[i],
					"the CG stage was built without");
	}
}

static void a_debug_option_without_effect_gives_a_warning(void **state)
{
	aclBinary *bin = build_source("gfx900", sqrt_source, "");

	compile_binary(bin, "-g", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	assert_has_text(aclGetCompilerLog(cl), "warning: -g has no effect");
	compile_binary(bin, "-g", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_string_equal(aclGetCompilerLog(cl), "");
	aclBinaryFini(bin);
}

static void wavefront_size_reaches_the_macros_and_builtins(void **state)
{
	const char *source = "kernel void k(global uint *p) { *p = 0x1000 + 0x100 * "
			     "__AMDGCN_WAVEFRONT_SIZE + get_max_sub_group_size(); }\n"
			     "kernel void other(void) {}";
	aclBinary *bin = create_source_binary("gfx1100", source);

	assert_has_text(get_assembly(bin, "-cl-std=CL2.0 -mwavefrontsize64"), "0x5000");
	assert_has_text(get_assembly(bin, ""), ".amdhsa_wavefront_size32 0");
	aclBinaryFini(bin);
}

static void link_options_do_not_relax_modules_linked_later(void **state)
{
	aclBinary *library = create_source_binary("gfx900", "void f(void) {}");
	aclBinary *bin = create_source_binary("gfx900", sqrt_source);

	compile_binary(library, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, library, 0, nullptr, ACL_TYPE_LLVMIR_BINARY, "-cl-denorms-are-zero",
			  nullptr));
	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, bin, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	assert_has_text(get_assembly(bin, ""), ".amdhsa_float_denorm_mode_32 3");
	aclBinaryFini(library);
	aclBinaryFini(bin);
}

static void options_that_cannot_be_obeyed_are_rejected(void **state)
{
	static const struct {
		const char *chip, *options, *reason;
	} rows[] = {
		{ "gfx900", "-force-wave-size-32", "not supported for gfx900" },
		{ "gfx900", "-force-wgp-mode", "not supported for gfx900" },
		{ "gfx1250", "-mwavefrontsize64", "not supported for gfx1250" },
		{ "gfx1030", "-xnack", "not supported for gfx1030" },
		{ "gfx90a:xnack-", "-mxnack", "not supported for gfx90a:xnack-" },
		{ "gfx1030", "-mwavefrontsize64 -force-wave-size-32", "conflicts with" },
		{ "gfx900", "-m32", "-m32" },
		{ "gfx900", "-Wp,-DN=1", "-Wp,-DN=1" },
		{ "gfx900", "-fsc-unknown", "-fsc-unknown" },
		{ "gfx900", "-unroll-count", "-unroll-count" },
		{ "gfx900", "-mcode-object-version=5", "-mcode-object-version=5" },
	};
	aclBinary *bin = create_source_binary("gfx1030", sqrt_source);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_options_rejected(create_source_binary(rows[i].chip, ""), rows[i].options,
					rows[i].reason);
	compile_binary(bin, "-mwavefrontsize64", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_options_rejected(bin, "-mno-wavefrontsize64", "the IR was compiled with");
	assert_options_rejected(build_source("gfx900", sqrt_source, ""), "-E", "need OpenCL C");
}

static void amd_options_without_effect_give_a_warning(void **state)
{
	static const char *const options[] = {
		"-fsc-use-mubuf", "-fno-alias",	  "-unroll-count=4",	"--sr-threshold=64",
		"-kernel-cache",  "-save-temps",  "-save-temps=prefix", "-fuse-native=sin",
		"-Wb,-licm=0,-x", "-Wh,-verbose", "-fbin-gpu64",	"-msmall-global-objects",
	};
	aclBinary *bin = create_source_binary("gfx900", "");

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		compile_binary(bin, options[i], ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
		assert_has_text(aclGetCompilerLog(cl), options[i]);
		assert_has_text(aclGetCompilerLog(cl), "' has no effect\n");
	}
	compile_binary(bin, "-fsc-use-mubuf -w", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_string_equal(aclGetCompilerLog(cl), "");
	aclBinaryFini(bin);
}

static void amd_options_reach_the_front_end(void **state)
{
	const char *source = "#if A + B != 3 || __IMAGE_SUPPORT__ || !FP_FAST_FMAF || FP_FAST_FMA\n"
			     "#error\n#endif\n"
			     "int add(int x) { return x + 0x1234; }\n"
			     "kernel void k(global int *p) { *p = add(*p); }";
	aclBinary *bin = build_source("Fiji", source,
				      "-Wf,-DA=1,--edg-option,-DB=2 -mno-image-support -mfast-fmaf "
				      "-mno-fast-fma -fno-inline -Og -O");

	assert_string_equal(aclGetCompilerLog(cl),
			    "warning: the option '--edg-option' has no effect\n");
	assert_has_text(get_listing(bin, "k"), "s_swappc_b64");
	aclBinaryFini(bin);
}

static void inline_functions_link_without_optimisation(void **state)
{
	static const char *const options[] = { "-O0", "-cl-opt-disable -g" };
	const char *source = "#ifdef __OPTIMIZE__\n#error\n#endif\n"
			     "inline int add(int x) { return x + 0x1234; }\n"
			     "extern inline int twice(int x) { return add(add(x)); }\n"
			     "kernel void k(global int *p) { *p = twice(*p); }";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *bin = build_source("gfx1030", source, options[i]);

		assert_has_text(strstr(get_listing(bin, "k"), "\nadd:\n"), "0x1234");
		aclBinaryFini(bin);
	}
}

static void inline_kernels_and_noinline_functions_are_emitted(void **state)
{
	const char *source =
		"inline __attribute__((noinline)) int add(int x) { return x + 0x1234; }\n"
		"inline kernel void NAME(global int *p) { *p = add(*p); }";
	aclBinary *bin = compile_and_link("gfx1030", source, "-DNAME=k", STAGE_COMPILE);
	aclBinary *library = compile_and_link("gfx1030", source, "-DNAME=other -O0", STAGE_COMPILE);

	assert_ok(aclLink(cl, bin, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k other");
	assert_has_text(strstr(get_listing(bin, "k"), "\nadd:\n"), "0x1234");
	aclBinaryFini(library);
	aclBinaryFini(bin);
}

static void syntax_check_leaves_the_binary_unchanged(void **state)
{
	aclBinary *bin =
		create_source_binary("gfx900", "void f(void);\nkernel void k() { f(); N; 2; }");

	compile_binary(bin, "-fsyntax-only -DN=1", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_has_text(aclGetCompilerLog(cl), "warning: expression result unused");
	assert_false(has_section(bin, aclLLVMIR));
	assert_false(has_section(bin, aclCOMMENT));
	assert_int_equal(aclCompile(cl, bin, "-fsyntax-only", 0, 0, nullptr), ACL_FRONTEND_FAILURE);
	assert_has_text(aclGetCompilerLog(cl), ":2:24: error: use of undeclared identifier 'N'");
	aclBinaryFini(bin);
}

static void preprocessed_source_compiles_again(void **state)
{
	aclBinary *bin = create_source_binary(
		"gfx900",
		"kernel void NAME(global uint *p) { *p = UCHAR_MAX + memory_order_relaxed; }");

	compile_binary(bin, "-E -DNAME=k -cl-std=CL2.0", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_has_text(aclExtractSection(cl, bin, nullptr, aclSOURCE, nullptr),
			"kernel void k(global uint *p) { *p = 255 +");
	assert_false(has_section(bin, aclTEXT));
	compile_binary(bin, "-cl-std=CL2.0", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	aclBinaryFini(bin);
}

static void included_headers_are_listed(void **state)
{
	static const char expected[] = "my dir/outer.h\0my dir/inner.h";
	const char *name = "__Understudy_dependencies";
	const void *list;
	aclBinary *bin;
	size_t size;

	run_command("mkdir 'my dir'");
	write_file("my dir/outer.h", "#include \"inner.h\"\n#include \"inner.h\"\n");
	write_file("my dir/inner.h", "");
	bin = build_source("gfx900", "#include <outer.h>\n", "-MD -Imissing -I \"my dir\"");
	list = aclExtractSymbol(cl, bin, &size, aclCOMMENT, name, nullptr);
	assert_int_equal(size, sizeof(expected));
	assert_memory_equal(list, expected, sizeof(expected));
	compile_binary(bin, "-I \"my dir\"", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_null(aclExtractSymbol(cl, bin, nullptr, aclCOMMENT, name, nullptr));
	assert_ok(aclSetType(cl, bin, nullptr, ACL_TYPE_OPENCL, " ", 1));
	compile_binary(bin, "-MD -fsyntax-only", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_non_null(aclExtractSymbol(cl, bin, &size, aclCOMMENT, name, nullptr));
	assert_int_equal(size, 0);
	assert_true(query_flag(bin, RT_CONTAINS_OPTIONS));
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_select_the_subtarget_at_any_stage),
		cmocka_unit_test(levels_and_math_options_apply_at_any_stage),
		cmocka_unit_test(the_cg_stage_rejects_options_that_it_was_built_without),
		cmocka_unit_test(a_debug_option_without_effect_gives_a_warning),
		cmocka_unit_test(wavefront_size_reaches_the_macros_and_builtins),
		cmocka_unit_test(link_options_do_not_relax_modules_linked_later),
		cmocka_unit_test(options_that_cannot_be_obeyed_are_rejected),
		cmocka_unit_test(amd_options_without_effect_give_a_warning),
		cmocka_unit_test(amd_options_reach_the_front_end),
		cmocka_unit_test(inline_functions_link_without_optimisation),
		cmocka_unit_test(inline_kernels_and_noinline_functions_are_emitted),
		cmocka_unit_test(syntax_check_leaves_the_binary_unchanged),
		cmocka_unit_test(preprocessed_source_compiles_again),
		cmocka_unit_test(included_headers_are_listed),
	};

	return run_with_compiler(tests);
}
