#include "listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/file.h"
#include "bif/bif.h"
#include "input.h"

struct source_file {
	struct source_file *next;
	char *path;
	struct buffer text;
	struct buffer lines; /* of struct span; empty if the file cannot be read */
};

/* A global, because aclLogFunction has no user data parameter. */
static struct buffer library_listing;

static void append_to_library_listing(const char *text, size_t size)
{
	buffer_add(&library_listing, (struct span){ text, size });
}

static void disassemble_kernel(aclBinary *bin, const char *kernel)
{
	acl_error error = aclDisassemble(get_compiler(), bin, kernel, append_to_library_listing);

	fputs(aclGetCompilerLog(get_compiler()), stderr);
	check_acl_error(error ?: buffer_get_error(&library_listing), kernel);
}

/* `path` comes from a binary's debug information, so only regular files are read. */
static struct source_file *read_source_file(struct span path)
{
	struct source_file *file = allocate_array(1, sizeof(*file));
	struct stat status;
	struct span rest;

	file->path = allocate_array(path.size + 1, 1);
	snprintf(file->path, path.size + 1, "%.*s", SPAN_ARGS(path));
	if (stat(file->path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    file_read(file->path, BIF_MAX_SIZE, &file->text))
		return file;
	rest = buffer_get_span(&file->text);
	span_strip(&rest, "\uFEFF", "");
	while (rest.size) {
		struct span line = span_split(&rest, '\n');

		while (span_strip(&line, " ", "") || span_strip(&line, "\t", "") ||
		       span_strip(&line, "", "\r"))
			continue;
		buffer_add(&file->lines, SPAN_OF(line));
	}
	return file;
}

/* Returns the text at `location`, which is "PATH:LINE", or an empty span. */
static struct span find_source_line(struct source_file **files, struct span location)
{
	const char *colon = memrchr(location.data, ':', location.size);
	struct span path = span_slice(location, 0, colon ? colon - location.data : 0);
	uint64_t index = span_parse_decimal(span_skip(location, path.size + 1)) - 1;

	while (*files && !span_equals_string(path, (*files)->path))
		files = &(*files)->next;
	*files = *files ?: read_source_file(path);
	if (index >= (*files)->lines.size / sizeof(struct span))
		return (struct span){};
	return ((const struct span *)(*files)->lines.data)[index];
}

static void free_source_files(struct source_file *files)
{
	for (struct source_file *next; files; files = next) {
		next = files->next;
		buffer_free(&files->lines);
		buffer_free(&files->text);
		free(files->path);
		free(files);
	}
}

static struct span remove_encoding(struct span line)
{
	const char *comment = memmem(line.data, line.size, " // ", strlen(" // "));

	line.size = comment ? (size_t)(comment - line.data) : line.size;
	while (span_strip(&line, "", " "))
		continue;
	return line;
}

static struct buffer format_listing(struct span lines, const struct listing_options *options)
{
	struct source_file *files = nullptr;
	struct buffer listing = {};

	while (lines.size) {
		struct span line = span_split(&lines, '\n'), location = line, source = {};

		if (span_strip(&location, "; ", ""))
			source = find_source_line(&files, location);
		else if (options->omits_encodings)
			line = remove_encoding(line);
		buffer_add(&listing, line);
		if (source.size)
			buffer_addf(&listing, ": %.*s", SPAN_ARGS(source));
		buffer_add(&listing, span_from_string("\n"));
	}
	free_source_files(files);
	check_acl_error(buffer_get_error(&listing), "the listing");
	return listing;
}

struct buffer create_listing(aclBinary *bin, const struct listing_options *options)
{
	struct buffer names = list_kernel_names(bin), listing;

	if (options->kernel)
		disassemble_kernel(bin, options->kernel);
	for (struct span rest = buffer_get_span(&names); !options->kernel && rest.size;)
		disassemble_kernel(bin, span_split(&rest, '\0').data);
	listing = format_listing(buffer_get_span(&library_listing), options);
	buffer_free(&library_listing);
	buffer_free(&names);
	return listing;
}
