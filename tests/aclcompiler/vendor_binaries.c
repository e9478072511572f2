/* Binaries from AMD's drivers. Arguments name real ones, to be checked instead of the fixtures. */
#include "common.h"

#include <elf.h>
#include <stdlib.h>

static char **paths;

/* Runs every query on every kernel, and expects the same results after each kind of rewrite. */
static void check_queries_and_rewrites(aclBinary *bin)
{
	aclBinary *same = reload_binary(aclCreateFromBinary(bin, aclBinaryVersion(bin)));
	aclBinary *other = reload_binary(aclCreateFromBinary(
		bin, aclBinaryVersion(bin) < aclBIFVersion30 ? aclBIFVersion31 : aclBIFVersion21));
	char *names = strdup(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr));

	assert_int_equal(aclBinaryVersion(same), aclBinaryVersion(bin));
	assert_memory_equal(&same->target, &bin->target, sizeof(bin->target));
	for (aclSections id = 0; id < aclLAST; id++)
		if (has_section(bin, id) && id != aclSTRTAB && id != aclSYMTAB && id != aclSHSTRTAB)
			assert_same_section(bin, same, id);
	assert_string_equal(query_info(other, RT_KERNEL_NAMES, nullptr, nullptr), names);
	for (char *rest = names; rest && *rest;) {
		const char *kernel = strsep(&rest, " ");
		size_t sizes[3];

		for (aclQueryType type = 0; type < RT_LAST_TYPE; type++) {
			if (type == RT_CPU_BARRIER_NAMES)
				continue;
			query_info(bin, type, kernel, &sizes[0]);
			query_info(same, type, kernel, &sizes[1]);
			query_info(other, type, kernel, &sizes[2]);
			assert_int_equal(sizes[0], sizes[1]);
			assert_int_equal(sizes[0], sizes[2]);
		}
		assert_non_null(aclGetDeviceBinary(cl, bin, kernel, &sizes[0], nullptr));
		assert_non_null(aclGetDeviceBinary(cl, other, kernel, &sizes[1], nullptr));
		assert_int_equal(sizes[0], sizes[1]);
	}
	free(names);
	aclBinaryFini(other);
	aclBinaryFini(same);
	aclBinaryFini(bin);
}

static void files_can_be_queried_and_rewritten(void **state)
{
	for (enum fixture which = 0; !*paths && which < FIXTURE_COUNT; which++)
		check_queries_and_rewrites(read_fixture(which));
	for (; *paths; paths++) {
		aclBinary *bin = aclReadFromFile(*paths, nullptr);

		print_message("%s\n", *paths);
		assert_non_null(bin);
		check_queries_and_rewrites(bin);
	}
}

static void versions_and_chips_are_recognised(void **state)
{
	static const struct {
		aclBIFVersion version;
		const char *arch, *chip;
	} expected[FIXTURE_COUNT] = {
		{ aclBIFVersion21, "amdil", "Pitcairn" },
		{ aclBIFVersion30, "hsail64", "Tonga" },
		{ aclBIFVersion31, "hsail64", "Fiji" },
		{ aclBIFVersion31, "hsail", "Bonaire" },
		{ aclBIFVersion21, "x86-64", "Corei7_AVX" },
		{ aclBIFVersion30, "hsail64", "Bonaire" },
	};

	for (enum fixture which = 0; which < FIXTURE_COUNT; which++) {
		aclBinary *bin = read_fixture(which);

		assert_int_equal(aclBinaryVersion(bin), expected[which].version);
		assert_string_equal(aclGetArchitecture(&bin->target), expected[which].arch);
		assert_string_equal(aclGetChip(&bin->target), expected[which].chip);
		assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr),
				    which == FIXTURE_NO_KERNELS ? "" : "k");
		aclBinaryFini(bin);
	}
}

/* The fixture's e_flags is an old driver's number for Fiji, which now means Stoney. */
static void an_old_chip_number_goes_with_its_code(void **state)
{
	aclBinary *bin = read_fixture(FIXTURE_HSAIL);

	assert_ok(aclWriteToFile(bin, "file"));
	assert_has_text(run_command("readelf -h file | tr -s ' '; rm file"), "Flags: 0xe");
	assert_ok(aclRemoveSection(cl, bin, aclTEXT));
	bin = reload_binary(bin);
	assert_string_equal(aclGetChip(&bin->target), "Fiji");
	aclBinaryFini(bin);
}

static void inserting_replaces_a_symbol_under_its_other_name(void **state)
{
	aclBinary *cal = read_fixture(FIXTURE_CAL), *hsail = read_fixture(FIXTURE_HSAIL);
	const char *name = "__OpenCL_k_metadata";
	size_t size;
	const void *metadata = aclExtractSymbol(cl, hsail, &size, aclRODATA, name, nullptr);

	assert_ok(aclInsertSymbol(cl, hsail, metadata, size, aclRODATA, name));
	assert_string_equal(query_info(hsail, RT_KERNEL_NAMES, nullptr, nullptr), "k");
	assert_ok(aclInsertSymbol(cl, cal, "new", 3, aclTEXT, "__ISA_k_binary"));
	assert_string_equal(aclGetDeviceBinary(cl, cal, "k", nullptr, nullptr), "new");
	aclBinaryFini(cal);
	aclBinaryFini(hsail);
}

static void binary_metadata_reads_in_each_size(void **state)
{
	for (enum fixture which = FIXTURE_OLD_HSAIL; which <= FIXTURE_HSAIL32; which++) {
		aclBinary *bin = read_fixture(which);
		const aclArgData *args =
			query_info(bin, RT_ARGUMENT_ARRAY, "&__OpenCL_k_kernel", nullptr);

		assert_string_equal(args[0].argStr, "_.global_offset_0");
		assert_int_equal(args[0].type, ARG_TYPE_VALUE);
		assert_string_equal(args[1].typeStr, "uint*");
		assert_int_equal(args[1].arg.pointer.memory, PTR_MT_UAV);
		assert_int_equal(args[1].arg.pointer.cbOffset, 16);
		assert_int_equal(args[2].struct_size, 0);
		assert_memory_equal(query_info(bin, RT_ABI_VERSION, "k", nullptr),
				    ((uint32_t[]){ 3, 1, 104 }), 12);
		assert_int_equal(*(const size_t *)query_info(bin, RT_WORK_GROUP_SIZE,
							     "__OpenCL_k_kernel", nullptr),
				 64);
		assert_int_equal(*(const uint32_t *)query_info(bin, RT_GPU_FUNC_ID, "k", nullptr),
				 1024);
		if (which == FIXTURE_OLD_HSAIL)
			assert_memory_equal(
				query_info(bin, RT_NUM_KERNEL_HIDDEN_ARGS, "k", nullptr),
				&(uint32_t){ 1 }, sizeof(uint32_t));
		assert_string_equal(query_info(bin, RT_KERNEL_NAME, "k", nullptr), "k");
		assert_string_equal(query_info(bin, RT_DEVICE_NAME, "k", nullptr), "generic");
		assert_string_equal(query_info(bin, RT_VEC_TYPE_HINT, "k", nullptr),
				    which == FIXTURE_OLD_HSAIL ? "" : "int2");
		assert_true(query_flag(bin, RT_CONTAINS_BRIG));
		assert_true(query_flag(bin, RT_CONTAINS_OPTIONS));
		assert_false(query_flag(bin, RT_CONTAINS_LLVMIR));
		aclBinaryFini(bin);
	}
}

static void text_metadata_reads(void **state)
{
	aclBinary *bin = read_fixture(FIXTURE_CAL);
	const aclArgData *args = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);
	const aclPrintfFmt *formats;

	assert_true(args[0].isConst);
	assert_true(args[0].arg.pointer.isVolatile);
	assert_false(args[0].arg.pointer.isRestrict);
	assert_int_equal(args[0].arg.pointer.bufNum, 12);
	assert_string_equal(args[1].typeStr, "double4");
	assert_int_equal(args[1].arg.value.data, DATATYPE_f64);
	assert_int_equal(args[1].arg.value.numElements, 4);
	assert_true(args[2].arg.image.is2D);
	assert_true(args[2].arg.image.isArray);
	assert_int_equal(args[2].arg.image.type, ACCESS_TYPE_WO);
	assert_int_equal(args[3].type, ARG_TYPE_SAMPLER);
	assert_int_equal(args[4].type, ARG_TYPE_COUNTER);
	assert_int_equal(args[4].arg.counter.cbOffset, 96);
	assert_true(args[5].arg.sampler.isKernelDefined);
	assert_int_equal(args[5].arg.sampler.value, 18);
	formats = query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr);
	assert_int_equal(formats->ID, 5);
	assert_int_equal(formats->numSizes, 2);
	assert_int_equal(formats->argSizes[1], 8);
	assert_string_equal(formats->fmtStr, "%d:%f\\n");
	assert_memory_equal(query_info(bin, RT_MEM_SIZES, "k", nullptr), ((size_t[]){ 128, 0, 32 }),
			    3 * sizeof(size_t));
	assert_memory_equal(query_info(bin, RT_WORK_GROUP_SIZE, "k", nullptr),
			    ((size_t[]){ 8, 4, 1 }), 3 * sizeof(size_t));
	assert_string_equal(
		aclExtractSymbol(cl, bin, nullptr, aclINTERNAL, "__AMDIL_k_text", nullptr),
		"il_cs_2_0\nend\n");
	aclBinaryFini(bin);
}

static void x86_metadata_reads(void **state)
{
	aclBinary *bin = read_fixture(FIXTURE_X86);
	const aclArgData *args = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);

	assert_true(args[0].isConst);
	assert_int_equal(args[0].arg.pointer.memory, PTR_MT_GLOBAL);
	assert_string_equal(args[1].typeStr, "struct pair");
	assert_string_equal(args[2].argStr, "v");
	assert_int_equal(args[2].arg.value.data, DATATYPE_i16);
	assert_int_equal(args[2].arg.value.numElements, 3);
	assert_int_equal(args[3].struct_size, 0);
	aclBinaryFini(bin);
}

static void queries_respect_the_buffer_size(void **state)
{
	aclBinary *bin = read_fixture(FIXTURE_CAL);
	size_t needed, size;

	query_info(bin, RT_ARGUMENT_ARRAY, "k", &needed);
	for (size_t capacity = 8; capacity < needed; capacity += 8) {
		void *out = alloc_guarded_buffer(capacity);

		size = capacity;
		assert_int_equal(aclQueryInfo(cl, bin, RT_ARGUMENT_ARRAY, "k", out, &size),
				 ACL_INVALID_ARG);
		assert_int_equal(size, needed);
		free_guarded_buffer(out, capacity);
	}
	assert_int_equal(aclQueryInfo(cl, bin, RT_KERNEL_INDEX, "other", nullptr, &size),
			 ACL_INVALID_SYMBOL);
	assert_int_equal(aclQueryInfo(cl, bin, RT_KERNEL_INDEX, nullptr, nullptr, &size),
			 ACL_INVALID_ARG);
	assert_int_equal(aclQueryInfo(cl, bin, RT_LAST_TYPE, "k", nullptr, &size),
			 ACL_INVALID_QUERY);
	assert_int_equal(aclQueryInfo(cl, bin, RT_CPU_BARRIER_NAMES, "k", nullptr, &size),
			 ACL_UNSUPPORTED);
	aclBinaryFini(bin);
}

static void debug_arguments_are_added_and_removed(void **state)
{
	for (enum fixture which = FIXTURE_CAL; which <= FIXTURE_HSAIL32; which++) {
		aclBinary *bin = read_fixture(which), *original = read_fixture(which);
		size_t count = which == FIXTURE_CAL ? 6 : 2;
		const aclArgData *args;
		unsigned slot;

		assert_ok(aclDbgAddArgument(cl, bin, "k", "first", true));
		assert_ok(aclDbgAddArgument(cl, bin, "k", "second", false));
		assert_int_equal(aclDbgAddArgument(cl, bin, "k", "out", false), ACL_INVALID_ARG);
		assert_int_equal(aclDbgAddArgument(cl, bin, "k", "a:b", false), ACL_INVALID_ARG);
		assert_int_equal(aclDbgRemoveArgument(cl, bin, "k", "out"), ACL_INVALID_ARG);
		bin = reload_binary(bin);
		args = (const aclArgData *)query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr) + count;
		slot = args[0].arg.value.cbOffset;
		assert_int_equal(args[0].type, ARG_TYPE_VALUE);
		assert_int_equal(args[1].type, ARG_TYPE_POINTER);
		assert_int_equal(args[1].arg.pointer.cbOffset, slot + 16);
		assert_ok(aclDbgRemoveArgument(cl, bin, "k", "first"));
		args = (const aclArgData *)query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr) + count;
		assert_string_equal(args[0].argStr, "second");
		assert_int_equal(args[0].arg.pointer.cbOffset, slot);
		assert_ok(aclDbgRemoveArgument(cl, bin, "k", "second"));
		assert_int_equal(((const aclArgData *)query_info(bin, RT_ARGUMENT_ARRAY, "k",
								 nullptr))[count]
					 .struct_size,
				 0);
		if (which == FIXTURE_CAL)
			assert_string_equal(aclExtractSymbol(cl, bin, nullptr, aclRODATA,
							     "__OpenCL_k_metadata", nullptr),
					    aclExtractSymbol(cl, original, nullptr, aclRODATA,
							     "__OpenCL_k_metadata", nullptr));
		aclBinaryFini(original);
		aclBinaryFini(bin);
	}
}

static void statistics_come_from_the_code(void **state)
{
	for (enum fixture which = FIXTURE_CAL; which <= FIXTURE_HSAIL32; which++) {
		aclBinary *bin = read_fixture(which);
		const aclKernelStats *stats;
		aclKernelStats direct;

		assert_ok(aclInsertKernelStatistics(cl, bin));
		stats = aclExtractSymbol(cl, bin, nullptr, aclKSTATS, "__HSAIL__kernel_statistics",
					 nullptr);
		assert_int_equal(stats->usedvgprs, 7);
		assert_int_equal(stats->usedsgprs, 11);
		assert_int_equal(stats->usedldssize, 512);
		if (which == FIXTURE_HSAIL) {
			aclGetKstatsSI(aclGetDeviceBinary(cl, bin, "k", nullptr, nullptr), &direct);
			assert_int_equal(direct.usedvgprs, 7);
			assert_int_equal(direct.wavefrontsize, 64);
		}
		aclBinaryFini(bin);
	}
}

static void gfx6_to_gfx8_code_is_disassembled(void **state)
{
	for (enum fixture which = FIXTURE_CAL; which <= FIXTURE_HSAIL32; which++) {
		aclBinary *bin = read_fixture(which);
		const char *listing = get_listing(bin, "k");

		assert_has_text(listing, "s_mov_b32 s0, 0x12345678");
		assert_has_text(listing,
				which == FIXTURE_CAL ? "// 000000000000: " : "// 000000000100: ");
		assert_has_text(listing, "FF 12345678\n  .long 0xffffffff");
		assert_has_text(listing, "s_endpgm");
		assert_int_equal(aclDisassemble(cl, bin, "other", nullptr), ACL_INVALID_SYMBOL);
		assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA, nullptr),
				 which == FIXTURE_CAL ? ACL_UNSUPPORTED : ACL_INVALID_BINARY);
		assert_has_text(aclGetCompilerLog(cl), which == FIXTURE_CAL ? "AMDIL" : "BRIG");
		aclBinaryFini(bin);
	}
}

static void truncated_files_are_refused(void **state)
{
	for (enum fixture which = 0; which < FIXTURE_COUNT; which++) {
		struct bytes file = fixture_make(which);
		char *buffer = alloc_guarded_buffer(file.size);

		for (size_t size = 1; size < file.size; size++) {
			acl_error err;

			assert_null(aclReadFromMem(
				memcpy(buffer + file.size - size, file.data, size), size, &err));
			assert_int_equal(err, ACL_ELF_ERROR);
		}
		free_guarded_buffer(buffer, file.size);
		free(file.data);
	}
}

/* Reads FIXTURE_HSAIL with the 16 bits at `offset` changed. */
static void expect_read_only(size_t offset, uint16_t value)
{
	struct bytes file = fixture_make(FIXTURE_HSAIL);
	aclBinary *bin, *copy;
	size_t size;
	void *bytes;

	memcpy(file.data + offset, &value, sizeof(value));
	bin = aclReadFromMem(file.data, file.size, nullptr);
	assert_non_null(bin);
	assert_true(has_section(bin, aclBRIG));
	assert_true(has_section(bin, aclSYMTAB));
	copy = aclCreateFromBinary(bin, aclBIFVersion21);
	assert_int_equal(aclWriteToMem(copy, &bytes, &size), ACL_UNSUPPORTED);
	write_file("file", "as it was");
	assert_int_equal(aclWriteToFile(bin, "file"), ACL_UNSUPPORTED);
	assert_has_text(run_command("cat file; rm file"), "as it was");
	aclBinaryFini(copy);
	aclBinaryFini(bin);
	free(file.data);
}

static void a_rewrite_that_would_lose_something_is_refused(void **state)
{
	struct bytes file = fixture_make(FIXTURE_HSAIL);
	size_t sections, text, symbol_section;
	Elf64_Ehdr header;
	Elf64_Shdr symbols;

	memcpy(&header, file.data, sizeof(header));
	sections = header.e_shoff;
	text = sections + 7 * sizeof(symbols);
	memcpy(&symbols, file.data + sections + 3 * sizeof(symbols), sizeof(symbols));
	symbol_section = symbols.sh_offset + sizeof(Elf64_Sym) + offsetof(Elf64_Sym, st_shndx);
	free(file.data);

	expect_read_only(symbol_section, SHN_UNDEF);
	expect_read_only(symbol_section, SHN_ABS);
	expect_read_only(text + offsetof(Elf64_Shdr, sh_link), 3);
	expect_read_only(text + offsetof(Elf64_Shdr, sh_type), SHT_NOBITS);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_can_be_queried_and_rewritten),
		cmocka_unit_test(versions_and_chips_are_recognised),
		cmocka_unit_test(an_old_chip_number_goes_with_its_code),
		cmocka_unit_test(inserting_replaces_a_symbol_under_its_other_name),
		cmocka_unit_test(binary_metadata_reads_in_each_size),
		cmocka_unit_test(text_metadata_reads),
		cmocka_unit_test(x86_metadata_reads),
		cmocka_unit_test(queries_respect_the_buffer_size),
		cmocka_unit_test(debug_arguments_are_added_and_removed),
		cmocka_unit_test(statistics_come_from_the_code),
		cmocka_unit_test(gfx6_to_gfx8_code_is_disassembled),
		cmocka_unit_test(truncated_files_are_refused),
		cmocka_unit_test(a_rewrite_that_would_lose_something_is_refused),
	};

	paths = argv + 1;
	return run_with_compiler(tests);
}
