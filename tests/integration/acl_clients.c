/* The calls that AMD's own tools make, in their order, through dlopen() and dlsym(). */
#include <acl/acl.h>
#include <dlfcn.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "aclcompiler/fixtures.h"
#include "support/support.h"

#define CALL(name, ...) ((typeof(name) *)look_up_symbol(#name))(__VA_ARGS__)
#define ASSERT_CALL_SUCCEEDS(name, ...) assert_int_equal(CALL(name, __VA_ARGS__), ACL_SUCCESS)
#define DECORATED_NAME "&__OpenCL_k_kernel"

static void *library;
static char *listings[2];
static size_t listing_count;

static void *look_up_symbol(const char *name)
{
	void *function = dlsym(library, name);

	assert_non_null(function);
	return function;
}

static void load_library(const char *name)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", OUR_LIBDIR, name);
	library = dlopen(path, RTLD_NOW);
	assert_non_null(library);
	require_library_loaded_from("libamdocl-compiler.so.0", OUR_LIBDIR);
}

static void unload_library(void)
{
	assert_int_equal(dlclose(library), 0);
	assert_null(dlopen("libamdocl-compiler.so.0", RTLD_NOW | RTLD_NOLOAD));
	while (listing_count)
		free(listings[--listing_count]);
}

static void record_listing(const char *text, size_t size)
{
	assert_true(listing_count < ARRAY_SIZE(listings));
	assert_int_not_equal(size, 0);
	assert_int_equal(strlen(text), size);
	listings[listing_count++] = strdup(text);
}

static bool has_representation(aclCompiler *cl, const aclBinary *bin, aclQueryType query)
{
	size_t size = sizeof(bool);
	bool result = false;

	ASSERT_CALL_SUCCEEDS(aclQueryInfo, cl, bin, query, nullptr, &result, &size);
	return result;
}

static aclBinary *create_binary(aclCompiler *cl, const char *arch, const char *chip, aclSections id,
				const char *contents)
{
	aclBinaryOptions options = { sizeof(options), 2, 1, .alloc = malloc, .dealloc = free };
	aclTargetInfo target = CALL(aclGetTargetInfo, arch, chip, nullptr);
	aclBinary *bin = CALL(aclBinaryInit, sizeof(aclBinary), &target, &options, nullptr);

	ASSERT_CALL_SUCCEEDS(aclInsertSection, cl, bin, contents, strlen(contents), id);
	return bin;
}

/* ROCclr serialises the result of each build step to memory. */
static aclBinary *serialize_and_reload(aclBinary *bin)
{
	aclBinary *reloaded;
	size_t size;
	void *file;

	ASSERT_CALL_SUCCEEDS(aclWriteToMem, bin, &file, &size);
	assert_true(CALL(aclValidateBinaryImage, file, size,
			 BINARY_TYPE_ELF | BINARY_TYPE_LLVM | BINARY_TYPE_SPIRV));
	reloaded = CALL(aclReadFromMem, file, size, nullptr);
	ASSERT_CALL_SUCCEEDS(aclFreeMem, bin, file);
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, bin);
	return reloaded;
}

static aclBinary *compile_and_link(aclCompiler *cl)
{
	const char *sources[] = {
		"int f(int); kernel void k(global int *p) { printf(\"%d\", f(*p)); }",
		"int f(int x) { return -x; }"
	};
	aclBinary *modules[2];

	for (int i = 0; i < 2; i++) {
		aclBinary *bin = create_binary(cl, "hsail64", "gfx1010", aclSOURCE, sources[i]);

		ASSERT_CALL_SUCCEEDS(
			aclCompile, cl, bin,
			"-D__AMD__=1 -Dcl_khr_fp64=1 -Dcl_amd_printf=1 -m64 -cl-std=CL1.2",
			ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY, nullptr);
		assert_string_equal(CALL(aclGetCompilerLog, cl), "");
		bin = serialize_and_reload(bin);
		assert_true(has_representation(cl, bin, RT_CONTAINS_LLVMIR));
		assert_false(has_representation(cl, bin, RT_CONTAINS_SPIRV));
		modules[i] = CALL(aclCreateFromBinary, bin, CALL(aclBinaryVersion, bin));
		ASSERT_CALL_SUCCEEDS(aclBinaryFini, bin);
	}
	ASSERT_CALL_SUCCEEDS(aclLink, cl, modules[0], 1, modules + 1, ACL_TYPE_LLVMIR_BINARY,
			     "-create-library", nullptr);
	ASSERT_CALL_SUCCEEDS(aclLink, cl, modules[0], 0, nullptr, ACL_TYPE_LLVMIR_BINARY,
			     "-create-library", nullptr);
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, modules[1]);
	return modules[0];
}

static void rocclr_builds_a_program(void **state)
{
	static const aclQueryType queries[] = { RT_ARGUMENT_ARRAY,	 RT_WORK_GROUP_SIZE,
						RT_GPU_PRINTF_ARRAY,	 RT_DEVICE_ENQUEUE,
						RT_KERNEL_INDEX,	 RT_WAVES_PER_SIMD_HINT,
						RT_WORK_GROUP_SIZE_HINT, RT_VEC_TYPE_HINT };
	aclCompilerOptions_0_8 options = { sizeof(options), "libamdoclcl64.so" };
	alignas(max_align_t) char result[2048];
	size_t size = sizeof(result);
	aclCompiler *cl;
	aclBinary *bin;

	load_library("libamdhsail64.so");
	cl = CALL(aclCompilerInit, (aclCompilerOptions *)&options, nullptr);
	bin = compile_and_link(cl);
	ASSERT_CALL_SUCCEEDS(aclCompile, cl, bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_CG, nullptr);
	assert_true(has_representation(cl, bin, RT_CONTAINS_LOADER_MAP));
	assert_false(has_representation(cl, bin, RT_CONTAINS_ISA));
	ASSERT_CALL_SUCCEEDS(aclCompile, cl, bin,
			     "-sc-xnack-iommu -force-wave-size-32 -force-wgp-mode -xnack",
			     ACL_TYPE_CG, ACL_TYPE_ISA, nullptr);
	assert_memory_equal(CALL(aclExtractSection, cl, bin, nullptr, aclTEXT, nullptr),
			    "\177ELF\2\1\1\100", 8);
	ASSERT_CALL_SUCCEEDS(aclQueryInfo, cl, bin, RT_KERNEL_NAMES, nullptr, result, &size);
	assert_string_equal(result, "k");
	for (size_t i = 0; i < ARRAY_SIZE(queries); i++) {
		ASSERT_CALL_SUCCEEDS(aclQueryInfo, cl, bin, queries[i], DECORATED_NAME, nullptr,
				     &size);
		ASSERT_CALL_SUCCEEDS(aclQueryInfo, cl, bin, queries[i], DECORATED_NAME, result,
				     &size);
	}
	bin = serialize_and_reload(bin);
	assert_non_null(strstr(CALL(aclExtractSymbol, cl, bin, &size, aclCOMMENT,
				    "__OpenCL_compiler_options", nullptr),
			       "-m64"));
	assert_true(has_representation(cl, bin, RT_CONTAINS_OPTIONS));
	assert_true(has_representation(cl, bin, RT_CONTAINS_ISA));
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, bin);
	ASSERT_CALL_SUCCEEDS(aclCompilerFini, cl);
	unload_library();
}

static void rocclr_wraps_raw_spir(void **state)
{
	aclBinary *bin, *bif21_binary;
	aclCompiler *cl;

	load_library("libamdhsail64.so");
	cl = CALL(aclCompilerInit, nullptr, nullptr);
	bin = create_binary(cl, "amdil64", "Ellesmere", aclSPIR, "BC\xc0\xde");
	bif21_binary = serialize_and_reload(CALL(aclCreateFromBinary, bin, aclBIFVersion21));
	assert_true(has_representation(cl, bif21_binary, RT_CONTAINS_SPIR));
	assert_int_equal(CALL(aclBinaryVersion, bif21_binary), aclBIFVersion21);
	assert_memory_equal(&bif21_binary->target, &bin->target, sizeof(bin->target));
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, bif21_binary);
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, bin);
	ASSERT_CALL_SUCCEEDS(aclCompilerFini, cl);
	unload_library();
}

static aclBinary *read_driver_binary(enum fixture fixture_id)
{
	struct bytes file = fixture_make(fixture_id);
	aclBinary *bin = CALL(aclReadFromMem, file.data, file.size, nullptr);

	free(file.data);
	return bin;
}

static void assert_analyser_can_parse(const char *listing)
{
	regex_t pattern;

	assert_int_equal(regcomp(&pattern,
				 "^Disassembly for .*wavefront_sgpr_count = "
				 "11\n.*workitem_vgpr_count = 7\n.*NumVgprs = 7\n"
				 ".* // [0-9A-F]{12}: [0-9A-F]{8} [0-9A-F]{8}\n.*\nend\n$",
				 REG_EXTENDED),
			 0);
	assert_int_equal(regexec(&pattern, listing, 0, nullptr, 0), 0);
	regfree(&pattern);
}

/* The analyser's loader also unloads the library and loads it again. */
static void analyser_disassembles_a_driver_binary(void **state)
{
	for (int round = 0; round < 3; round++) {
		aclCompiler *first, *second;
		acl_error err;
		aclBinary *bin;

		load_library("libamdocl12cl64.so");
		first = CALL(aclCompilerInit, nullptr, nullptr);
		second = CALL(aclCompilerInit, nullptr, &err);
		bin = read_driver_binary(FIXTURE_HSAIL);
		if (round)
			ASSERT_CALL_SUCCEEDS(aclInsertSymbol, second, bin, "ret;", 4, aclCODEGEN,
					     "__HSAIL_k_text");
		ASSERT_CALL_SUCCEEDS(aclDisassemble, first, bin, round % 2 ? "k" : DECORATED_NAME,
				     record_listing);
		assert_int_equal(listing_count, round ? 2 : 1);
		assert_analyser_can_parse(listings[0]);
		ASSERT_CALL_SUCCEEDS(aclBinaryFini, bin);
		ASSERT_CALL_SUCCEEDS(aclCompilerFini, second);
		ASSERT_CALL_SUCCEEDS(aclCompilerFini, first);
		unload_library();
	}
}

static void profiler_extracts_isa_and_il_text(void **state)
{
	aclBinary *gpu, *cpu, *amdil;
	aclCompiler *cl;
	size_t size;

	load_library("libamdocl12cl64.so");
	cl = CALL(aclCompilerInit, nullptr, nullptr);
	gpu = read_driver_binary(FIXTURE_OLD_HSAIL);
	cpu = read_driver_binary(FIXTURE_X86);
	amdil = read_driver_binary(FIXTURE_CAL);
	ASSERT_CALL_SUCCEEDS(aclDisassemble, cl, gpu, DECORATED_NAME, record_listing);
	assert_analyser_can_parse(listings[0]);
	assert_string_equal(CALL(aclExtractSection, cl, cpu, &size, aclASTEXT, nullptr),
			    "\tretq\n");
	assert_string_equal(
		CALL(aclExtractSymbol, cl, amdil, &size, aclINTERNAL, "__AMDIL_k_text", nullptr),
		"il_cs_2_0\nend\n");
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, amdil);
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, cpu);
	ASSERT_CALL_SUCCEEDS(aclBinaryFini, gpu);
	ASSERT_CALL_SUCCEEDS(aclCompilerFini, cl);
	unload_library();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rocclr_builds_a_program),
		cmocka_unit_test(rocclr_wraps_raw_spir),
		cmocka_unit_test(analyser_disassembles_a_driver_binary),
		cmocka_unit_test(profiler_extracts_isa_and_il_text),
	};

	setenv("UNDERSTUDY_CACHE", "0", true);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
