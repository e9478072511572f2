/* The LLVM IR that AMD's drivers stored in their binaries. */
#include "ir_fixtures.h"

/* Deletes the second kernel's annotations and parameters, since the CPU target has no images. */
#define WITHOUT_IMAGES "/annotations.__OpenCL_copy/d; s/(ptr addrspace(1) %picture, i32 %mode)/()/"

static aclBinary *create_driver_binary(const char *gpu_chip, const char *file_name,
				       const char *sed_script)
{
	static const char comment[] = "@(#) OpenCL 1.2 AMD-APP";
	aclBinary *binary =
		create_ir_binary(gpu_chip, aclLLVMIR, read_ir_fixture(file_name, sed_script));

	assert_ok(aclInsertSection(cl, binary, comment, strlen(comment), aclCOMMENT));
	return binary;
}

static void gpu_ir_rebuilds_with_its_annotations(void **state)
{
	aclBinary *binary = create_driver_binary("Bonaire", "amd_gpu.ll", "");
	const aclArgData *arguments;

	compile_binary(binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	assert_has_text(get_listing(binary, "k"), "flat_store_dword");
	assert_memory_equal(query_info(binary, RT_WORK_GROUP_SIZE, "k", nullptr),
			    ((size_t[]){ 2, 1, 1 }), 3 * sizeof(size_t));
	arguments = query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr);
	assert_string_equal(arguments[0].argStr, "out");
	assert_true(arguments[0].arg.pointer.isRestrict);
	assert_false(arguments[0].isConst);
	assert_int_equal(arguments[1].arg.pointer.data, DATATYPE_u32);
	assert_true(arguments[1].isConst);
	assert_string_equal(arguments[2].typeStr, "offset_t");
	assert_int_equal(arguments[2].arg.value.data, DATATYPE_i16);
	arguments = query_info(binary, RT_ARGUMENT_ARRAY, "copy", nullptr);
	assert_int_equal(arguments[0].type, ARG_TYPE_IMAGE);
	assert_int_equal(arguments[0].arg.image.type, ACCESS_TYPE_WO);
	assert_int_equal(arguments[1].type, ARG_TYPE_SAMPLER);
	aclBinaryFini(binary);
}

static void gpu_ir_runs_on_the_cpu(void **state)
{
	aclBinary *binary = create_driver_binary(nullptr, "amd_gpu.ll", WITHOUT_IMAGES);
	int input[4] = { 10, 20, 30, 40 }, output[4] = {};

	compile_binary(binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	run_binary(binary, make_range_1d(4, 2),
		   ARGS(BUFFER(output), BUFFER(input), &(short){ -3 }));
	assert_memory_equal(output, ((int[]){ 7, 17, 27, 37 }), sizeof(output));
	aclBinaryFini(binary);
}

static void x86_ir_rebuilds_with_its_descriptors(void **state)
{
	aclBinary *binary = create_driver_binary(nullptr, "amd_x86.ll", "");
	const aclArgData *arguments;
	int pair[2] = { 5, 6 }, output[2] = {};

	compile_binary(binary, "", ACL_TYPE_LLVMIR_TEXT, ACL_TYPE_ISA);
	arguments = query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr);
	assert_string_equal(arguments[0].typeStr, "struct pair");
	assert_string_equal(arguments[1].typeStr, "uint*");
	assert_true(arguments[1].arg.pointer.isVolatile);
	run_binary(binary, make_range_1d(2, 1), ARGS(pair, BUFFER(output)));
	assert_memory_equal(output, ((int[]){ 6, 6 }), sizeof(output));
	aclBinaryFini(binary);
}

static void an_unknown_builtin_is_reported_as_undefined(void **state)
{
	aclBinary *binary =
		create_driver_binary("Bonaire", "amd_gpu.ll", "s/@get_global_id/@__abs_i32/");

	assert_int_equal(aclCompile(cl, binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA, nullptr),
			 ACL_LINKER_ERROR);
	assert_log_has("undefined reference to '__abs_i32'");
	aclBinaryFini(binary);
}

static void an_image_of_unknown_dimensions_is_rejected(void **state)
{
	expect_unsupported(
		create_driver_binary("Bonaire", "amd_gpu.ll", "s/c\"image2d_t/c\"picture_t/"),
		"typedef name 'picture_t'");
}

static void bitcode_from_before_llvm_3_is_rejected_with_the_reason(void **state)
{
	/* The magic number; the module block; a BLOCKINFO block of one word; the old type table. */
	static const uint32_t bitcode[] = { 0xdec04342, 0xc21, 6, 0x1001, 1, 0, 0x2051, 0, 0 };
	aclBinary *binary = create_binary("amdil", "Tahiti");

	assert_ok(aclInsertSection(cl, binary, bitcode, sizeof(bitcode), aclLLVMIR));
	expect_unsupported(binary, "before LLVM 3.0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gpu_ir_rebuilds_with_its_annotations),
		cmocka_unit_test(gpu_ir_runs_on_the_cpu),
		cmocka_unit_test(x86_ir_rebuilds_with_its_descriptors),
		cmocka_unit_test(an_unknown_builtin_is_reported_as_undefined),
		cmocka_unit_test(an_image_of_unknown_dimensions_is_rejected),
		cmocka_unit_test(bitcode_from_before_llvm_3_is_rejected_with_the_reason),
	};

	return run_with_compiler(tests);
}
