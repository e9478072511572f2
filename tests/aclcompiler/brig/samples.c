/*
 * acl-brig-samples DIRECTORY: writes, for each pattern, a module N.hsail, its seeded N.inputs, and
 * N.forms with each form's statement. The emulator's test and the fuzzer use them.
 */
#include "forms.h"

constexpr size_t ITEM_COUNT = 32;

static void write_sample_file(const char *directory, size_t number, const char *suffix,
			      struct span bytes)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%03zu.%s", directory, number, suffix);
	write_bytes(path, bytes.data, bytes.size);
}

static void write_sample(const char *directory, size_t number, const char *pattern)
{
	struct form_program *program =
		form_program_create((const char *[]){ pattern, nullptr }, ITEM_COUNT, number);
	struct buffer statements = {};

	for (size_t i = 0; i < program->form_count; i++)
		buffer_addf(&statements, "%s\n", program->forms[i].statement);
	write_sample_file(directory, number, "forms", buffer_get_span(&statements));
	write_sample_file(directory, number, "hsail", buffer_get_span(&program->text));
	write_sample_file(
		directory, number, "inputs",
		(struct span){ (char *)program->inputs, ITEM_COUNT * sizeof(struct inputs) });
	buffer_free(&statements);
	form_program_destroy(program);
}

int main(int argc, char **argv)
{
	const char *const *lists[] = { gccbrig_patterns, host_patterns };
	size_t number = 0;

	assert_int_equal(argc, 2);
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		for (const char *const *pattern = lists[i]; *pattern; pattern++)
			write_sample(argv[1], number++, *pattern);
	return EXIT_SUCCESS;
}
