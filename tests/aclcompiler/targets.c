/* Layouts, targets and the compiler handle. The numbers are those of AMD's headers and tables. */
#include <acl/ocl.h>

#include "common.h"

#define SIZE(type, size) static_assert(sizeof(type) == (size), #type)
#define AT(type, member, offset) static_assert(offsetof(type, member) == (offset), #member)

#if __SIZEOF_POINTER__ == 8
SIZE(aclTargetInfo, 16);
SIZE(aclDevCaps, 32);
SIZE(aclBinaryOptions_0_8, 32);
SIZE(aclBinaryOptions, 48);
SIZE(aclBinary_0_8, 104);
SIZE(aclBinary, 120);
SIZE(aclCompilerOptions_0_8, 64);
SIZE(aclCompilerOptions, 80);
SIZE(aclCompilerHandle_0_8, 704);
SIZE(aclCompiler, 720);
SIZE(aclKernelStats, 64);
SIZE(aclCLLoader, 264);
SIZE(aclArgData, 88);
SIZE(aclPrintfFmt, 48);
SIZE(aclMetadata, 272);
SIZE(oclTargetInfo, 24);
SIZE(oclElf, 80);
SIZE(oclCompiler, 64);
SIZE(CompilerLoader, 280);
SIZE(SCLoader_0_7, 24);
SIZE(LLVMLoader, 32);
AT(aclBinary, bin, 24);
AT(aclBinary, binOpts.alloc, 72);
AT(aclBinary, caps, 88);
AT(aclBinary_0_8, caps, 72);
AT(aclCompiler, clAPI.getInfo, 168);
AT(aclCompiler, clAPI.jitOIFinalize, 240);
AT(aclCompiler, scAPI, 600);
AT(aclCompiler, alloc, 664);
AT(aclCompiler, buildLog, 696);
AT(aclCompiler, logSize, 704);
AT(aclArgData, arg.image.is1D, 57);
AT(aclArgData, arg.pointer.memory, 64);
AT(aclArgData, arg.pointer.isPipe, 74);
AT(aclArgData, type, 76);
AT(aclMetadata, wrs, 80);
AT(aclMetadata, numArgs, 160);
AT(aclMetadata, kernel_index, 212);
AT(aclMetadata, wsh, 232);
AT(oclElf, caps, 48);
AT(oclCompiler, buildLog, 48);
AT(CompilerLoader, oclil, 184);
AT(CompilerLoader, oclrt, 264);
#endif

static void chips_have_amds_numbers(void **state)
{
	static const struct {
		const char *arch, *name, *chip, *family;
		unsigned arch_id, id, options;
	} rows[] = {
		{ "hsail64", "Bonaire", "Bonaire", "CI", 5, 6, 0 },
		{ "hsail", "FIJI", "Fiji", "VI", 3, 13, 1 },
		{ "hsail64", "gfx906", "gfx906", "AI", 5, 28, 1 },
		{ "hsail64", "Kaveri", "Spectre", "KV", 5, 1, 0 },
		{ "hsail64", "gfx803", "Fiji", "VI", 5, 13, 1 },
		{ "hsail64", "navi21", "gfx1030", "NV", 5, 73, 1 },
		{ "hsail64", "MI300X", "gfx942", "AI", 5, 82, 1 },
		{ "hsail64", "gfx900:xnack+", "gfx901", "AI", 5, 23, 1 },
		{ "hsail64", "gfx90a:sramecc-:xnack+", "gfx90a", "AI", 5, 0x900 + 67, 1 },
		{ "amdil", "Tahiti", "Tahiti", "SI", 2, 40, 0x7082b },
		{ "amdil64", "tahiti", "Tahiti", "SI", 6, 6, 0x7092b },
		{ "amdil", "Devastator", "Devastator", "TN", 2, 50, 0x1082b },
		{ "x86-64", "Corei7_AVX", "Corei7_AVX", "SandyBridge", 4, 10, 3 },
		{ "x86", "Piledriver", "Piledriver", "Family15h", 1, 52, 0xd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		acl_error err = ACL_ERROR;
		aclTargetInfo target = aclGetTargetInfo(rows[i].arch, rows[i].name, &err);

		assert_ok(err);
		assert_int_equal(target.struct_size, 16);
		assert_int_equal(target.arch_id, rows[i].arch_id);
		assert_int_equal(target.chip_id, rows[i].id);
		assert_string_equal(aclGetArchitecture(&target), rows[i].arch);
		assert_string_equal(aclGetChip(&target), rows[i].chip);
		assert_string_equal(aclGetFamily(&target), rows[i].family);
		assert_int_equal(aclGetChipOptions(&target), rows[i].options);
	}
}

static void unknown_targets_are_rejected(void **state)
{
	acl_error err;
	aclTargetInfo target = aclGetTargetInfo("hsail64", "Tahiti", &err);

	assert_int_equal(err, ACL_INVALID_TARGET);
	assert_int_equal(target.struct_size | target.arch_id | target.chip_id, 0);
	assert_string_equal(aclGetArchitecture(&target), "unknown");
	assert_string_equal(aclGetChip(&target), "unknown");
	assert_string_equal(aclGetFamily(nullptr), "unknown");
	assert_int_equal(aclGetTargetInfo("hsail64", "gfx1030:xnack+", nullptr).chip_id, 0);
	assert_int_equal(aclGetTargetInfo("hsail64", "gfx90a:xnack+:xnack-", nullptr).chip_id, 0);
	assert_int_equal(aclGetTargetInfo("hsail64", "gfx90a:xnack", nullptr).chip_id, 0);
	assert_int_equal(aclGetTargetInfo(nullptr, nullptr, nullptr).arch_id, aclError);
	assert_int_equal(aclGetTargetInfoFromChipID("hsail64", 10, nullptr).chip_id, 0);
	assert_int_equal(aclGetTargetInfoFromChipID("hsail64", 256 + 6, nullptr).chip_id, 0);
	target = aclGetTargetInfoFromChipID("hsail64", 5, &err);
	assert_string_equal(aclGetChip(&target), "Bonaire");
}

static void every_listed_chip_can_be_looked_up(void **state)
{
	const char *archs[8], *chips[128] = {};
	size_t arch_count, count;

	assert_ok(aclGetArchInfo(nullptr, &arch_count));
	assert_int_equal(arch_count, 6);
	assert_ok(aclGetArchInfo(archs, &arch_count));
	for (size_t i = 0; i < arch_count; i++) {
		assert_ok(aclGetDeviceInfo(archs[i], nullptr, &count));
		assert_ok(aclGetDeviceInfo(archs[i], chips, &count));
		for (size_t j = 0; j < count; j++) {
			aclTargetInfo target = aclGetTargetInfo(archs[i], chips[j], nullptr);

			assert_string_equal(aclGetChip(&target), chips[j]);
		}
	}
	count = 1;
	chips[1] = nullptr;
	assert_ok(aclGetFamilyInfo("hsail64", chips, &count));
	assert_string_equal(chips[0], "KV");
	assert_null(chips[1]);
	assert_ok(aclGetAsicInfo("Hawaii", chips, &count));
	assert_string_equal(chips[0], "gfx701");
	assert_int_equal(aclGetDeviceInfo("vax", nullptr, &count), ACL_INVALID_TARGET);
	assert_int_equal(aclGetArchInfo(archs, nullptr), ACL_INVALID_ARG);
}

static void compiler_describes_itself(void **state)
{
	aclCompilerOptions wrong_size = { .struct_size = 72 };
	acl_error err;

	assert_int_equal(aclCompilerVersion(cl, nullptr), ACL_VERSION_0_8_1);
	assert_int_equal(aclCompilerVersion(nullptr, &err), ACL_VERSION_ERROR);
	assert_int_equal(err, ACL_INVALID_COMPILER);
	assert_int_equal(aclVersionSize(ACL_VERSION_0_8_1, nullptr), cl->struct_size);
	assert_int_equal(aclVersionSize(ACL_VERSION_0_9, nullptr), 0);
	assert_ptr_equal(cl->clAPI.extSym, aclExtractSymbol);
	assert_string_equal(aclGetCompilerLog(nullptr), "");
	assert_null(aclCompilerInit(&wrong_size, &err));
	assert_int_equal(err, ACL_INVALID_ARG);
	assert_int_equal(aclCompilerFini(nullptr), ACL_INVALID_COMPILER);
	assert_int_equal(aclLoader_OnLoad(), 0);
	assert_int_equal(aclLoader_OnUnload(), 0);
	assert_int_equal(aclHsaLoader(), ACL_UNSUPPORTED);
	for (acl_error a = 0; a < ACL_LAST_ERROR; a++)
		for (acl_error b = a + 1; b <= ACL_LAST_ERROR; b++)
			assert_string_not_equal(aclGetErrorString(a), aclGetErrorString(b));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(chips_have_amds_numbers),
		cmocka_unit_test(unknown_targets_are_rejected),
		cmocka_unit_test(every_listed_chip_can_be_looked_up),
		cmocka_unit_test(compiler_describes_itself),
	};

	return run_with_compiler(tests);
}
