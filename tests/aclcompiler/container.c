/* Sections, symbols and files. */
#include <elf.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common.h"

static const char *extract_symbol(const aclBinary *bin, aclSections id, const char *name)
{
	return aclExtractSymbol(cl, bin, nullptr, id, name, nullptr);
}

static void insert_symbol(aclBinary *bin, aclSections id, const char *name, const char *text)
{
	assert_ok(aclInsertSymbol(cl, bin, text, strlen(text), id, name));
}

static void every_section_survives_a_file(void **state)
{
	for (aclSections id = 0; id < aclLAST; id++) {
		aclBinary *bin = create_binary(id % 2 ? "hsail" : "amdil64", "Tonga");
		bool table = id == aclSTRTAB || id == aclSYMTAB || id == aclSHSTRTAB;
		size_t size;

		assert_int_equal(aclInsertSection(cl, bin, "a\0bc", 3, id),
				 table ? ACL_INVALID_SECTION : ACL_SUCCESS);
		bin = reload_binary(bin);
		assert_int_equal(bin->target.chip_id, id % 2 ? 9 : 27);
		assert_int_equal(bin->binOpts.elfclass, id % 2 ? ELFCLASS32 : ELFCLASS64);
		assert_true(has_section(bin, id));
		if (!table) {
			assert_memory_equal(aclExtractSection(cl, bin, &size, id, nullptr), "a\0b",
					    4);
			assert_int_equal(size, 3);
			assert_ok(aclRemoveSection(cl, bin, id));
			assert_false(has_section(bin, id));
		}
		assert_int_equal(aclRemoveSection(cl, bin, id), ACL_INVALID_SECTION);
		aclBinaryFini(bin);
	}
}

static void readelf_reads_our_files_without_warnings(void **state)
{
	aclBinary *bin = create_binary("hsail", "Fiji");
	const char *report;

	insert_symbol(bin, aclRODATA, "data", "12345");
	insert_symbol(bin, aclTEXT, "code", "123");
	assert_ok(aclWriteToFile(bin, "file"));
	report = run_command("readelf -hsSW file 2>&1 | tr -s ' '");
	assert_has_text(report, "Machine: <unknown>: 0xaf5a");
	assert_has_text(report, "Flags: 0xd");
	assert_has_text(report, "[ 3] .symtab");
	assert_has_text(report, "5 OBJECT LOCAL DEFAULT 4 data");
	assert_has_text(report, "3 FUNC LOCAL DEFAULT 5 code");
	assert_null(strstr(report, "readelf:"));
	aclBinaryFini(bin);
	unlink("file");
}

static void symbols_follow_a_model(void **state)
{
	char model[8][24] = {}, name[2] = {};
	aclBinary *bin = create_binary("hsail64", "Fiji");
	uint64_t seed = 1;

	for (int step = 0; step < 2000; step++) {
		size_t which = get_next_random(&seed) % 8, total = 0, size = 0;

		name[0] = 'a' + which;
		if (get_next_random(&seed) % 3) {
			snprintf(model[which], 2 + get_next_random(&seed) % 20, "%llu",
				 (unsigned long long)get_next_random(&seed));
			insert_symbol(bin, aclRODATA, name, model[which]);
		} else {
			assert_int_equal(aclRemoveSymbol(cl, bin, aclRODATA, name),
					 *model[which] ? ACL_SUCCESS : ACL_INVALID_SYMBOL);
			*model[which] = '\0';
		}
		bin = step % 50 ? bin : reload_binary(bin);
		for (which = 0; which < 8; which++) {
			name[0] = 'a' + which;
			assert_string_equal(extract_symbol(bin, aclRODATA, name) ?: "",
					    model[which]);
			total += strlen(model[which]);
		}
		aclExtractSection(cl, bin, &size, aclRODATA, nullptr);
		assert_int_equal(size, total);
	}
	aclBinaryFini(bin);
}

/* AMD's helper code does just this. */
static void extracted_bytes_can_be_changed_and_put_back(void **state)
{
	aclBinary *bin = create_binary("hsail64", "Fiji");
	char *bytes;

	insert_symbol(bin, aclRODATA, "first", "abc");
	insert_symbol(bin, aclRODATA, "second", "def");
	bytes = (char *)extract_symbol(bin, aclRODATA, "first");
	assert_ptr_equal(extract_symbol(bin, aclRODATA, "first"), bytes);
	bytes[0] = 'x';
	assert_ok(aclRemoveSymbol(cl, bin, aclRODATA, "first"));
	insert_symbol(bin, aclRODATA, "first", bytes);
	assert_string_equal(aclExtractSection(cl, bin, nullptr, aclRODATA, nullptr), "defxbc");
	assert_ok(aclInsertSection(cl, bin, "new", 3, aclRODATA));
	assert_null(extract_symbol(bin, aclRODATA, "second"));
	assert_string_equal(bytes, "xbc");
	aclBinaryFini(bin);
}

static void every_version_converts_to_every_other(void **state)
{
	aclBinary *start = create_binary("amdil", "Tahiti");

	insert_symbol(start, aclTEXT, "__ISA_k_binary", "code");
	insert_symbol(start, aclINTERNAL, "__AMDIL_k_text", "il");
	insert_symbol(start, aclINTERNAL, "__debugil_text", "debug");
	for (aclBIFVersion from = aclBIFVersion20; from <= aclBIFVersion31; from++)
		for (aclBIFVersion to = aclBIFVersion20; to <= aclBIFVersion31; to++) {
			aclBinary *first = reload_binary(aclCreateFromBinary(start, from));
			aclBinary *second = reload_binary(aclCreateFromBinary(first, to));
			bool old = to < aclBIFVersion30;

			assert_int_equal(aclBinaryVersion(first), from);
			assert_int_equal(aclBinaryVersion(second), to);
			assert_string_equal(aclGetChip(&second->target), "Tahiti");
			assert_string_equal(extract_symbol(second, aclTEXT, "__OpenCL_k_kernel"),
					    "code");
			assert_string_equal(extract_symbol(second, aclTEXT, "__ISA_k_binary"),
					    "code");
			assert_string_equal(extract_symbol(second, aclILTEXT, "__OpenCL_k_amdil"),
					    "il");
			assert_int_equal(has_section(second, aclILTEXT), old);
			assert_int_equal(has_section(second, aclILDEBUG), old);
			assert_int_equal(has_section(second, aclINTERNAL), !old);
			aclBinaryFini(first);
			aclBinaryFini(second);
		}
	assert_null(aclCreateFromBinary(start, aclBIFVersionCAL));
	aclBinaryFini(start);
	start = create_binary("hsail64", "gfx1030");
	assert_null(aclCreateFromBinary(start, aclBIFVersion21));
	aclBinaryFini(start);
}

static int outstanding;

static void *counting_alloc(size_t size)
{
	char *block = malloc(size + 16);

	outstanding++;
	return block + 16;
}

static void counting_free(void *memory)
{
	outstanding--;
	free((char *)memory - 16);
}

static void callers_allocators_are_used(void **state)
{
	aclCompilerOptions own = { sizeof(own), .alloc = counting_alloc, .dealloc = counting_free };
	aclBinaryOptions options = { sizeof(options), ELFCLASS32, ELFDATA2LSB,
				     .alloc = counting_alloc, .dealloc = counting_free };
	aclTargetInfo target = aclGetTargetInfo("hsail64", "Fiji", nullptr);
	aclCompiler *compiler = aclCompilerInit(&own, nullptr);
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, &options, nullptr);
	aclBinary *copy = aclCreateFromBinary(bin, aclBIFVersion30);
	size_t size;
	char *file;

	assert_ok(aclWriteToMem(copy, (void **)&file, &size));
	assert_int_equal(file[EI_CLASS], ELFCLASS32);
	assert_int_equal(aclCompile(compiler, bin, "-bad", 0, 0, nullptr), ACL_INVALID_OPTION);
	assert_int_equal(compiler->logSize, strlen(compiler->buildLog));
	assert_int_equal(outstanding, 5);
	assert_ok(aclFreeMem(copy, file));
	aclBinaryFini(copy);
	aclBinaryFini(bin);
	aclCompilerFini(compiler);
	assert_int_equal(outstanding, 0);
}

static void older_records_are_not_overread(void **state)
{
	aclBinaryOptions_0_8 *options = alloc_guarded_buffer(sizeof(*options));
	aclTargetInfo target = aclGetTargetInfo("hsail64", "Fiji", nullptr);
	aclBinary_0_8 *bin;

	*options = (aclBinaryOptions_0_8){ sizeof(*options), ELFCLASS64, ELFDATA2LSB, "name", 8 };
	bin = (aclBinary_0_8 *)aclBinaryInit(sizeof(*bin), &target, (aclBinaryOptions *)options,
					     nullptr);
	assert_int_equal(bin->struct_size, sizeof(*bin));
	assert_int_equal(bin->caps.struct_size, 32);
	assert_string_equal(bin->binOpts.temp_file, "name");
	aclBinaryFini(reload_binary((aclBinary *)bin));
	options->bitness = ELFDATA2MSB;
	assert_null(aclBinaryInit(sizeof(*bin), &target, (aclBinaryOptions *)options, nullptr));
	free_guarded_buffer(options, sizeof(*options));
}

static void bad_arguments_are_named(void **state)
{
	aclBinary *bin = create_binary("hsail64", "Fiji");
	static char long_name[5000];
	acl_error err;

	memset(long_name, 'x', sizeof(long_name) - 1);
	assert_int_equal(aclInsertSection(nullptr, nullptr, "x", 1, aclSOURCE),
			 ACL_INVALID_COMPILER);
	assert_int_equal(aclInsertSection(cl, nullptr, "x", 1, aclSOURCE), ACL_INVALID_BINARY);
	assert_int_equal(aclInsertSection(cl, bin, "x", 1, aclLAST), ACL_INVALID_SECTION);
	assert_int_equal(aclInsertSection(cl, bin, nullptr, 1, aclSOURCE), ACL_INVALID_ARG);
	assert_int_equal(aclInsertSection(cl, bin, "x", (1u << 30) + 1, aclSOURCE),
			 ACL_INVALID_ARG);
	assert_int_equal(aclInsertSymbol(cl, bin, "x", 1, aclRODATA, long_name), ACL_INVALID_ARG);
	assert_int_equal(aclInsertSymbol(cl, bin, "x", 1, aclRODATA, nullptr), ACL_INVALID_ARG);
	assert_false(has_section(bin, aclRODATA));
	assert_int_equal(aclBinaryFini(nullptr), ACL_INVALID_BINARY);
	assert_int_equal(aclBinaryVersion(nullptr), aclBIFVersionError);
	assert_null(aclBinaryInit(100, &bin->target, nullptr, &err));
	assert_int_equal(err, ACL_INVALID_ARG);
	assert_null(aclBinaryInit(120, nullptr, nullptr, &err));
	assert_int_equal(err, ACL_INVALID_TARGET);
	assert_null(aclReadFromFile("missing", &err));
	assert_int_equal(err, ACL_INVALID_FILE);
	assert_null(aclReadFromFile("/proc/self/exe", &err));
	assert_int_equal(err, ACL_INVALID_BINARY);
	run_command("truncate -s 2G huge");
	assert_null(aclReadFromFile("huge", &err));
	assert_int_equal(err, ACL_INVALID_FILE);
	unlink("huge");
	aclBinaryFini(bin);
}

static void failed_write_leaves_the_old_file(void **state)
{
	aclBinary *bin = create_binary("hsail64", "Fiji");
	struct rlimit old, small;
	struct stat status;
	acl_error err;

	write_file("file", "old");
	assert_int_equal(chmod("file", 0640), 0);
	assert_int_equal(symlink("file", "link"), 0);
	assert_int_equal(getrlimit(RLIMIT_FSIZE, &old), 0);

	small = (struct rlimit){ 100, old.rlim_max };
	setrlimit(RLIMIT_FSIZE, &small);
	err = aclWriteToFile(bin, "link");
	setrlimit(RLIMIT_FSIZE, &old);
	assert_int_equal(err, ACL_INVALID_FILE);
	assert_string_equal(run_command("cat file"), "old");
	assert_int_equal(count_directory_entries("."), 2);
	assert_int_equal(aclWriteToFile(bin, "/dev/full"), ACL_INVALID_FILE);

	assert_ok(aclWriteToFile(bin, "link"));
	assert_ok(aclBinaryFini(aclReadFromFile("file", nullptr)));
	assert_int_equal(stat("file", &status), 0);
	assert_int_equal((status.st_mode & 0777), 0640);
	aclBinaryFini(bin);
}

static void image_kinds_are_distinguished(void **state)
{
	struct bytes file = fixture_make(FIXTURE_CAL);

	assert_true(aclValidateBinaryImage(file.data, file.size, BINARY_TYPE_ELF));
	assert_false(
		aclValidateBinaryImage(file.data, file.size, BINARY_TYPE_LLVM | BINARY_TYPE_SPIRV));
	assert_false(aclValidateBinaryImage(file.data, 30, BINARY_TYPE_ELF));
	assert_true(aclValidateBinaryImage("BC\xc0\xde", 4, BINARY_TYPE_LLVM));
	assert_true(aclValidateBinaryImage(&(uint32_t){ 0x07230203 }, 4, BINARY_TYPE_SPIRV));
	assert_false(aclValidateBinaryImage(nullptr, 4, 7));
	free(file.data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_section_survives_a_file),
		cmocka_unit_test(readelf_reads_our_files_without_warnings),
		cmocka_unit_test(symbols_follow_a_model),
		cmocka_unit_test(extracted_bytes_can_be_changed_and_put_back),
		cmocka_unit_test(every_version_converts_to_every_other),
		cmocka_unit_test(callers_allocators_are_used),
		cmocka_unit_test(older_records_are_not_overread),
		cmocka_unit_test(bad_arguments_are_named),
		cmocka_unit_test(failed_write_leaves_the_old_file),
		cmocka_unit_test(image_kinds_are_distinguished),
	};

	return run_with_compiler(tests);
}
