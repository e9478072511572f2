/*
 * acl-brig-amd-files FILE...: finalises the BRIG of each binary from AMD's driver, for the binary's
 * chip. Each kernel must get the arguments that AMD's own metadata gives it.
 */
#include "../common.h"

static char **paths;

/* Returns a line for each argument that is not hidden. The caller frees it. */
static char *describe_arguments(const aclBinary *binary, const char *kernel)
{
	char *text = nullptr;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (const aclArgData *arg = query_info(binary, RT_ARGUMENT_ARRAY, kernel, nullptr);
	     arg->struct_size; arg++)
		if (strncmp(arg->argStr, "_.", 2) != 0)
			fprintf(stream, "%s: kind %d, %s\n", arg->argStr, arg->type, arg->typeStr);
	fclose(stream);
	return text;
}

/* AMD leaves the type of a block's arguments empty. */
static void compare_lines(char *actual, char *expected)
{
	while (actual && expected) {
		const char *actual_line = strsep(&actual, "\n"),
			   *expected_line = strsep(&expected, "\n");
		size_t length = strlen(expected_line);

		if (length && expected_line[length - 1] == ' ')
			assert_has_text(actual_line, expected_line);
		else
			assert_string_equal(actual_line, expected_line);
	}
}

static void compare_kernels(const aclBinary *actual, const aclBinary *expected)
{
	char *names = strdup(query_info(expected, RT_KERNEL_NAMES, nullptr, nullptr));

	for (char *rest = names; rest && *rest;) {
		const char *kernel = strsep(&rest, " ");
		char *actual_text = describe_arguments(actual, kernel);
		char *expected_text = describe_arguments(expected, kernel);

		compare_lines(actual_text, expected_text);
		assert_non_null(aclGetDeviceBinary(cl, actual, kernel, nullptr, nullptr));
		free(expected_text);
		free(actual_text);
	}
	free(names);
}

static void brig_is_finalised_with_the_same_arguments(void **state)
{
	assert_non_null(*paths);
	for (; *paths; paths++) {
		aclBinary *original = aclReadFromFile(*paths, nullptr), *binary;
		size_t size = 0;
		const void *brig;

		print_message("%s\n", *paths);
		assert_non_null(original);
		brig = aclRetrieveType(cl, original, nullptr, &size, ACL_TYPE_HSAIL_BINARY,
				       nullptr);
		binary = create_binary("hsail64", aclGetChip(&original->target));
		assert_ok(aclSetType(cl, binary, nullptr, ACL_TYPE_HSAIL_BINARY, brig, size));
		compile_binary(binary, "", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA);
		compare_kernels(binary, original);
		aclBinaryFini(binary);
		aclBinaryFini(original);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		brig_is_finalised_with_the_same_arguments) };

	paths = argv + 1;
	return run_with_compiler(tests);
}
