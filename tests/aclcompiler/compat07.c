/* Each call of the 0.7 interface. */
#include <acl/ocl.h>
#include <stdlib.h>

#include "common.h"

static oclCompiler *old;
static oclTargetInfo fiji;
static const char *parts[] = { "int f(int); kernel void k(global int *p) ", "{ *p = f(*p); }",
			       "int f(int x) { return x + 0x1234; }" };
static char logged[1 << 14];

static void save_text(const char *text, size_t size)
{
	snprintf(logged, sizeof(logged), "%s", text);
}

static int reset_fixture(void **state)
{
	oclCompilerFini(old);
	old = oclCompilerInit();
	fiji = oclGetTargetInfo("hsail64", "VI", "Fiji", nullptr);
	return !old;
}

/* Releases the binary. */
static void assert_has_code(oclElf *elf)
{
	*logged = '\0';
	oclisaDisassemble(old, elf, "k", save_text);
	assert_has_text(logged, "0x1234");
	assert_true(destructOclElf(elf));
}

static void compiler_and_targets(void **state)
{
	const char *names[16];
	size_t count;

	assert_int_equal(oclCompilerVersion(old), CLLIB_VERSION_0_7);
	assert_int_equal(oclVersionSize(CLLIB_VERSION_0_7), old->struct_size);
	assert_int_equal(oclVersionSize(CLLIB_VERSION_0_9), 0);
	assert_ptr_equal(old->compAPI->oclrt.getInfo, rtGetInfo);
	assert_null(oclGetCompilerLog(old));
	oclGetArchInfo(nullptr, &count);
	oclGetArchInfo(names, &count);
	assert_string_equal(names[1], "amdil");
	oclGetDeviceInfo("CI", nullptr, &count);
	oclGetDeviceInfo("CI", names, &count);
	assert_string_equal(names[0], "Hawaii");
	assert_int_equal(fiji.struct_size, 24);
	assert_int_equal(fiji.device_id, oclHSAIL);
	assert_true(fiji.family_id > oclHSAIL_OFFSET);
	assert_string_equal(oclGetArchitecture(&fiji), "hsail64");
	assert_string_equal(oclGetFamily(&fiji), "VI");
	assert_string_equal(oclGetChip(&fiji), "Fiji");
	assert_int_equal(oclGetTargetInfo("amdil", "Tahiti", nullptr, nullptr).chip_id, 40);
	assert_int_equal(oclGetTargetInfo("amdil", "SI", "none", nullptr).device_id, oclError);
}

static void containers_are_read_and_written(void **state)
{
	struct bytes amds = fixture_make(FIXTURE_CAL);
	oclElf *elf = constructOclElf(sizeof(*elf)), *older;
	size_t size;
	char *file;

	assert_null(constructOclElf(1));
	elf->target = fiji;
	assert_true(elfInsertSection(old, elf, "text", 4, bifSOURCE));
	assert_true(elfInsertSymbol(old, elf, "data", 4, bifRODATA, "name"));
	assert_false(elfInsertSection(old, elf, "text", 4, bifLAST));
	older = createElfFromElf(elf, bifVersion21);
	assert_int_equal(getBIFVersion(older), bifVersion21);
	assert_int_equal(getBIFVersion(elf), bifVersionLatest);
	assert_true(writeOclElfToFile("file", older));
	assert_true(destructOclElf(older));
	assert_true(writeOclElfToMem(&file, &size, elf));
	assert_true(destructOclElf(elf));

	elf = readOclElfFromMem(file, size);
	assert_string_equal(elfExtractSection(old, elf, &size, bifSOURCE), "text");
	assert_memory_equal(&elf->target, &fiji, sizeof(fiji));
	destructOclElf(elf);
	elf = readOclElfFromFile("file");
	assert_int_equal(getBIFVersion(elf), bifVersion30);
	assert_string_equal(elfExtractSymbol(old, elf, &size, bifRODATA, "name"), "data");
	destructOclElf(elf);
	elf = readOclElfFromMem(amds.data, amds.size);
	assert_true(rtGetInfo(old, elf, RT_DEVICE_NAME, "k", nullptr, &size));
	assert_true(rtGetInfo(old, elf, RT_DEVICE_NAME, "k", logged, &size));
	assert_string_equal(logged, "pitcairn");
	assert_false(rtGetInfo(old, elf, RT_DEVICE_NAME, "k", logged, nullptr));
	assert_memory_equal(oclisaGetBinaryBlob(old, elf, "k", &size), "\177ELF", 4);
	destructOclElf(elf);
	assert_null(readOclElfFromFile("missing"));
	free(amds.data);
	free(file);
}

static void compiling_in_one_step_and_in_stages(void **state)
{
	oclTargetInfo navi = oclGetTargetInfo("hsail", "NV", "gfx1030", nullptr), nothing = {};
	oclElf *ir = oclCompileSourceToIR(old, parts, 3, "-O2", &fiji, nullptr);
	oclElf *il = oclCompileIRToIL(old, ir, nullptr, &fiji, nullptr), *other;
	size_t size;

	assert_has_code(oclCompileSource(old, parts, 3, nullptr, &fiji, nullptr));
	assert_has_code(oclCompileILToISA(old, il, "", nullptr, nullptr));
	assert_null(oclirRetrieveType(old, ir, &size, oclirPostOpt));
	assert_non_null(oclirRetrieveType(old, il, &size, oclirPostOpt));
	other = oclCompileBinary(old, il, "", &navi, nullptr);
	assert_string_equal(oclGetChip(&other->target), "gfx1030");
	assert_has_code(other);
	assert_has_text(logged, "wavefront_size = 32");
	assert_null(oclCompileBinary(old, il, "", &nothing, nullptr));
	assert_null(oclCompileSource(old, parts, 1, nullptr, &fiji, save_text));
	assert_has_text(logged, "error");
	assert_string_equal(oclGetCompilerLog(old), old->buildLog);
	destructOclElf(il);
	destructOclElf(ir);
}

static void linking_ir(void **state)
{
	oclElf *user = oclCompileSourceToIR(old, parts, 2, "", &fiji, nullptr);
	oclElf *library = oclCompileSourceToIR(old, parts + 2, 1, "", &fiji, nullptr),
	       *elf = constructOclElf(sizeof(*elf));
	size_t size;
	const void *module = oclirRetrieveType(old, user, &size, oclirPreLink);

	assert_true(oclirSetType(old, elf, module, size, oclirPreOpt));
	assert_false(oclirSetType(old, elf, module, size, oclirLast));
	module = oclirRetrieveType(old, library, &size, oclirPreLink);
	assert_true(oclirLink(old, elf, (size_t *[]){ &size }, &module, 1, nullptr));
	assert_has_code(oclCompileBinary(old, elf, "", nullptr, nullptr));
	assert_true(destructOclElf(elf));
	assert_true(destructOclElf(library));
	assert_true(destructOclElf(user));
}

static void hsail_calls_convert_and_compile(void **state)
{
	const char *text = "module &m:1:0:$full:$large:$default; prog kernel &k(kernarg_u64 %p) {"
			   "ld_kernarg_u64 $d0, [%p]; st_global_u32 0x1234, [$d0]; ret; };";
	oclElf *elf;
	size_t size;

	skip_without_program("HSAILasm");
	elf = oclCompileSourceToIR(old, parts, 3, "", &fiji, nullptr);
	assert_true(oclhsaCompileBinary(old, elf, "", "k", nullptr));
	assert_has_code(elf);
	assert_has_code(oclhsaCompileSource(old, text, "", &fiji, nullptr));
	assert_null(oclhsaCompileSource(old, "nonsense", "", &fiji, save_text));
	assert_has_text(logged, "HSAILasm rejected the input");
	elf = constructOclElf(sizeof(*elf));
	assert_true(oclhsaSetType(old, elf, "k", text, strlen(text), oclhsaText));
	assert_null(oclhsaRetrieveType(old, elf, "other", &size, oclhsaText));
	assert_true(oclhsaConvertType(old, elf, "k", oclhsaText));
	assert_memory_equal(oclhsaRetrieveType(old, elf, "k", &size, oclhsaBinary), "HSA BRIG", 8);
	assert_has_code(oclCompileILToISA(old, elf, "", &fiji, nullptr));
	assert_has_code(oclCompileBinary(old, elf, "", &fiji, nullptr));
	assert_true(oclhsaCompileBinary(old, elf, "", "k", nullptr));
	assert_has_code(elf);
}

static const char amdil_text[] = "il_cs_2_0\n;ARGSTART:__OpenCL_k_kernel\n"
				 ";pointer:p:i32:1:1:0:uav:9:4:RW\n;ARGEND:__OpenCL_k_kernel\n"
				 "dcl_literal l0, 0x00001234, 0x00000000, 0x00000000, 0x00000000\n"
				 "uav_raw_store_id(9) mem0.x___, cb1[0].x, l0\nend\n";

static void amdil_text_is_compiled_and_converted(void **state)
{
	oclElf *elf = constructOclElf(sizeof(*elf)), *other = constructOclElf(sizeof(*other));
	const void *tokens;
	size_t size;

	assert_has_code(oclilCompileSource(old, amdil_text, "", &fiji, nullptr));
	assert_true(oclilSetType(old, elf, "k", amdil_text, sizeof(amdil_text), oclilText));
	assert_true(oclilConvertType(old, elf, "k", oclilText));
	tokens = oclilRetrieveType(old, elf, "k", &size, oclilBinary);
	assert_true(oclilSetType(old, other, "k", tokens, size, oclilBinary));
	assert_true(oclilConvertType(old, other, "k", oclilBinary));
	assert_string_equal(oclilRetrieveType(old, other, "k", &size, oclilText), amdil_text);
	assert_true(oclilCompileBinary(old, elf, "", "k", nullptr));
	assert_has_code(elf);
	destructOclElf(other);
	assert_null(oclilCompileSource(old, "il_cs_2_0", "", &fiji, save_text));
	assert_has_text(logged, "the program has no 'end'");
}

static void cal_tokens_are_compiled_for_another_chip(void **state)
{
	oclElf *elf = constructOclElf(sizeof(*elf));
	struct bytes tokens, file;

	assert_true(oclilSetType(old, elf, "k", amdil_text, sizeof(amdil_text), oclilText));
	tokens.data = (char *)oclilRetrieveType(old, elf, "k", &tokens.size, oclilBinary);
	file = fixture_make_tokens_file(tokens, (struct bytes){}, (struct bytes){});
	destructOclElf(elf);
	elf = readOclElfFromMem(file.data, file.size);
	assert_has_code(oclCompileBinary(old, elf, "", &fiji, nullptr));
	assert_has_code(oclCompileILToISA(old, elf, "", &fiji, nullptr));
	assert_true(oclilCompileBinary(old, elf, "", "k", nullptr));
	assert_has_code(elf);
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(compiler_and_targets, reset_fixture),
		cmocka_unit_test_setup(containers_are_read_and_written, reset_fixture),
		cmocka_unit_test_setup(compiling_in_one_step_and_in_stages, reset_fixture),
		cmocka_unit_test_setup(linking_ir, reset_fixture),
		cmocka_unit_test_setup(hsail_calls_convert_and_compile, reset_fixture),
		cmocka_unit_test_setup(amdil_text_is_compiled_and_converted, reset_fixture),
		cmocka_unit_test_setup(cal_tokens_are_compiled_for_another_chip, reset_fixture),
	};

	return run_with_compiler(tests) + !oclCompilerFini(old);
}
