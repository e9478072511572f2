#include "dependency_file.h"

#include <err.h>
#include <stdlib.h>

/* Escapes `path` for GNU Make and Ninja. Backslashes are doubled before an escaped character. */
static void append_path(struct buffer *rule, struct span path)
{
	size_t backslash_count = 0;

	if (memchr(path.data, '\n', path.size))
		errx(EXIT_FAILURE, "-MD: Make cannot express the newline in the path '%.*s'",
		     SPAN_ARGS(path));
	for (size_t i = 0; i < path.size; i++) {
		char character = path.data[i];

		for (size_t j = 0; strchr(" \t#:", character) && j <= backslash_count; j++)
			buffer_addf(rule, "\\");
		buffer_addf(rule, character == '$' ? "$%c" : "%c", character);
		backslash_count = character == '\\' ? backslash_count + 1 : 0;
	}
}

static void append_prerequisite(struct buffer *rule, struct span path)
{
	buffer_addf(rule, " \\\n  ");
	append_path(rule, path);
}

void dependency_file_write(const struct dependency_options *options, const char *output,
			   const struct input *inputs, int input_count, struct span included_files)
{
	struct buffer rule = {};

	if (options->target)
		buffer_addf(&rule, "%s", options->target);
	else
		append_path(&rule, span_from_string(output));
	buffer_addf(&rule, ":");
	for (int i = 0; i < input_count; i++)
		if (strcmp(inputs[i].path, "-") != 0)
			append_prerequisite(&rule, span_from_string(inputs[i].path));
	for (struct span rest = included_files; rest.size;)
		append_prerequisite(&rule, span_split(&rest, '\0'));
	buffer_addf(&rule, "\n");
	for (struct span rest = included_files; options->has_phony_targets && rest.size;) {
		append_path(&rule, span_split(&rest, '\0'));
		buffer_addf(&rule, ":\n");
	}
	check_acl_error(buffer_get_error(&rule), options->path);
	write_output(options->path, buffer_get_span(&rule));
	buffer_free(&rule);
}
