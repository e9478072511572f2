/* SPIR 1.2 as other producers write it, 32-bit and 64-bit. */
#include <stdlib.h>

#include "ir_fixtures.h"

#define SPIR32 "target triple = \"spir-unknown-unknown\"\n"
#define SPIR64 "target triple = \"spir64-unknown-unknown\"\n"

static const char *const width_substitutions[] = {
	"s/TRIPLE/spir-unknown-unknown/; s/SIZE_T/i32/g; s/SIZE_CODE/j/; s/SIZE_WORDS/1/",
	"s/TRIPLE/spir64-unknown-unknown/; s/SIZE_T/i64/g; s/SIZE_CODE/m/; s/SIZE_WORDS/2/",
};

static aclBinary *build_fixture(const char *gpu_chip, const char *file_name, size_t width_index,
				const char *options)
{
	aclBinary *binary = create_ir_binary(
		gpu_chip, aclSPIR, read_ir_fixture(file_name, width_substitutions[width_index]));

	compile_binary(binary, options, ACL_TYPE_SPIR_TEXT, ACL_TYPE_ISA);
	return binary;
}

static void builtins_give_the_specified_results_on_the_cpu(void **state)
{
	static const int expected_integers[] = { 101,	 2, 3, 4, 1, 2, 3, 4,
						 0x7f80, 0, 0, 0, 1, 2, 3, 4 };
	static const float expected_floats[] = { 4, 16, 3, 0, 1.5f, 2.25f, 3.75f, 8, 2, 4 };
	/* 1, 2 and 3. vstorea_half3() leaves the fourth element unchanged. */
	static const uint16_t expected_halves[] = { 0x3c00, 0x4000, 0x4200, 0xabcd };

	for (size_t i = 0; i < ARRAY_SIZE(width_substitutions); i++) {
		aclBinary *binary = build_fixture(nullptr, "builtins.ll", i, "");
		alignas(16) int integers[16] = { 1, 2, 3, 4 };
		float floats[10] = { -4, 16, -3, 0, -1.5f, 2.25f, -3.75f, -8 };
		alignas(8) uint16_t halves[4] = { [3] = 0xabcd };

		run_binary(binary, make_range_1d(1, 1),
			   ARGS(BUFFER(integers), BUFFER(floats), BUFFER(halves)));
		assert_memory_equal(integers, expected_integers, sizeof(integers));
		assert_memory_equal(floats, expected_floats, sizeof(floats));
		assert_memory_equal(halves, expected_halves, sizeof(halves));
		aclBinaryFini(binary);
	}
}

static void builtins_and_local_variables_compile_for_a_gpu(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(width_substitutions); i++) {
		aclBinary *binary = build_fixture("gfx900", "builtins.ll", i, "");
		const aclArgData *arguments = query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr);

		assert_int_equal(arguments[2].arg.pointer.data, DATATYPE_f16);
		assert_has_text(get_listing(binary, "k"),
				"workgroup_group_segment_byte_size = 16\n");
		assert_has_text(get_listing(binary, "k"), "global_atomic_add ");
		aclBinaryFini(binary);
	}
}

/*
 * Returns the kernel's instructions, sorted and without register numbers. Scalar loads are left
 * out, since their merging depends on the images' address space. The caller frees the text.
 */
static char *summarize_instructions(aclBinary *binary)
{
	write_file("listing", get_listing(binary, "k"));
	return strdup(run_command("sed -En '/s_load/d; s/\\b([sv])(\\[[0-9:]+\\]|[0-9]+)/\\1/g; s| "
				  "*//.*||p' listing | sort"));
}

static void images_and_samplers_compile_as_their_source_does(void **state)
{
	aclBinary *reference = build_source("gfx900", read_ir_fixture("images.cl", ""), "");
	char *expected = summarize_instructions(reference);

	assert_has_text(expected, "image_store");
	for (size_t i = 0; i < ARRAY_SIZE(width_substitutions); i++) {
		aclBinary *binary = build_fixture("gfx900", "images.ll", i, "");
		const aclArgData *arguments = query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr);
		char *actual = summarize_instructions(binary);

		assert_int_equal(arguments[0].arg.image.type, ACCESS_TYPE_RO);
		assert_int_equal(arguments[1].type, ARG_TYPE_SAMPLER);
		assert_string_equal(arguments[1].argStr, "sampler");
		assert_int_equal(arguments[2].arg.image.type, ACCESS_TYPE_WO);
		assert_string_equal(actual, expected);
		free(actual);
		aclBinaryFini(binary);
	}
	free(expected);
	aclBinaryFini(reference);
}

static void samplers_compile_without_optimisation(void **state)
{
	aclBinary *binary = build_fixture("gfx900", "images.ll", 0, "-cl-opt-disable");

	assert_has_text(get_listing(binary, "k"), "image_sample");
	aclBinaryFini(binary);
}

static void a_sampler_that_leaves_its_module_is_rejected(void **state)
{
	expect_unsupported(
		create_ir_binary(
			"gfx900", aclSPIR,
			SPIR64
			"declare spir_func void @f(i32)\n"
			"define spir_kernel void @k(i32 %s) !kernel_arg_type !{!\"sampler_t\"} {\n"
			"call spir_func void @f(i32 %s)\nret void }"),
		"sampler parameter 0 of kernel 'k'");
}

static void code_that_depends_on_32_bit_pointers_is_rejected(void **state)
{
	static const struct {
		const char *body, *reason;
	} cases[] = {
		{ "%p = inttoptr i32 %n to ptr addrspace(1)", "casts an integer to a pointer" },
		{ "%p = alloca { i32, [2 x ptr addrspace(1)] }", "has a pointer in a struct" },
		{ "%p = alloca [2 x ptr]\ncall void @llvm.memset.p0.i32(ptr %p, i8 0, i32 8, i1 0)",
		  "accesses stored pointers as bytes" },
		{ "%p = alloca [2 x ptr]\n%q = getelementptr i8, ptr %p, i32 4",
		  "accesses stored pointers as bytes" },
	};
	char text[256];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		snprintf(text, sizeof(text),
			 SPIR32 "define spir_kernel void @k(i32 %%n) {\n%s\nret void }",
			 cases[i].body);
		expect_unsupported(create_ir_binary(nullptr, aclSPIR, text), cases[i].reason);
	}
}

static void a_local_pointer_in_a_struct_is_rejected_for_gpus_only(void **state)
{
	static const char text[] = SPIR64
		"define spir_kernel void @k() {\n%p = alloca { ptr addrspace(3) }\nret void }";
	aclBinary *binary = create_ir_binary(nullptr, aclSPIR, text);

	compile_binary(binary, "", ACL_TYPE_SPIR_TEXT, ACL_TYPE_ISA);
	aclBinaryFini(binary);
	expect_unsupported(create_ir_binary("gfx900", aclSPIR, text),
			   "local pointers are narrower");
}

static void local_pointer_variables_compile_for_a_gpu(void **state)
{
	aclBinary *binary = create_ir_binary(
		"gfx900", aclSPIR,
		SPIR64
		"define spir_kernel void @k(ptr addrspace(3) %l, ptr addrspace(1) %g) {\n"
		"%p = alloca ptr addrspace(3)\n%pp = alloca ptr\n%cast = bitcast ptr %p to ptr\n"
		"store ptr %cast, ptr %pp\nstore ptr addrspace(3) %l, ptr %cast\nret void }");

	compile_binary(binary, "", ACL_TYPE_SPIR_TEXT, ACL_TYPE_ISA);
	aclBinaryFini(binary);
}

static void overloaded_functions_link_across_modules(void **state)
{
	static const char library_text[] = SPIR64
		"define spir_func <2 x i32> @_Z3sumDv2_iDv8_iPKU3AS1i(<2 x i32> %a, <8 x i32> %b, "
		"ptr addrspace(1) %p) {\n"
		"%last = shufflevector <8 x i32> %b, <8 x i32> %b, <2 x i32> <i32 7, i32 6>\n"
		"%sum = add <2 x i32> %a, %last\nret <2 x i32> %sum }";
	static const char source[] = OPENCL(
		__attribute__((overloadable)) int2 sum(int2 a, int8 b, const global int *p);
		kernel void k(global int2 * p) {
			*p = sum(*p, (int8)(0, 0, 0, 0, 0, 0, 10, 20), (const global int *)p);
		});
	aclBinary *library = create_ir_binary(nullptr, aclSPIR, library_text);
	aclBinary *program = create_ir_binary(nullptr, aclSOURCE, source);
	alignas(8) int values[2] = { 1, 2 };

	compile_binary(library, "", ACL_TYPE_SPIR_TEXT, ACL_TYPE_LLVMIR_BINARY);
	compile_binary(program, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, program, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	compile_binary(program, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	run_binary(program, make_range_1d(1, 1), ARGS(BUFFER(values)));
	assert_memory_equal(values, ((int[]){ 21, 12 }), sizeof(values));
	aclBinaryFini(program);
	aclBinaryFini(library);
}

static void only_32_bit_spir_compiles_for_32_bit_x86(void **state)
{
	static const char text[] = SPIR32 "declare spir_func i32 @_Z13get_global_idj(i32)\n"
					  "define spir_kernel void @k(ptr addrspace(1) %p) {\n"
					  "%id = call spir_func i32 @_Z13get_global_idj(i32 0)\n"
					  "store i32 %id, ptr addrspace(1) %p\nret void }";
	aclBinary *binary = create_binary("x86", "Generic");

	assert_ok(aclInsertSection(cl, binary, text, strlen(text), aclSPIR));
	compile_binary(binary, "", ACL_TYPE_SPIR_TEXT, ACL_TYPE_ISA);
	assert_string_equal(query_info(binary, RT_KERNEL_NAMES, nullptr, nullptr), "k");
	assert_ok(aclInsertSection(cl, binary, SPIR64, strlen(SPIR64), aclSPIR));
	expect_unsupported(binary, "64-bit SPIR cannot be compiled for 32-bit x86");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(builtins_give_the_specified_results_on_the_cpu),
		cmocka_unit_test(builtins_and_local_variables_compile_for_a_gpu),
		cmocka_unit_test(images_and_samplers_compile_as_their_source_does),
		cmocka_unit_test(samplers_compile_without_optimisation),
		cmocka_unit_test(a_sampler_that_leaves_its_module_is_rejected),
		cmocka_unit_test(code_that_depends_on_32_bit_pointers_is_rejected),
		cmocka_unit_test(a_local_pointer_in_a_struct_is_rejected_for_gpus_only),
		cmocka_unit_test(local_pointer_variables_compile_for_a_gpu),
		cmocka_unit_test(overloaded_functions_link_across_modules),
		cmocka_unit_test(only_32_bit_spir_compiles_for_32_bit_x86),
	};

	return run_with_compiler(tests);
}
