/* The calls that produce HSAIL, and what they leave in the binary. */
#include <acl/ocl.h>
#include <stdlib.h>

#include "../cpu/program.h"
#include "internal/util.h"

#define KERNEL_DECLARATION "prog kernel &__OpenCL_k_kernel("

static const char *increment_source = "kernel void k(global int *p) { *p += 0x123456; }";
static const char image_source[] = "kernel void k(write_only image1d_t picture) "
				   "{ write_imagei(picture, 0, 1); }";

static const char *get_text(aclBinary *bin, const char *kernel)
{
	return aclRetrieveType(cl, bin, kernel, nullptr, ACL_TYPE_HSAIL_TEXT, nullptr);
}

static aclBinary *build_hsail(const char *chip, const char *source, const char *options,
			      aclType type)
{
	aclBinary *bin = create_source_binary(chip, source);

	compile_binary(bin, options, ACL_TYPE_OPENCL, type);
	return bin;
}

/* Returns the ISA for `chip` of the BRIG in `bin`, in a binary that has nothing else. */
static aclBinary *finalise_brig(aclBinary *bin, const char *chip)
{
	aclBinary *result = create_binary("hsail64", chip);
	size_t size = 0;
	const void *brig = aclRetrieveType(cl, bin, nullptr, &size, ACL_TYPE_HSAIL_BINARY, nullptr);

	assert_ok(aclSetType(cl, result, nullptr, ACL_TYPE_HSAIL_BINARY, brig, size));
	compile_binary(result, "", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA);
	return result;
}

static void text_is_stored_for_the_whole_program(void **state)
{
	aclBinary *bin =
		reload_binary(build_hsail("Fiji", increment_source, "", ACL_TYPE_HSAIL_TEXT));

	assert_true(query_flag(bin, RT_CONTAINS_HSAIL));
	assert_false(query_flag(bin, RT_CONTAINS_BRIG));
	assert_false(query_flag(bin, RT_CONTAINS_ISA));
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k");
	assert_has_text(
		aclExtractSymbol(cl, bin, nullptr, aclCODEGEN, "__HSAIL_main_text", nullptr),
		KERNEL_DECLARATION);
	assert_has_text(get_text(bin, "&__OpenCL_k_kernel"), "0x123456");
	assert_null(get_text(bin, "other"));
	aclBinaryFini(bin);
}

static void brig_is_finalised_in_place(void **state)
{
	aclBinary *bin = build_hsail("Fiji", increment_source, "-g", ACL_TYPE_HSAIL_BINARY);

	assert_memory_equal(aclExtractSymbol(cl, bin, nullptr, aclBRIG, "__BRIG__", nullptr),
			    "HSA BRIG", 8);
	assert_false(query_flag(bin, RT_CONTAINS_HSAIL));
	compile_binary(bin, "", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA);
	assert_has_text(get_listing(bin, "k"), "0x123456");
	assert_true(query_flag(bin, RT_CONTAINS_BRIG));
	aclBinaryFini(bin);
}

static void a_change_of_encoding_keeps_the_other_results(void **state)
{
	aclBinary *bin = build_source("Fiji", increment_source, "-fbin-hsail");

	compile_binary(bin, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_HSAIL_BINARY);
	assert_true(query_flag(bin, RT_CONTAINS_BRIG));
	assert_true(query_flag(bin, RT_CONTAINS_HSAIL));
	assert_true(query_flag(bin, RT_CONTAINS_ISA));
	assert_true(query_flag(bin, RT_CONTAINS_LLVMIR));
	aclBinaryFini(bin);
}

static void keeping_hsail_does_not_change_the_machine_code(void **state)
{
	aclBinary *without = build_source("gfx900", saxpy_source, "");
	aclBinary *with = build_source("gfx900", saxpy_source, "-fbin-hsail");

	assert_string_equal(aclGetCompilerLog(cl), "");
	assert_false(query_flag(without, RT_CONTAINS_HSAIL));
	assert_has_text(get_text(with, "saxpy"), "&__OpenCL_saxpy_kernel(");
	assert_same_section(with, without, aclTEXT);
	aclBinaryFini(with);
	aclBinaryFini(without);
}

static void keeping_hsail_obeys_the_options_that_the_ir_records(void **state)
{
	aclBinary *bin =
		build_hsail("gfx1030", saxpy_source, "-O1 -mwavefrontsize64 -cl-denorms-are-zero",
			    ACL_TYPE_LLVMIR_BINARY);

	compile_binary(bin, "-fbin-hsail", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	assert_has_text(get_text(bin, nullptr), "mad_ftz_f32");
	assert_has_text(get_listing(bin, "saxpy"), "wavefront_size = 64");
	aclBinaryFini(bin);
}

static void keeping_inexpressible_hsail_is_a_warning(void **state)
{
	aclBinary *bin = build_source("gfx900", image_source, "-fbin-hsail");

	assert_log_has("warning: no HSAIL is stored: kernel 'k'");
	assert_true(query_flag(bin, RT_CONTAINS_ISA));
	assert_false(query_flag(bin, RT_CONTAINS_HSAIL));
	aclBinaryFini(bin);
}

static void new_source_removes_the_earlier_hsail(void **state)
{
	aclBinary *bin =
		build_hsail("Fiji", increment_source, "-fbin-hsail", ACL_TYPE_HSAIL_BINARY);

	assert_true(query_flag(bin, RT_CONTAINS_HSAIL));
	assert_ok(aclInsertSection(cl, bin, saxpy_source, strlen(saxpy_source), aclSOURCE));
	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_false(query_flag(bin, RT_CONTAINS_HSAIL));
	assert_false(query_flag(bin, RT_CONTAINS_BRIG));
	aclBinaryFini(bin);
}

static void edited_text_replaces_that_of_the_program(void **state)
{
	aclBinary *bin = build_hsail("Fiji", increment_source, "", ACL_TYPE_HSAIL_TEXT);
	char *text = strdup(get_text(bin, "k"));

	strstr(text, "0x123456")[2] = '7';
	assert_ok(aclSetType(cl, bin, "k", ACL_TYPE_HSAIL_TEXT, text, strlen(text)));
	compile_binary(bin, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	assert_has_text(get_listing(bin, "k"), "0x723456");
	free(text);
	aclBinaryFini(bin);
}

static void a_conversion_regenerates_absent_hsail(void **state)
{
	for (aclType type = ACL_TYPE_HSAIL_TEXT; type <= ACL_TYPE_HSAIL_BINARY; type++) {
		aclBinary *bin = reload_binary(build_source("Fiji", increment_source, ""));

		assert_ok(aclConvertType(cl, bin, "k", type));
		assert_true(query_flag(bin, RT_CONTAINS_BRIG));
		assert_true(query_flag(bin, RT_CONTAINS_HSAIL));
		assert_true(query_flag(bin, RT_CONTAINS_ISA));
		assert_has_text(get_text(bin, "k"), KERNEL_DECLARATION);
		aclBinaryFini(bin);
	}
}

static void the_calls_of_version_0_7_produce_hsail(void **state)
{
	oclTargetInfo fiji = oclGetTargetInfo("hsail64", "VI", "Fiji", nullptr);
	oclCompiler *compiler = oclCompilerInit();
	oclElf *ir = oclCompileSourceToIR(compiler, &increment_source, 1, "", &fiji, nullptr);
	oclElf *il = oclCompileIRToIL(compiler, ir, "", nullptr, nullptr);
	size_t size;

	assert_has_text(oclhsaRetrieveType(compiler, il, "k", &size, oclhsaText),
			KERNEL_DECLARATION);
	assert_true(oclhsaCompileBinary(compiler, il, "", "k", nullptr));
	assert_non_null(oclisaGetBinaryBlob(compiler, il, "k", &size));
	assert_null(oclhsaRetrieveType(compiler, ir, "k", &size, oclhsaBinary));
	assert_true(oclhsaConvertType(compiler, ir, "k", oclhsaText));
	assert_memory_equal(oclhsaRetrieveType(compiler, ir, "k", &size, oclhsaBinary), "HSA BRIG",
			    8);
	destructOclElf(il);
	destructOclElf(ir);
	oclCompilerFini(compiler);
}

static void assert_same_query(aclBinary *actual, aclBinary *expected, aclQueryType type)
{
	size_t size, actual_size;
	char copy[256];
	const void *result = query_info(expected, type, "k", &size);

	assert_in_range(size, 1, sizeof(copy));
	memcpy(copy, result, size);
	result = query_info(actual, type, "k", &actual_size);
	assert_int_equal(actual_size, size);
	assert_memory_equal(result, copy, size);
}

static void assert_same_argument(const aclArgData *actual, const aclArgData *expected)
{
	assert_string_equal(actual->argStr, expected->argStr);
	assert_string_equal(actual->typeStr, expected->typeStr);
	assert_int_equal(actual->type, expected->type);
	assert_int_equal(actual->isConst, expected->isConst);
	if (expected->type == ARG_TYPE_VALUE) {
		assert_int_equal(actual->arg.value.data, expected->arg.value.data);
		assert_int_equal(actual->arg.value.numElements, expected->arg.value.numElements);
		return;
	}
	assert_int_equal(actual->arg.pointer.data, expected->arg.pointer.data);
	assert_int_equal(actual->arg.pointer.numElements, expected->arg.pointer.numElements);
	assert_int_equal(actual->arg.pointer.memory, expected->arg.pointer.memory);
	/* In the pragmas of AMD's compiler, the field is not the alignment of a struct. */
	if (expected->arg.pointer.data != DATATYPE_struct)
		assert_int_equal(actual->arg.pointer.align, expected->arg.pointer.align);
	assert_int_equal(actual->arg.pointer.type, expected->arg.pointer.type);
	assert_int_equal(actual->arg.pointer.isVolatile, expected->arg.pointer.isVolatile);
	assert_int_equal(actual->arg.pointer.isRestrict, expected->arg.pointer.isRestrict);
}

static void the_finaliser_recovers_the_metadata(void **state)
{
	constexpr size_t ARGUMENT_COUNT = 11;
	static const char source[] = OPENCL(
		typedef struct {
			int a;
			char b[9];
		} record;
		typedef union {
			float f;
			short s;
		} variant;
		typedef uint index_t;
		__attribute__((reqd_work_group_size(8, 4, 2), work_group_size_hint(2, 3, 4),
			       vec_type_hint(ushort4)))
		kernel void k(global float4 *restrict out, const global record *in,
			      constant char *table, volatile local long *tile, global void *raw,
			      record r, variant v, char c, double3 d, ushort16 wide, index_t i) {
			*out = in->a + table[c] + tile[i] + r.b[i] + v.f + (float)d.z + wide.sf;
		});
	aclBinary *expected = build_source("gfx900", source, "");
	aclBinary *hsail = build_hsail("gfx900", source, "", ACL_TYPE_HSAIL_TEXT);
	aclBinary *actual = finalise_brig(hsail, "gfx900");
	aclArgData args[2][4 * ARGUMENT_COUNT]; /* hidden arguments and the strings follow */

	assert_ok(aclQueryInfo(cl, actual, RT_ARGUMENT_ARRAY, "k", args[0],
			       &(size_t){ sizeof(*args) }));
	assert_ok(aclQueryInfo(cl, expected, RT_ARGUMENT_ARRAY, "k", args[1],
			       &(size_t){ sizeof(*args) }));
	for (size_t i = 0; i < ARGUMENT_COUNT; i++)
		assert_same_argument(&args[0][i], &args[1][i]);
	assert_same_query(actual, expected, RT_WORK_GROUP_SIZE);
	assert_same_query(actual, expected, RT_WORK_GROUP_SIZE_HINT);
	assert_same_query(actual, expected, RT_VEC_TYPE_HINT);
	aclBinaryFini(actual);
	aclBinaryFini(hsail);
	aclBinaryFini(expected);
}

static void the_finaliser_recovers_printf_formats(void **state)
{
	aclBinary *hsail = build_hsail(
		"gfx900",
		"kernel void k(long n) { printf(\"\\\"%ld\\\":\\t%s\u00e9;\\n\", n, \"x\"); }", "",
		ACL_TYPE_HSAIL_TEXT);
	aclBinary *bin = finalise_brig(hsail, "gfx900");
	const aclPrintfFmt *format = query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr);

	assert_string_equal(format->fmtStr, "\"%ld\"\\72\t%s\u00e9;\\n");
	assert_int_equal(format->numSizes, 2);
	assert_int_equal(format->argSizes[0], sizeof(int64_t));
	aclBinaryFini(bin);
	aclBinaryFini(hsail);
}

static void subnormals_are_flushed_as_the_options_say(void **state)
{
	aclBinary *bin = build_hsail("gfx900", saxpy_source, "", ACL_TYPE_HSAIL_TEXT);

	assert_has_text(get_text(bin, nullptr), "mad_f32");
	compile_binary(bin, "-cl-denorms-are-zero", ACL_TYPE_OPENCL, ACL_TYPE_HSAIL_TEXT);
	assert_has_text(get_text(bin, nullptr), "mad_ftz_f32");
	aclBinaryFini(bin);
}

static void inexpressible_programs_are_rejected_with_the_reason(void **state)
{
	static const char *const cases[][2] = {
		{ image_source, "argument 'picture' is an image" },
		{ "kernel void k(read_only pipe int p) {}",
		  "argument 'p' is an image, a sampler, a pipe" },
		{ "kernel void k(global int *p) { *p = get_sub_group_local_id(); }",
		  "there is no instruction for 'llvm.amdgcn.mbcnt" },
		{ "kernel void k(void) { __asm__(\"s_nop 0\"); }", "inline assembly" },
		{ "int f(int x) { return x < 2 ? 1 : f(x - 1) * f(x - 2); } kernel void k(global "
		  "int *p) { *p = f(*p); }",
		  "'f' is recursive" },
		{ "constant char *constant names[] = { \"a\", \"b\" }; kernel void k(global char "
		  "*p) { *p = *names[*p]; }",
		  "initialiser of 'names' contains an address" },
		{ "kernel void k(global __int128 *p) { *p *= *p; }", "type 'i128'" },
		{ "kernel void k\u00e9(void) {}", "its name" },
		{ "global char large[1 << 27]; kernel void k(int i) { large[i]++; }",
		  "'large' has 134217728 bytes" },
		{ "kernel void k(void) { enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), "
		  "^{}); }",
		  "kernel 'k' cannot" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		aclBinary *bin = create_source_binary("gfx900", cases[i][0]);

		assert_int_equal(aclCompile(cl, bin, "-cl-std=CL2.0", ACL_TYPE_OPENCL,
					    ACL_TYPE_HSAIL_TEXT, nullptr),
				 ACL_UNSUPPORTED);
		assert_log_has(cases[i][1]);
		aclBinaryFini(bin);
	}
}

static void an_exponential_call_tree_is_rejected(void **state)
{
	char source[2048] = "void f0(global int *p) { *p *= p[1]; }";
	aclBinary *bin;

	for (int i = 1; i <= 30; i++)
		snprintf(strchr(source, '\0'), sizeof(source) - strlen(source),
			 "%svoid f%d(global int *p) { f%d(p); f%d(p); }", i == 30 ? "kernel " : "",
			 i, i - 1, i - 1);
	bin = create_source_binary("gfx900", source);
	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_OPENCL, ACL_TYPE_HSAIL_TEXT, nullptr),
			 ACL_UNSUPPORTED);
	assert_log_has("the limit for HSAIL is 4000000");
	aclBinaryFini(bin);
}

static void a_cpu_target_has_no_hsail(void **state)
{
	aclBinary *bin = create_cpu_binary(nullptr, increment_source);

	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_OPENCL, ACL_TYPE_HSAIL_TEXT, nullptr),
			 ACL_UNSUPPORTED);
	assert_log_has("is a CPU");
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_is_stored_for_the_whole_program),
		cmocka_unit_test(brig_is_finalised_in_place),
		cmocka_unit_test(a_change_of_encoding_keeps_the_other_results),
		cmocka_unit_test(keeping_hsail_does_not_change_the_machine_code),
		cmocka_unit_test(keeping_hsail_obeys_the_options_that_the_ir_records),
		cmocka_unit_test(keeping_inexpressible_hsail_is_a_warning),
		cmocka_unit_test(new_source_removes_the_earlier_hsail),
		cmocka_unit_test(edited_text_replaces_that_of_the_program),
		cmocka_unit_test(a_conversion_regenerates_absent_hsail),
		cmocka_unit_test(the_calls_of_version_0_7_produce_hsail),
		cmocka_unit_test(the_finaliser_recovers_the_metadata),
		cmocka_unit_test(the_finaliser_recovers_printf_formats),
		cmocka_unit_test(subnormals_are_flushed_as_the_options_say),
		cmocka_unit_test(inexpressible_programs_are_rejected_with_the_reason),
		cmocka_unit_test(an_exponential_call_tree_is_rejected),
		cmocka_unit_test(a_cpu_target_has_no_hsail),
	};

	return run_with_compiler(tests);
}
