/* The aclJITObjectImage calls. */
#include <elf.h>
#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "program.h"
#include "support/failing_malloc.h"

/* It has code, constants with addresses in them, variables, and a call into the host. */
static const char source[] =
	"constant int squares[5] = { 0, 1, 4, 9, 16 }, cubes[5] = { 0, 1, 8, 27, 64 };\n"
	"constant int *constant tables[2] = { squares, cubes };\n"
	"global int calls;\n"
	"kernel void k(global int *out, int table) {\n"
	"	out[get_global_id(0)] = tables[table][get_global_id(0)];\n"
	"	if (table > 1)\n"
	"		printf(\"%d\", calls++);\n"
	"}";

static aclBinary *binary;
static const char *object;
static size_t object_size;

static int build_test_program(void **state)
{
	compiler_setup(state);
	binary = build_cpu_binary(source, "-cl-std=CL2.0");
	object = aclExtractSection(cl, binary, &object_size, aclTEXT, nullptr);
	return !object;
}

static int release_test_program(void **state)
{
	return aclBinaryFini(binary) || compiler_teardown(state);
}

static void run_and_destroy_image(aclJITObjectImage image)
{
	int out[5];

	assert_ok(aclJITObjectImageFinalize(cl, image));
	run_image(image, make_range_1d(5, 5), ARGS(BUFFER(out), &(int){ 1 }));
	assert_memory_equal(out, ((int[]){ 0, 1, 8, 27, 64 }), sizeof(out));
	assert_ok(aclJITObjectImageDestroy(cl, image));
}

/* These interpose libc's functions, to record the library's calls and to inject failures. */
static thread_local struct {
	int calls_until_failure, mapping_count;
	bool has_writable_code;
} mmap_mock;

static bool should_call_fail(int protection)
{
	mmap_mock.has_writable_code |= protection & PROT_WRITE && protection & PROT_EXEC;
	errno = ENOMEM;
	return mmap_mock.calls_until_failure && !--mmap_mock.calls_until_failure;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	if (should_call_fail(protection))
		return MAP_FAILED;
	mmap_mock.mapping_count++;
	return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

int mprotect(void *address, size_t size, int protection)
{
	return should_call_fail(protection) ? -1 : syscall(SYS_mprotect, address, size, protection);
}

int munmap(void *address, size_t size)
{
	mmap_mock.mapping_count--;
	return syscall(SYS_munmap, address, size);
}

static void assert_permissions(const void *address, const char *expected)
{
	FILE *maps = open_input_file("/proc/self/maps");
	char text[PATH_MAX + 100], *rest, permissions[4] = "";

	while (fgets(text, sizeof(text), maps)) {
		uintptr_t start = strtoul(text, &rest, 16), end = strtoul(rest + 1, &rest, 16);

		if (start <= (uintptr_t)address && (uintptr_t)address < end)
			memcpy(permissions, rest + 1, 3);
	}
	fclose(maps);
	assert_string_equal(permissions, expected);
}

static void code_is_never_writable_and_executable(void **state)
{
	aclJITObjectImage image = aclJITObjectImageCreate(cl, object, object_size, binary, nullptr);
	struct kernel_entry kernel;

	assert_true(launch_find_kernel(cl, image, "k", &kernel));
	assert_permissions(kernel.stub, "rw-");
	assert_ok(aclJITObjectImageFinalize(cl, image));
	assert_permissions(kernel.stub, "r-x");
	assert_permissions(kernel.info, "r--");
	run_and_destroy_image(image);
	assert_false(mmap_mock.has_writable_code);
}

static bool append_name(const char *name, const void *address, void *out)
{
	return fprintf(out, "%s ", name) > 0;
}

static bool count_and_stop(const char *name, const void *address, void *count)
{
	return !++*(int *)count;
}

static void each_kernel_has_three_symbols(void **state)
{
	aclJITObjectImage image = load_image(binary);
	char names[256];
	FILE *out = fmemopen(names, sizeof(names), "w");
	int count = 0;

	assert_ok(aclJITObjectImageIterateSymbols(cl, image, append_name, out));
	fclose(out);
	assert_non_null(strstr(names, "__OpenCL_k_kernel "));
	assert_non_null(strstr(names, "__OpenCL_k_stub "));
	assert_non_null(strstr(names, "__OpenCL_k_metadata "));
	assert_ok(aclJITObjectImageIterateSymbols(cl, image, count_and_stop, &count));
	assert_int_equal(count, 1);
	run_and_destroy_image(image);
}

static void globals_size_counts_program_scope_data(void **state)
{
	aclJITObjectImage image = load_image(binary);

	assert_int_equal(aclJITObjectImageGetGlobalsSize(cl, image, nullptr),
			 2 * sizeof(int[5]) + sizeof(void *[2]) + sizeof(int));
	run_and_destroy_image(image);
}

static void a_kernel_disassembles(void **state)
{
	aclJITObjectImage image = load_image(binary);
	acl_error err;
	char *text = aclJITObjectImageDisassembleKernel(cl, image, "k", &err);

	assert_ok(err);
	assert_non_null(strstr(text, "retq"));
	free(text);
	assert_null(aclJITObjectImageDisassembleKernel(cl, image, "other", &err));
	assert_int_not_equal(err, ACL_SUCCESS);
	assert_log_has("'other'");
	run_and_destroy_image(image);
}

static void run_copy_from_stdin(void **state)
{
	static char data[1 << 16];
	size_t size = fread(data, 1, sizeof(data), stdin);

	run_and_destroy_image(aclJITObjectImageCopy(cl, data, size, nullptr));
}

static void image_data_loads_in_another_process(void **state)
{
	aclJITObjectImage image = load_image(binary);
	size_t size = aclJITObjectImageSize(cl, image, nullptr);
	int file = memfd_create("image", 0), status;
	pid_t child;

	assert_int_equal(pwrite(file, aclJITObjectImageData(cl, image, nullptr), size, 0), size);
	run_and_destroy_image(image);
	child = fork();
	if (!child) {
		dup2(file, STDIN_FILENO);
		execl("/proc/self/exe", "image", "copy", nullptr);
		_exit(1);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	close(file);
}

static bool record_address(const char *name, const void *address, void *out)
{
	*(const void **)out = address;
	return strcmp(name, "f") != 0;
}

static void an_object_from_a_c_compiler_loads(void **state)
{
	static char data[1 << 16];
	aclJITObjectImage image;
	double (*function)(double);
	FILE *file;

	write_file("f.c", "double base = 40, floor(double);\n"
			  "double f(double x) { return base += floor(x); }");
	run_command("cc -c -g -fPIC -fno-plt -fno-builtin -fno-stack-protector f.c");
	file = open_input_file("f.o");
	image = aclJITObjectImageCopy(cl, data, fread(data, 1, sizeof(data), file), nullptr);
	fclose(file);
	if (aclJITObjectImageFinalize(cl, image))
		fail_msg("%s", aclGetCompilerLog(cl));
	assert_ok(aclJITObjectImageIterateSymbols(cl, image, record_address, &function));
	assert_float_equal(function(2.5), 42, 0);
	assert_ok(aclJITObjectImageDestroy(cl, image));
}

static void the_loader_table_works_without_a_compiler(void **state)
{
	const aclCLLoader *table = &cl->clAPI;
	aclJITObjectImage first = table->jitOICreate(object, object_size, binary, nullptr);
	aclJITObjectImage copy = table->jitOICopy(table->jitOIData(first, nullptr),
						  table->jitOISize(first, nullptr), nullptr);
	char *text = table->jitOIDisassembleKernel(copy, "k", nullptr);
	int count = 0;

	assert_non_null(text);
	free(text);
	assert_int_equal(table->jitOIGlobalSize(copy, nullptr),
			 aclJITObjectImageGetGlobalsSize(cl, first, nullptr));
	assert_ok(table->jitOIIterateSymbols(copy, count_and_stop, &count));
	assert_ok(table->jitOIFinalize(first));
	assert_ok(table->jitOIDestroy(first));
	run_and_destroy_image(copy);
}

static void invalid_handles_are_rejected(void **state)
{
	aclJITObjectImage image = load_image(binary);
	acl_error err;

	assert_null(aclJITObjectImageCreate(nullptr, object, object_size, binary, &err));
	assert_int_equal(err, ACL_INVALID_COMPILER);
	assert_null(aclJITObjectImageCopy(cl, nullptr, 1, &err));
	assert_int_equal(err, ACL_INVALID_ARG);
	assert_int_equal(aclJITObjectImageDestroy(nullptr, image), ACL_INVALID_COMPILER);
	assert_int_equal(aclJITObjectImageDestroy(cl, nullptr), ACL_INVALID_ARG);
	assert_int_equal(aclJITObjectImageFinalize(cl, nullptr), ACL_INVALID_ARG);
	assert_int_equal(aclJITObjectImageIterateSymbols(cl, image, nullptr, nullptr),
			 ACL_INVALID_ARG);
	assert_int_equal(aclJITObjectImageSize(cl, nullptr, nullptr), 0);
	assert_int_equal(aclJITObjectImageGetGlobalsSize(cl, nullptr, nullptr), 0);
	assert_null(aclJITObjectImageData(cl, nullptr, nullptr));
	assert_null(aclJITObjectImageDisassembleKernel(cl, image, nullptr, &err));
	assert_int_equal(err, ACL_INVALID_ARG);
	run_and_destroy_image(image);
}

static void every_truncation_is_rejected(void **state)
{
	for (size_t size = 0; size < object_size; size++) {
		acl_error err;

		assert_null(aclJITObjectImageCopy(cl, object, size, &err));
		assert_int_equal(err, ACL_ELF_ERROR);
	}
}

static const Elf64_Shdr *find_section(uint32_t type, uint64_t flags)
{
	const Elf64_Shdr *header = (void *)(object + ((Elf64_Ehdr *)object)->e_shoff);

	while (header->sh_type != type || (header->sh_flags & flags) != flags)
		header++;
	return header;
}

static void assert_patch_rejected(const void *field, size_t size, uint64_t value,
				  const char *reason)
{
	char *copy = memcpy(test_malloc(object_size), object, object_size);
	aclJITObjectImage image;
	acl_error err;

	memcpy(copy + ((const char *)field - object), &value, size);
	image = aclJITObjectImageCopy(cl, copy, object_size, &err);
	assert_int_not_equal(image ? aclJITObjectImageFinalize(cl, image) : err, ACL_SUCCESS);
	assert_log_has(reason);
	aclJITObjectImageDestroy(cl, image);
	test_free(copy);
}
#define ASSERT_PATCH_REJECTED(field, value, reason) \
	assert_patch_rejected(&(field), sizeof(field), value, reason)

static void malformed_object_is_rejected_with_the_reason(void **state)
{
	const Elf64_Shdr *code = find_section(SHT_PROGBITS, SHF_EXECINSTR),
			 *table = find_section(SHT_RELA, 0);
	const Elf64_Shdr *symbols = find_section(SHT_SYMTAB, 0);
	const Elf64_Rela *relocation = (void *)(object + table->sh_offset);
	const Elf64_Sym *symbol = (Elf64_Sym *)(object + symbols->sh_offset) + symbols->sh_info;
	const char *processor = memmem(object, object_size, "\0core-avx2", 10)
					?: memmem(object, object_size, "\0corei7", 7);

	ASSERT_PATCH_REJECTED(((Elf64_Ehdr *)object)->e_machine, EM_AMDGPU,
			      "not an x86-64 relocatable");
	ASSERT_PATCH_REJECTED(symbols->sh_type, SHT_NULL, "no symbol table");
	ASSERT_PATCH_REJECTED(code->sh_flags, code->sh_flags | SHF_WRITE,
			      "writable and executable");
	ASSERT_PATCH_REJECTED(code->sh_flags, code->sh_flags | SHF_TLS, "SHF_TLS");
	ASSERT_PATCH_REJECTED(code->sh_addralign, 48, "sh_addralign");
	ASSERT_PATCH_REJECTED(code->sh_size, object_size - code->sh_offset, "overlap");
	ASSERT_PATCH_REJECTED(find_section(SHT_NOBITS, 0)->sh_size, UINT64_MAX,
			      "memory image exceeds 1 GiB");
	ASSERT_PATCH_REJECTED(find_section(SHT_NOBITS, 0)->sh_size, 1 << 30,
			      "memory image exceeds 1 GiB");
	ASSERT_PATCH_REJECTED(table->sh_info, 999, "relocation section");
	ASSERT_PATCH_REJECTED(relocation->r_offset, code->sh_size - 3, "relocation is outside");
	ASSERT_PATCH_REJECTED(relocation->r_addend, 1L << 40, "overflows");
	ASSERT_PATCH_REJECTED(relocation->r_info, ELF64_R_INFO(999, R_X86_64_PC32),
			      "symbol that is not loaded");
	ASSERT_PATCH_REJECTED(relocation->r_info, ELF64_R_INFO(symbols->sh_info, R_X86_64_TPOFF32),
			      "relocation type");
	ASSERT_PATCH_REJECTED(symbol->st_size, object_size, "symbol is outside");
	ASSERT_PATCH_REJECTED(symbol->st_shndx, SHN_UNDEF, "undefined symbol");
	if (processor)
		ASSERT_PATCH_REJECTED(processor[1], 'X', "cannot run code for the processor 'Xore");
}

static void oversized_object_is_rejected_before_reading(void **state)
{
	assert_null(aclJITObjectImageCopy(cl, alloc_guarded_buffer(0), (1 << 30) + 1, nullptr));
	assert_log_has("size exceeds 1 GiB");
}

static acl_error load_and_destroy(void)
{
	acl_error err;
	aclJITObjectImage image = aclJITObjectImageCopy(cl, object, object_size, &err);

	if (image) {
		err = aclJITObjectImageFinalize(cl, image);
		aclJITObjectImageDestroy(cl, image);
	}
	return err;
}

static void any_allocation_or_system_call_may_fail(void **state)
{
	int mapping_count = mmap_mock.mapping_count, count = 0;
	acl_error err;

	for (bool failed = true; failed; count++) {
		inject_alloc_failure(count);
		err = load_and_destroy();
		failed = cancel_alloc_failure();
		assert_int_equal(err, failed ? ACL_OUT_OF_MEM : ACL_SUCCESS);
	}
	assert_true(count > 1);
	for (count = 1; count <= 3; count++) {
		mmap_mock.calls_until_failure = count;
		assert_int_equal(load_and_destroy(), count == 1 ? ACL_OUT_OF_MEM : ACL_SYS_ERROR);
	}
	mmap_mock.calls_until_failure = count;
	assert_ok(load_and_destroy());
	mmap_mock.calls_until_failure = 0;
	assert_int_equal(mmap_mock.mapping_count, mapping_count);
	run_and_destroy_image(load_image(binary));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest copy[] = { cmocka_unit_test(run_copy_from_stdin) };
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(code_is_never_writable_and_executable),
		cmocka_unit_test(each_kernel_has_three_symbols),
		cmocka_unit_test(globals_size_counts_program_scope_data),
		cmocka_unit_test(a_kernel_disassembles),
		cmocka_unit_test(image_data_loads_in_another_process),
		cmocka_unit_test(an_object_from_a_c_compiler_loads),
		cmocka_unit_test(the_loader_table_works_without_a_compiler),
		cmocka_unit_test(invalid_handles_are_rejected),
		cmocka_unit_test(every_truncation_is_rejected),
		cmocka_unit_test(malformed_object_is_rejected_with_the_reason),
		cmocka_unit_test(oversized_object_is_rejected_before_reading),
		cmocka_unit_test(any_allocation_or_system_call_may_fail),
	};

	if (argc > 1)
		return run_with_compiler(copy);
	return cmocka_run_group_tests(tests, build_test_program, release_test_program);
}
