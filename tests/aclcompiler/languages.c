/* SPIR, SPIR-V, HSAIL and AMDIL. */
#include "common.h"

static const char source[] =
	"typedef struct { int a; float4 b; } S; constant float table[2] = { 1, 2 };\n"
	"__attribute__((noinline)) float f(S s, float *p) { s.b.x += *p; return s.b.x; }\n"
	"kernel void k(global float4 *a, S s, read_only image2d_t i, sampler_t m, constant float "
	"*c, local float *l)\n"
	"{\n"
	"	float4 cosine; float x[4] = { 1, 2, 3, 4 }; int4 quotient;\n"
	"	a[0] = sincos(a[1], &cosine) + read_imagef(i, m, (int2)(s.a, 1)) + vload4(0, c);\n"
	"	a[2] = cosine + table[s.a] + f(s, x + s.a) + remquo(a[3], a[4], &quotient);\n"
	"	event_t e = async_work_group_copy(l, (global float *)a, 4, 0);\n"
	"	wait_group_events(1, &e);\n"
	"	printf(\"%d\\n\", atomic_inc((local int *)l));\n"
	"}\n";

static const char hsail[] =
	"module &m:1:0:$full:$large:$default;\n"
	"prog kernel &__OpenCL_k_kernel() { add_u32 $s0, $s1, 0x1267; ret; };\n";

static aclBinary *create_binary_from_file(aclSections id, const char *path)
{
	aclBinary *bin = create_binary("hsail64", "gfx900");
	static char bytes[1 << 16];
	FILE *file = fopen(path, "re");

	assert_non_null(file);
	assert_ok(aclInsertSection(cl, bin, bytes, fread(bytes, 1, sizeof(bytes), file), id));
	fclose(file);
	return bin;
}

static void check_program(aclBinary *bin)
{
	static const char *const expected_mnemonics[] = { "image_sample", "ds_add_rtn_u32",
							  "s_swappc_b64", "global_store_dwordx4" };
	const aclArgData *arg = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);

	assert_int_equal(arg[1].arg.value.data, DATATYPE_struct);
	assert_int_equal(arg[1].arg.value.numElements, 32);
	assert_int_equal(arg[2].type, ARG_TYPE_IMAGE);
	assert_int_equal(arg[4].arg.pointer.memory, PTR_MT_CONSTANT);
	for (size_t i = 0; i < ARRAY_SIZE(expected_mnemonics); i++)
		assert_has_text(get_listing(bin, "k"), expected_mnemonics[i]);
	save_section(bin, aclTEXT, "code");
	assert_string_equal(
		run_command(
			"llvm-readelf-22 -n code | sed -n 's/.*\\.offset: *//p' | head -6 | xargs"),
		"0 16 48 56 64 72\n");
	assert_has_text(
		((const aclPrintfFmt *)query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr))->fmtStr,
		"%d");
	aclBinaryFini(bin);
}

/* Debian 12 has clang 15, which can write typed pointers. Debian 13 has 19, which cannot. */
static void spir_and_spirv_from_clang_compile(void **state)
{
	bool has_version_15 = *run_command("command -v clang-15 || true");
	aclBinary *bin;

	check_program(build_source("gfx900", source, ""));
	write_file("k.cl", source);
	skip_without_program(has_version_15 ? "llvm-spirv-15" : "llvm-spirv-19");
	run_command("clang-%1$d -target spir64 %2$s -O1 -c -emit-llvm k.cl -o k.bc && "
		    "llvm-spirv-%1$d k.bc -o k.spv",
		    has_version_15 ? 15 : 19, has_version_15 ? "-Xclang -no-opaque-pointers" : "");
	bin = create_binary_from_file(aclSPIR, "k.bc");
	compile_binary(bin, "-x spir -spir-std=1.2", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	check_program(bin);
	bin = create_binary_from_file(aclSPIRV, "k.spv");
	compile_binary(bin, "", ACL_TYPE_SPIRV_BINARY, ACL_TYPE_LLVMIR_BINARY);
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	check_program(bin);
}

static void spir_output_compiles(void **state)
{
	aclBinary *bin = create_source_binary("gfx900", source);

	compile_binary(bin, "-cl-std=CL2.0", ACL_TYPE_OPENCL, ACL_TYPE_SPIR_TEXT);
	assert_has_text(aclExtractSection(cl, bin, nullptr, aclSPIR, nullptr),
			"spir_kernel void @k(ptr addrspace(1)");
	compile_binary(bin, "-fno-bin-spir", ACL_TYPE_SPIR_TEXT, ACL_TYPE_ISA);
	assert_false(query_flag(bin, RT_CONTAINS_SPIR));
	check_program(bin);
}

static acl_error compile_text(aclType type, const char *text)
{
	aclBinary *bin = create_binary("hsail64", "gfx900");
	acl_error err = aclSetType(cl, bin, nullptr, type, text, strlen(text))
				?: aclCompile(cl, bin, "", type, ACL_TYPE_ISA, nullptr);

	if (err)
		assert_has_text(aclGetCompilerLog(cl), "error: ");
	aclBinaryFini(bin);
	return err;
}

static void invalid_ir_is_rejected_with_a_message(void **state)
{
	assert_int_equal(compile_text(ACL_TYPE_LLVMIR_TEXT, "nonsense"), ACL_INVALID_BITCODE);
	assert_int_equal(compile_text(ACL_TYPE_LLVMIR_BINARY, "BC\xc0\xde\x35\x14"),
			 ACL_INVALID_BITCODE);
	assert_int_equal(compile_text(ACL_TYPE_LLVMIR_TEXT,
				      "define void @f() { %a = add i32 %a, 1\nret void }"),
			 ACL_INVALID_BITCODE);
	assert_int_equal(compile_text(ACL_TYPE_LLVMIR_TEXT, "target triple = \"nvptx64\""),
			 ACL_UNSUPPORTED);
	assert_int_equal(compile_text(ACL_TYPE_SPIR_BINARY, "nonsense"), ACL_INVALID_SPIR);
	assert_int_equal(compile_text(ACL_TYPE_SPIRV_BINARY, "\x03\x02\x23\x07nonsense"),
			 ACL_SPIRV_LOAD_FAIL);
	assert_int_equal(compile_text(ACL_TYPE_ASM_TEXT, "s_endpgm"), ACL_UNSUPPORTED);
}

/* A new worker takes its PATH from the environment. */
static void set_tool_path(const char *path)
{
	setenv("PATH", path, true);
	assert_ok(aclCompilerFini(cl));
	cl = aclCompilerInit(nullptr, nullptr);
}

static void optional_tools_are_found_in_any_version_or_named(void **state)
{
	static const char *const names[] = { "llvm-spirv", "llvm-spirv-17", "llvm-spirv-22" };
	const char *spirv = "\x03\x02\x23\x07";
	char *original_path = strdup(getenv("PATH") ?: "");

	run_command("mkdir tools");
	set_tool_path("tools");
	assert_int_equal(compile_text(ACL_TYPE_SPIRV_BINARY, spirv), ACL_LIBRARY_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "from the package llvm-spirv-N");
	assert_int_equal(compile_text(ACL_TYPE_HSAIL_TEXT, hsail), ACL_LIBRARY_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "from the package hsail-tools");
	setenv("PATH", original_path, true);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char expected[32];

		/* Each mock has a higher version than those before it. */
		run_command(
			"printf '#!/bin/sh\\necho ran %s. >&2; exit 1' >tools/%s; chmod +x tools/*",
			names[i], names[i]);
		snprintf(expected, sizeof(expected), "ran %s.", names[i]);
		assert_int_equal(compile_text(ACL_TYPE_SPIRV_BINARY, spirv), ACL_SPIRV_LOAD_FAIL);
		assert_has_text(aclGetCompilerLog(cl), expected);
	}
	set_tool_path(original_path);
	free(original_path);
}

static void hsail_and_brig_convert_both_ways(void **state)
{
	aclBinary *bin, *other;
	const void *brig;
	size_t size;

	skip_without_program("HSAILasm");
	bin = create_binary("hsail64", "Fiji");
	other = create_binary("hsail64", "Fiji");
	assert_ok(aclSetType(cl, bin, "k", ACL_TYPE_HSAIL_TEXT, hsail, sizeof(hsail)));
	assert_ok(aclConvertType(cl, bin, "k", ACL_TYPE_HSAIL_TEXT));
	bin = reload_binary(bin);
	assert_true(query_flag(bin, RT_CONTAINS_BRIG));
	assert_true(query_flag(bin, RT_CONTAINS_HSAIL));
	assert_string_equal(
		aclExtractSymbol(cl, bin, nullptr, aclCODEGEN, "__HSAIL_k_text", nullptr), hsail);
	brig = aclExtractSymbol(cl, bin, &size, aclBRIG, "__BRIG__", nullptr);
	assert_memory_equal(brig, "HSA BRIG", 8);

	assert_ok(aclSetType(cl, other, nullptr, ACL_TYPE_HSAIL_BINARY, brig, size));
	assert_has_text(aclRetrieveType(cl, other, "k", nullptr, ACL_TYPE_HSAIL_TEXT, nullptr),
			"$s1, 0x1267;");
	assert_ok(aclSetType(cl, other, "k", ACL_TYPE_HSAIL_TEXT, "nonsense", 8));
	assert_int_equal(aclConvertType(cl, other, "k", ACL_TYPE_HSAIL_TEXT), ACL_INVALID_SOURCE);
	aclBinaryFini(other);
	aclBinaryFini(bin);
}

static void amdil_is_not_produced(void **state)
{
	for (aclType type = ACL_TYPE_AMDIL_TEXT; type <= ACL_TYPE_AMDIL_BINARY; type++) {
		aclBinary *bin = create_source_binary("Fiji", saxpy_source);

		assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_OPENCL, type, nullptr),
				 ACL_UNSUPPORTED);
		assert_has_text(aclGetCompilerLog(cl), "cannot be produced");
		aclBinaryFini(bin);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(spir_and_spirv_from_clang_compile),
		cmocka_unit_test(spir_output_compiles),
		cmocka_unit_test(invalid_ir_is_rejected_with_a_message),
		cmocka_unit_test(optional_tools_are_found_in_any_version_or_named),
		cmocka_unit_test(hsail_and_brig_convert_both_ways),
		cmocka_unit_test(amdil_is_not_produced),
	};

	return run_with_compiler(tests);
}
