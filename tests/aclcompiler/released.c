/* The files in released/ are what version 0.1.0 wrote for released/kernels.cl. */
#include "common.h"

#define RELEASED_DIRECTORY TESTS_DIR "/aclcompiler/released"

static aclBinary *read_released_file(const char *name)
{
	char path[4096];
	aclBinary *bin;

	snprintf(path, sizeof(path), RELEASED_DIRECTORY "/%s", name);
	bin = aclReadFromFile(path, nullptr);
	assert_non_null(bin);
	return bin;
}

static void check_kernels(const aclBinary *bin)
{
	const aclArgData *arguments;

	assert_has_text(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr),
			"apply_affine sum_group");
	arguments = query_info(bin, RT_ARGUMENT_ARRAY, "apply_affine", nullptr);
	assert_string_equal(arguments[2].argStr, "affine");
	assert_int_equal(arguments[2].arg.value.numElements, 8);
}

/* Code object version 6 would read the global offset from another address. */
static void check_gpu_code(aclBinary *bin)
{
	check_kernels(bin);
	assert_has_text(get_listing(bin, "sum_group"), "s_barrier");
	save_section(bin, aclTEXT, "code");
	assert_has_text(run_command("llvm-readelf-22 -h code | tr -s ' '"), "ABI Version: 2\n");
}

static void gpu_files_open_and_rebuild_from_each_stage(void **state)
{
	static const char *const names[] = { "gfx900-source.bin", "hawaii-elf32.bin" };
	static const aclType stages[] = { ACL_TYPE_CG, ACL_TYPE_LLVMIR_BINARY };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		aclBinary *bin = read_released_file(names[i]);

		check_gpu_code(bin);
		for (size_t j = 0; j < ARRAY_SIZE(stages); j++) {
			compile_binary(bin, "", stages[j], ACL_TYPE_ISA);
			assert_string_equal(aclGetCompilerLog(cl), "");
			check_gpu_code(bin);
		}
		aclBinaryFini(bin);
	}
}

static void stored_ir_links_with_new_ir_for_a_new_chip(void **state)
{
	aclBinary *library = read_released_file("gfx1030-ir.bin");
	aclBinary *bin = create_source_binary("gfx1100", saxpy_source);

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, bin, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	check_gpu_code(bin);
	assert_has_text(get_listing(bin, "saxpy"), "global_store_b32");
	aclBinaryFini(bin);
	aclBinaryFini(library);
}

static void check_cpu_results(const char *path)
{
	assert_string_equal(run_command("aclc run '%s' --kernel sum_group --global 4 --local 4 "
					"output=zeros:1 input=1,4,9,16 partial_sums=local:4",
					path),
			    "output = 10\n");
}

static void cpu_files_run(void **state)
{
	aclBinary *bin = read_released_file("x86-64-ir.bin");

	check_cpu_results(RELEASED_DIRECTORY "/x86-64.bin");
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	check_kernels(bin);
	assert_ok(aclWriteToFile(bin, "from-ir.bin"));
	check_cpu_results("from-ir.bin");
	aclBinaryFini(bin);
	bin = read_released_file("x86-64.bin");
	compile_binary(bin, "", ACL_TYPE_CG, ACL_TYPE_ISA);
	assert_ok(aclWriteToFile(bin, "from-cg.bin"));
	check_cpu_results("from-cg.bin");
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gpu_files_open_and_rebuild_from_each_stage),
		cmocka_unit_test(stored_ir_links_with_new_ir_for_a_new_chip),
#ifdef __x86_64__
		cmocka_unit_test(cpu_files_run),
#endif
	};

	return run_with_compiler(tests);
}
