/* The output of aclCompile for the CPU chips at each stage, and the programs that it rejects. */
#include "program.h"

static const char source[] =
	"kernel void k(global float *out, float4 add) {\n"
	"	local float shared[8];\n"
	"	shared[get_local_id(0)] = fma((float8)get_global_id(0), 2, floor(add.y)).s7;\n"
	"	barrier(CLK_LOCAL_MEM_FENCE);\n"
	"	out[get_global_id(0)] = shared[7 - get_local_id(0)];\n"
	"}\n";

static void assert_result_correct(aclBinary *bin)
{
	float out[16];

	run_binary(bin, make_range_1d(16, 8), ARGS(BUFFER(out), (float[]){ 0, 5.5F, 0, 0 }));
	for (int i = 0; i < 16; i++)
		assert_float_equal(out[i], 2 * (i ^ 7) + 5, 0);
	assert_ok(aclBinaryFini(bin));
}

/* Code for a chip whose instructions the host lacks must be rejected with a message. */
static void every_x86_64_chip_runs_or_is_rejected(void **state)
{
	const char *chips[64];
	size_t count = ARRAY_SIZE(chips), run_count = 0;

	assert_ok(aclGetDeviceInfo("x86-64", chips, &count));
	for (size_t i = 0; i < count; i++) {
		aclBinary *bin = create_cpu_binary(chips[i], source);
		aclJITObjectImage image;

		compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
		assert_string_equal(aclGetCompilerLog(cl), "");
		image = create_image(bin);
		if (aclJITObjectImageFinalize(cl, image)) {
			assert_log_has("cannot run code for the processor");
			assert_ok(aclBinaryFini(bin));
		} else {
			assert_result_correct(bin);
			run_count++;
		}
		assert_ok(aclJITObjectImageDestroy(cl, image));
	}
	assert_true(run_count >= 5); /* Generic and the K8 chips require only baseline x86-64 */
}

static void disable_avx_applies_to_later_stages(void **state)
{
	aclBinary *bin = create_cpu_binary("Haswell", source);

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_has_text(get_listing(bin, "k"), "%ymm");
	assert_int_equal(aclCompile(cl, bin, "-fdisable-avx", ACL_TYPE_CG, ACL_TYPE_ISA, nullptr),
			 ACL_INVALID_OPTION);
	compile_binary(bin, "-fdisable-avx", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	save_section(bin, aclTEXT, "k.o");
	assert_string_equal(run_command("objdump -d --no-show-raw-insn k.o | awk '$2 ~ /^v/'"), "");
	assert_ok(aclBinaryFini(bin));
}

static void binutils_link_the_object(void **state)
{
	aclBinary *bin = build_cpu_binary(source, "");

	save_section(bin, aclTEXT, "k.o");
	assert_has_text(run_command("readelf -h k.o"), "REL (Relocatable file)");
	assert_string_equal(
		run_command("ld -shared -z defs k.o -lm -o k.so && nm -D k.so | cut -c18-"),
		"T __OpenCL_k_kernel\nR __OpenCL_k_metadata\nT __OpenCL_k_stub\n");
	assert_has_text(get_listing(bin, "k"), "retq");
	assert_result_correct(reload_binary(bin));
}

static void assembly_text_is_stored_on_request(void **state)
{
	aclBinary *without_text = build_cpu_binary(source, ""),
		  *with_text = build_cpu_binary(source, "-fbin-as");
	aclBinary *bin = create_cpu_binary(nullptr, source);

	assert_false(has_section(without_text, aclASTEXT));
	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_X86_TEXT);
	assert_same_section(bin, with_text, aclASTEXT);
	save_section(bin, aclASTEXT, "k.s");
	assert_has_text(run_command("llvm-mc-22 -filetype=obj k.s -o k.o && nm k.o"),
			"T __OpenCL_k_stub");
	assert_ok(aclBinaryFini(bin));
	assert_result_correct(without_text);
	assert_result_correct(with_text);
}

static void x86_compiles_to_a_32_bit_object(void **state)
{
	aclBinary *bin = create_binary("x86", "Pentium4");

	assert_ok(aclInsertSection(cl, bin, source, strlen(source), aclSOURCE));
	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_log_has("the object imports '_Z5floorf'");
	save_section(bin, aclTEXT, "k.o");
	assert_has_text(run_command("readelf -h k.o"), "Intel 80386");
	assert_has_text(run_command("nm k.o"), "T __OpenCL_k_stub");
	assert_null(create_image(bin));
	assert_log_has("not an x86-64");
	assert_ok(aclBinaryFini(bin));
}

static void each_stage_can_be_saved_and_reloaded(void **state)
{
	aclBinary *bin = create_cpu_binary(nullptr, source);
	const aclArgData *args;

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	bin = reload_binary(bin);
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_CG);
	bin = reload_binary(bin);
	compile_binary(bin, "", ACL_TYPE_CG, ACL_TYPE_ISA);
	bin = reload_binary(bin);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k");
	assert_int_equal(
		((const size_t *)query_info(bin, RT_MEM_SIZES, "k", nullptr))[RT_MEM_SW_LOCAL],
		sizeof(float[8]));
	args = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);
	assert_string_equal(args[1].argStr, "add");
	assert_string_equal(args[1].typeStr, "float4");
	assert_int_equal(args[2].struct_size, 0);
	assert_result_correct(bin);
}

static void modules_for_different_chips_link(void **state)
{
	aclBinary *bin = create_cpu_binary(
		nullptr,
		"float8 external(float8);"
		"kernel void k(global float *p) { p[get_global_id(0)] = external(4).s7; }");
	aclBinary *library = create_cpu_binary(
		"Generic", "float8 external(float8 x) { return sqrt(x) + get_local_id(0); }");
	float out[2];

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	compile_binary(library, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, bin, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	run_binary(bin, make_range_1d(2, 2), ARGS(BUFFER(out)));
	assert_memory_equal(out, ((float[]){ 2, 3 }), sizeof(out));
	assert_ok(aclBinaryFini(library));
	assert_ok(aclBinaryFini(bin));
}

static void mismatched_signatures_fail_to_link(void **state)
{
	aclBinary *bin = create_cpu_binary(
		nullptr, "int external(int); kernel void k(global int *p) { *p = external(4); }");
	aclBinary *library = create_cpu_binary(nullptr, "float external(float x) { return x; }");

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	compile_binary(library, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_ok(aclLink(cl, bin, 1, &library, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA, nullptr),
			 ACL_LINKER_ERROR);
	assert_log_has("'external' is called with other types");
	assert_ok(aclBinaryFini(library));
	assert_ok(aclBinaryFini(bin));
}

static void spir_compiles_and_runs(void **state)
{
	aclBinary *bin = create_cpu_binary(nullptr, source);

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_SPIR_BINARY);
	compile_binary(bin, "", ACL_TYPE_SPIR_BINARY, ACL_TYPE_ISA);
	assert_result_correct(bin);
}

static void every_level_gives_the_same_result(void **state)
{
	static const char *const options[] = {
		"-O0 -g",	 "-O1",		 "-O2 -g", "-O5", "-cl-fast-relaxed-math",
		"-cl-std=CL1.1", "-cl-std=CL3.0"
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		assert_result_correct(build_cpu_binary(source, options[i]));
}

static void assert_build_fails(const char *text, const char *reason)
{
	aclBinary *bin = create_cpu_binary(nullptr, text);

	assert_int_not_equal(aclCompile(cl, bin, "", ACL_TYPE_OPENCL, ACL_TYPE_ISA, nullptr),
			     ACL_SUCCESS);
	assert_log_has(reason);
	assert_false(has_section(bin, aclTEXT));
	assert_ok(aclBinaryFini(bin));
}

static void unsupported_programs_fail_with_a_message(void **state)
{
	assert_build_fails("kernel void blur(read_only image2d_t in, global float4 *p)"
			   "{ *p = read_imagef(in, (int2)(0)) + get_image_width(in); }",
			   "kernel 'blur', argument 'in': the CPU target has no images");
	assert_build_fails("void f(sampler_t); kernel void k() { const sampler_t s = "
			   "CLK_FILTER_NEAREST | CLK_ADDRESS_NONE; f(s); }",
			   "no images or samplers");
	assert_build_fails("int absent(int); kernel void k(global int *p) { *p = absent(1); }",
			   "undefined reference to 'absent'");
	assert_build_fails(
		"extern constant int absent; kernel void k(global int *p) { *p = absent; }",
		"undefined reference to 'absent'");
	assert_build_fails("int f(int n) { return n ? f(n - 1) * f(n - 2) : get_local_id(0); }"
			   "kernel void k(global int *p) { *p = f(*p); }",
			   "'f' is recursive");
	assert_build_fails("kernel void k(global half *p) { half h = 1; }", "half' is not allowed");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_x86_64_chip_runs_or_is_rejected),
		cmocka_unit_test(disable_avx_applies_to_later_stages),
		cmocka_unit_test(binutils_link_the_object),
		cmocka_unit_test(assembly_text_is_stored_on_request),
		cmocka_unit_test(x86_compiles_to_a_32_bit_object),
		cmocka_unit_test(each_stage_can_be_saved_and_reloaded),
		cmocka_unit_test(modules_for_different_chips_link),
		cmocka_unit_test(mismatched_signatures_fail_to_link),
		cmocka_unit_test(spir_compiles_and_runs),
		cmocka_unit_test(every_level_gives_the_same_result),
		cmocka_unit_test(unsupported_programs_fail_with_a_message),
	};

	return run_with_compiler(tests);
}
