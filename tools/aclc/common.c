/* File access, options and queries, for every command. */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "aclc.h"
#include "base/file.h"
#include "bif/bif.h"
#include "internal/util.h"

static aclCompiler *shared_compiler;

static void release_compiler(void)
{
	aclCompilerFini(shared_compiler);
}

aclCompiler *get_compiler(void)
{
	acl_error error;

	if (!shared_compiler) {
		shared_compiler = aclCompilerInit(nullptr, &error);
		check_acl_error(error, "aclCompilerInit");
		atexit(release_compiler);
	}
	return shared_compiler;
}

void exit_with_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fputs("Try 'aclc --help'.\n", stderr);
	exit(EXIT_USAGE);
}

void check_acl_error(acl_error error, const char *subject)
{
	if (error)
		errx(EXIT_FAILURE, "%s: %s", subject, aclGetErrorString(error));
}

int flush_output(int status)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
	return status;
}

void *allocate_array(size_t count, size_t size)
{
	void *memory = calloc(count + 1, size);

	if (!memory)
		err(EXIT_FAILURE, "cannot allocate %zu elements of %zu bytes", count, size);
	return memory;
}

aclTargetInfo find_target(const char *name)
{
	static const char *const archs[] = { "hsail64", "amdil64", "x86-64", "amdil", "x86" };
	const char *colon = strchr(name, ':');
	aclTargetInfo target = {};
	char arch[16];

	if (colon) {
		snprintf(arch, sizeof(arch), "%.*s", (int)(colon - name), name);
		target = aclGetTargetInfo(arch, colon + 1, nullptr);
	}
	if (!target.arch_id)
		target = aclGetTargetInfo(name, "Generic", nullptr);
	for (size_t i = 0; !target.arch_id && i < ARRAY_SIZE(archs); i++)
		target = aclGetTargetInfo(archs[i], name, nullptr);
	if (!target.arch_id)
		errx(EXIT_USAGE, "unknown target '%s'; 'aclc targets' lists them", name);
	return target;
}

bool has_extension(const char *path, const char *extension)
{
	return strcasecmp(strrchr(path, '.') ?: "", extension) == 0;
}

void read_input(const char *path, struct buffer *bytes)
{
	errno = strcmp(path, "-") ? file_read(path, BIF_MAX_SIZE, bytes)
				  : file_read_fd(STDIN_FILENO, BIF_MAX_SIZE, bytes);
	if (errno)
		err(EXIT_FAILURE, "%s", path);
}

void write_output(const char *path, struct span bytes)
{
	if (strcmp(path, "-") != 0)
		errno = file_replace(path, bytes, false);
	else if (!bytes.size || (fwrite(bytes.data, bytes.size, 1, stdout) && !fflush(stdout)))
		errno = 0;
	if (errno)
		err(EXIT_FAILURE, "%s", path);
}

void append_build_option(struct buffer *options, const char *prefix, const char *argument)
{
	buffer_addf(options, "%s%s%s", options->size ? " " : "", prefix, *argument ? "" : "\"\"");
	for (const char *cursor = argument; *cursor; cursor++)
		if (*cursor == '"' || *cursor == ' ')
			buffer_addf(options, "\\%c", *cursor);
		else if (*cursor == '\\')
			buffer_addf(options, "\\\\");
		else
			buffer_addf(options, strchr("\t\n\v\f\r'", *cursor) ? "\"%c\"" : "%c",
				    *cursor);
	check_acl_error(buffer_get_error(options), argument);
}

void *query_info(const aclBinary *bin, aclQueryType type, const char *kernel, size_t *size)
{
	size_t result_size;
	void *result;

	check_acl_error(aclQueryInfo(get_compiler(), bin, type, kernel, nullptr, &result_size),
			kernel ? kernel : "aclQueryInfo");
	result = calloc(1, result_size + sizeof(aclPrintfFmt));
	check_acl_error(
		result ? aclQueryInfo(get_compiler(), bin, type, kernel, result, &result_size)
		       : ACL_OUT_OF_MEM,
		kernel ? kernel : "aclQueryInfo");
	if (size)
		*size = result_size;
	return result;
}

bool has_representation(const aclBinary *bin, aclQueryType type)
{
	bool *result = query_info(bin, type, nullptr, nullptr), is_present = *result;

	free(result);
	return is_present;
}
