/* aclLink() of HSAIL modules. */
#include "../cpu/program.h"
#include "internal/util.h"

#define HEADER "module &m:1:0:$full:$large:$default;\n"

/* Each module has its own &addend, and the name that a renaming would try first is taken. */
static const char caller[] = "// &addend\n" HEADER "extension \"IMAGE\";\n"
			     "global_u32 &addend = 100; global_u32 &addend.1 = 7;\n"
			     "decl prog function &add(arg_u32 %sum)(arg_u32 %x);\n"
			     "prog kernel &k(kernarg_u64 %out) {\n"
			     "	ld_global_u32 $s0, [&addend];\n"
			     "	{ arg_u32 %sum; arg_u32 %x; st_arg_u32 $s0, [%x];\n"
			     "	  call &add(%sum)(%x); ld_arg_u32 $s0, [%sum]; }\n"
			     "	ld_kernarg_u64 $d0, [%out]; st_global_u32 $s0, [$d0]; ret;\n"
			     "};";
static const char callee[] =
	HEADER "extension \"IMAGE\";\r\n"
	       "// ends with CR\r"
	       "pragma \"}; \\\" &addend\"; /* }; */ global_u32 &addend = 23;\r\n"
	       "prog function &add(arg_u32 %sum)(arg_u32 %x) {\r\n"
	       "	ld_arg_u32 $s0, [%x]; ld_global_u32 $s1, [&addend];\r\n"
	       "	add_u32 $s0, $s0, $s1; st_arg_u32 $s0, [%sum]; ret;\r\n"
	       "}; // no final newline";

static aclBinary *create_module(const char *text)
{
	aclTargetInfo host = launch_get_host_target();
	aclBinary *bin = create_binary("x86-64", aclGetChip(&host));

	assert_ok(aclSetType(cl, bin, nullptr, ACL_TYPE_HSAIL_TEXT, text, strlen(text)));
	return bin;
}

static void a_kernel_calls_a_function_of_another_module(void **state)
{
	for (aclType mode = ACL_TYPE_HSAIL_TEXT; mode <= ACL_TYPE_HSAIL_BINARY; mode++) {
		aclBinary *bin = create_module(caller), *library = create_module(callee);
		int result = 0;

		if (mode == ACL_TYPE_HSAIL_BINARY)
			assert_ok(aclConvertType(cl, library, nullptr, ACL_TYPE_HSAIL_TEXT));
		assert_ok(aclLink(cl, bin, 1, &library, mode, "", nullptr));
		assert_int_equal(query_flag(bin, RT_CONTAINS_BRIG), mode == ACL_TYPE_HSAIL_BINARY);
		assert_int_equal(query_flag(bin, RT_CONTAINS_HSAIL), mode == ACL_TYPE_HSAIL_TEXT);
		compile_binary(bin, "", mode, ACL_TYPE_ISA);
		run_binary(bin, make_range_1d(1, 1), ARGS(&(void *){ &result }));
		assert_int_equal(result, 123);
		aclBinaryFini(library);
		aclBinaryFini(bin);
	}
}

static void compiled_modules_replace_the_source_as_the_default_input(void **state)
{
	aclBinary *bins[] = {
		create_source_binary("Fiji", "static constant int t[] = { 1, 2 }; kernel void "
					     "a(global int *p) { *p = t[*p]; }"),
		create_source_binary("Fiji", "static constant int t[] = { 3, 4 }; kernel void "
					     "b(global int *p) { *p = t[*p]; }"),
	};

	compile_binary(bins[0], "", ACL_TYPE_OPENCL, ACL_TYPE_HSAIL_BINARY);
	compile_binary(bins[1], "", ACL_TYPE_OPENCL, ACL_TYPE_HSAIL_TEXT);
	assert_ok(aclLink(cl, bins[0], ARRAY_SIZE(bins), bins, ACL_TYPE_HSAIL_BINARY, "", nullptr));
	compile_binary(bins[0], "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	assert_string_equal(query_info(bins[0], RT_KERNEL_NAMES, nullptr, nullptr), "a b");
	aclBinaryFini(bins[0]);
	aclBinaryFini(bins[1]);
}

static void incompatible_modules_are_rejected_with_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{ caller, "modules 1 and 2 both define '&k'" },
		{ HEADER "kernel &k() { ret; };", "modules 1 and 2 both define '&k'" },
		{ "module &m:1:0:$full:$small:$default;",
		  "module 2 has ':1:0:$full:$small:$default'" },
		{ "kernel &other() { ret; };", "module 2 does not begin with a module header" },
	};
	aclBinary *bin = create_module(caller);

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		aclBinary *library = create_module(cases[i][0]);

		assert_int_equal(aclLink(cl, bin, 1, &library, ACL_TYPE_HSAIL_TEXT, "", nullptr),
				 ACL_LINKER_ERROR);
		assert_log_has(cases[i][1]);
		aclBinaryFini(library);
	}
	assert_string_equal(
		aclRetrieveType(cl, bin, nullptr, nullptr, ACL_TYPE_HSAIL_TEXT, nullptr), caller);
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_calls_a_function_of_another_module),
		cmocka_unit_test(compiled_modules_replace_the_source_as_the_default_input),
		cmocka_unit_test(incompatible_modules_are_rejected_with_the_reason),
	};

	return run_with_compiler(tests);
}
