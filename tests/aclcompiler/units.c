/* Each GPU kernel is compiled separately: on any thread, and with its own cache entries. */
#include <sched.h>

#include "common.h"

static const char source[] =
	"#include \"scale.h\"\n"
	"constant float table[] = { 1, 2, 3, 4, 5, 6, 7, TABLE_END };\n"
	"float scale(float x) { return x * SCALE; }\n"
	"kernel void a(global float *p) { *p = table[(int)p[1]] + sin(p[2]); }\n"
	"kernel void b(global float *p) { local float l[8]; l[get_local_id(0)] = scale(*p);\n"
	"	barrier(CLK_LOCAL_MEM_FENCE); *p = l[1] + table[(int)p[1]]; }\n"
	"kernel void c(global float *p) { p[0] = scale(p[1]); printf(\"%s\\n\", \"c\"); }\n"
	"kernel void d(global int *p) { a((global float *)p); p[9] = VALUE; }\n";

static void restart_compiler(void)
{
	assert_ok(aclCompilerFini(cl));
	cl = aclCompilerInit(nullptr, nullptr);
}

static void write_header(const char *scale, const char *table_end, const char *value)
{
	run_command(
		"printf '#define SCALE %s\\n#define TABLE_END %s\\n#define VALUE %s\\n' >scale.h",
		scale, table_end, value);
}

static void code_object_has_one_note_and_one_copy_of_constants(void **state)
{
	aclBinary *bin;

	write_header("3", "8", "1");
	bin = build_source("gfx1100", source, "");
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "a b c d");
	assert_int_equal(*(const uint32_t *)query_info(bin, RT_KERNEL_INDEX, "d", nullptr), 3);
	assert_int_equal(*(const size_t *)query_info(bin, RT_MEM_SIZES, "b", nullptr), 32);
	save_section(bin, aclTEXT, "code");
	assert_string_equal(
		run_command("llvm-readelf-22 --notes code 2>&1 | grep -oE "
			    "'warning|NT_AMDGPU_METADATA|amdhsa.printf|[a-z]+\\.kd' | xargs"),
		"NT_AMDGPU_METADATA a.kd b.kd c.kd d.kd amdhsa.printf\n");
	assert_string_equal(run_command("llvm-nm-22 code | grep -c ' table$'"), "1\n");
	aclBinaryFini(bin);
}

static void stored_cg_stage_gives_the_same_code_and_assembles(void **state)
{
	aclBinary *expected, *bin = create_source_binary("gfx900", source);

	write_header("3", "8", "1");
	expected = build_source("gfx900", source, "");
	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_CG);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "a b c d");
	compile_binary(bin, "-fbin-as", ACL_TYPE_CG, ACL_TYPE_ISA);
	assert_same_section(bin, expected, aclTEXT);
	save_section(bin, aclASTEXT, "k.s");
	assert_string_equal(
		run_command("llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=-xnack "
			    "-filetype=obj k.s -o k.o && llvm-nm-22 k.o | grep -c kd$"),
		"4\n");
	aclBinaryFini(expected);
	aclBinaryFini(bin);
}

static void output_is_independent_of_the_thread_count(void **state)
{
	cpu_set_t all_cpus, one_cpu = {};
	aclBinary *parallel, *serial;

	write_header("3", "8", "1");
	parallel = build_source("gfx1030", source, "");
	assert_int_equal(sched_getaffinity(0, sizeof(all_cpus), &all_cpus), 0);
	CPU_SET(sched_getcpu(), &one_cpu);
	assert_int_equal(sched_setaffinity(0, sizeof(one_cpu), &one_cpu), 0);
	restart_compiler();
	serial = build_source("gfx1030", source, "");
	assert_int_equal(sched_setaffinity(0, sizeof(all_cpus), &all_cpus), 0);
	restart_compiler();
	assert_same_section(parallel, serial, aclTEXT);
	assert_same_section(parallel, serial, aclCODEGEN);
	aclBinaryFini(parallel);
	aclBinaryFini(serial);
}

static void the_first_failing_kernel_is_reported(void **state)
{
	aclBinary *bin = create_source_binary(
		"gfx900", "void f(void), g(void); kernel void a() {} kernel void b() { f(); }\n"
			  "kernel void c() { g(); g(); }");

	assert_int_equal(aclCompile(cl, bin, "", 0, 0, nullptr), ACL_LINKER_ERROR);
	assert_string_equal(aclGetCompilerLog(cl), "error: undefined reference to 'f'\n");
	aclBinaryFini(bin);
}

static void kernels_share_a_writable_variable(void **state)
{
	aclBinary *bin = build_source("gfx900",
				      "static global int n; kernel void a(int x) { n = x; }\n"
				      "kernel void b(global int *p) { *p = n; }",
				      "-cl-std=CL2.0");

	save_section(bin, aclTEXT, "code");
	assert_string_equal(run_command("llvm-nm-22 code | grep -c ' n$'"), "1\n");
	assert_has_text(get_listing(bin, "a"), "global_store_dword");
	aclBinaryFini(bin);
}

/* Checks a cached build against an uncached one. Returns the number of kernels that it compiled. */
static long count_compiled_kernels(const char *chip, const char *options)
{
	const char *command = "grep -ral 'unit [0-9]' cache | wc -l";
	long old_count = strtol(run_command("%s", command), nullptr, 10);
	aclBinary *expected = build_source(chip, source, options), *actual;

	setenv("UNDERSTUDY_CACHE", "1", true);
	actual = build_source(chip, source, options);
	setenv("UNDERSTUDY_CACHE", "0", true);
	assert_same_section(actual, expected, aclTEXT);
	aclBinaryFini(actual);
	aclBinaryFini(expected);
	/* One entry is for optimisation, and one for code generation. */
	return (strtol(run_command("%s", command), nullptr, 10) - old_count) / 2;
}

static void an_edit_recompiles_only_the_affected_kernels(void **state)
{
	run_command("mkdir cache");
	setenv("UNDERSTUDY_CACHE_DIR", "cache", true);
	write_header("3", "8", "1");
	assert_int_equal(count_compiled_kernels("gfx1030", ""), 4);
	write_header("3", "8", "2");
	assert_int_equal(count_compiled_kernels("gfx1030", ""), 1);
	write_header("5", "8", "2");
	assert_int_equal(count_compiled_kernels("gfx1030", ""), 2);
	write_header("5", "9", "2");
	assert_int_equal(count_compiled_kernels("gfx1030", ""), 3);
	assert_int_equal(count_compiled_kernels("gfx1030", "-DUNUSED"), 0);
	assert_int_equal(count_compiled_kernels("gfx1030", "-O1"), 4);
	assert_int_equal(count_compiled_kernels("gfx1030", "-mwavefrontsize64"), 4);
	assert_int_equal(count_compiled_kernels("gfx1031", ""), 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_object_has_one_note_and_one_copy_of_constants),
		cmocka_unit_test(stored_cg_stage_gives_the_same_code_and_assembles),
		cmocka_unit_test(output_is_independent_of_the_thread_count),
		cmocka_unit_test(the_first_failing_kernel_is_reported),
		cmocka_unit_test(kernels_share_a_writable_variable),
		cmocka_unit_test(an_edit_recompiles_only_the_affected_kernels),
	};

	return run_with_compiler(tests);
}
