#include "common.h"

#include <dirent.h>
#include <unistd.h>

aclCompiler *cl;

const char saxpy_source[] = "kernel void saxpy(global float *y, global const float *x, float a)\n"
			    "{ size_t i = get_global_id(0); y[i] += a * x[i]; }\n";

static char directory[] = "/tmp/acl-test-XXXXXX";

int compiler_setup(void **state)
{
	require_library_loaded_from(SONAME, OUR_LIBDIR);
	if (!mkdtemp(directory) || chdir(directory))
		return -1;
	setenv("UNDERSTUDY_CACHE", "0", true);
	setenv("TMPDIR", directory, true);
	cl = aclCompilerInit(nullptr, nullptr);
	return cl ? 0 : -1;
}

int compiler_teardown(void **state)
{
	run_command("rm -r %s", directory);
	return aclCompilerFini(cl);
}

void assert_has_text_at(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("no \"%s\" in: %s\n", part, text);
	_fail(file, line);
}

aclBinary *create_binary(const char *arch, const char *chip)
{
	aclTargetInfo target = aclGetTargetInfo(arch, chip, nullptr);
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, nullptr, nullptr);

	assert_non_null(bin);
	return bin;
}

aclBinary *create_source_binary(const char *chip, const char *source)
{
	aclBinary *bin = create_binary(
		aclGetTargetInfo("hsail64", chip, nullptr).arch_id ? "hsail64" : "amdil64", chip);

	assert_ok(aclInsertSection(cl, bin, source, strlen(source), aclSOURCE));
	return bin;
}

void compile_binary(aclBinary *bin, const char *options, aclType from, aclType to)
{
	acl_error err = aclCompile(cl, bin, options, from, to, nullptr);

	if (err)
		fail_msg("%s\n%s", aclGetErrorString(err), aclGetCompilerLog(cl));
}

aclBinary *build_source(const char *chip, const char *source, const char *options)
{
	aclBinary *bin = create_source_binary(chip, source);

	compile_binary(bin, options, ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	return bin;
}

aclBinary *reload_binary(aclBinary *bin)
{
	size_t size;
	void *file;

	assert_ok(aclWriteToMem(bin, &file, &size));
	assert_ok(aclBinaryFini(bin));
	bin = aclReadFromMem(file, size, nullptr);
	free(file);
	assert_non_null(bin);
	return bin;
}

const void *query_info(const aclBinary *bin, aclQueryType type, const char *kernel, size_t *size)
{
	static void *result;
	size_t needed = 12345;

	assert_ok(aclQueryInfo(cl, bin, type, kernel, nullptr, &needed));
	free(result);
	result = calloc(1, needed + 1);
	assert_ok(aclQueryInfo(cl, bin, type, kernel, result, &needed));
	if (size)
		*size = needed;
	return result;
}

static char *listing;

static void save_first_listing(const char *text, size_t size)
{
	assert_int_equal(strlen(text), size);
	if (!listing)
		listing = strdup(text);
}

const char *get_listing(aclBinary *bin, const char *kernel)
{
	free(listing);
	listing = nullptr;
	assert_ok(aclDisassemble(cl, bin, kernel, save_first_listing));
	assert_non_null(listing);
	return listing;
}

const char *run_command(const char *command, ...)
{
	static char *output;
	static size_t capacity;
	char line[1024];
	va_list args;
	FILE *pipe;

	va_start(args, command);
	vsnprintf(line, sizeof(line), command, args);
	va_end(args);
	pipe = popen(line, "re"); // NOLINT(bugprone-command-processor): the tests' own commands
	assert_non_null(pipe);
	if (getdelim(&output, &capacity, '\0', pipe) < 0)
		*output = '\0';
	if (pclose(pipe))
		fail_msg("%s failed: %s", line, output);
	return output;
}

void skip_without_program(const char *name)
{
	if (*run_command("command -v %s || true", name))
		return;
	if (getenv("CI"))
		fail_msg("%s is not on PATH", name);
	print_message("skipped: %s is not on PATH\n", name);
	skip();
}

bool query_flag(const aclBinary *bin, aclQueryType type)
{
	size_t size = sizeof(bool);
	bool result = false;

	assert_ok(aclQueryInfo(cl, bin, type, nullptr, &result, &size));
	return result;
}

bool has_section(const aclBinary *bin, aclSections id)
{
	return aclExtractSection(cl, bin, nullptr, id, nullptr);
}

void assert_same_section(const aclBinary *a, const aclBinary *b, aclSections id)
{
	size_t size_a, size_b;
	const void *bytes_a = aclExtractSection(cl, a, &size_a, id, nullptr);
	const void *bytes_b = aclExtractSection(cl, b, &size_b, id, nullptr);

	assert_non_null(bytes_a);
	assert_non_null(bytes_b);
	assert_int_equal(size_a, size_b);
	assert_true(memcmp(bytes_a, bytes_b, size_a) == 0);
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	assert_non_null(bytes);
	assert_int_equal(fwrite(bytes, 1, size, file), size);
	assert_int_equal(fclose(file), 0);
}

void save_section(const aclBinary *bin, aclSections id, const char *path)
{
	size_t size;
	const void *bytes = aclExtractSection(cl, bin, &size, id, nullptr);

	write_bytes(path, bytes, size);
}

void write_file(const char *path, const char *text)
{
	write_bytes(path, text, strlen(text));
}

aclBinary *read_fixture(enum fixture which)
{
	struct bytes file = fixture_make(which);
	aclBinary *bin = aclReadFromMem(file.data, file.size, nullptr);

	free(file.data);
	assert_non_null(bin);
	return bin;
}

size_t count_directory_entries(const char *path)
{
	DIR *stream = opendir(path);
	size_t count = 0;

	assert_non_null(stream);
	while (readdir(stream))
		count++;
	closedir(stream);
	return count - 2;
}
