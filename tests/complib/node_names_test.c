#include <errno.h>
#include <malloc.h>
#include <sys/mman.h>

#include <complib/cl_nodenamemap.h>

#include "common.h"

#define MAP_DIRECTORY TESTS_DIR "/complib/maps/"
#define GUID_A 0x0002c90300a1b2c0
#define GUID_B 0x0002c90300a1b2c1
#define UNMAPPED "unmapped"

/* Returns the path of a file that contains `size` bytes of `text`, valid until the next call. */
static const char *write_temp_file(const char *text, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("map", 0);
	assert_int_equal(ftruncate(fd, 0), 0);
	assert_int_equal(pwrite(fd, text, size, 0), size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

#define WRITE_TEMP_FILE(literal) write_temp_file(literal, sizeof(literal) - 1)

static void assert_contains(const char *output, const char *expected)
{
	if (!strstr(output, expected))
		fail_msg("expected \"%s\" in stderr output \"%s\"", expected, output);
}

/* `warning` is a substring of the expected stderr output, or NULL if none is expected. */
static void expect_name(const char *path, uint64_t guid, const char *expected, const char *warning)
{
	char description[64] = UNMAPPED, *name, *output;
	nn_map_t *map;

	stderr_capture_begin();
	map = open_node_name_map(path);
	output = stderr_capture_end();
	assert_non_null(map);
	name = remap_node_name(map, guid, description);
	assert_string_equal(name, expected);
	if (warning) {
		assert_contains(output, warning);
		assert_contains(output, path);
	} else {
		assert_string_equal(output, "");
	}
	free(name);
	free(output);
	close_node_name_map(map);
}

static void common_file_format_variants_load(void **state)
{
	static const char *const paths[] = {
		MAP_DIRECTORY "basic.map",
		MAP_DIRECTORY "crlf.map",
		MAP_DIRECTORY "bom.map",
		MAP_DIRECTORY "tabs.map",
		MAP_DIRECTORY "upper_hex.map",
		MAP_DIRECTORY "unquoted.map",
		MAP_DIRECTORY "unquoted_comment.map",
		MAP_DIRECTORY "trailing_comment.map",
		MAP_DIRECTORY "blank_lines.map",
		MAP_DIRECTORY "no_final_newline.map",
		MAP_DIRECTORY "duplicates.map",
		MAP_DIRECTORY "colon_guid.map",
		MAP_DIRECTORY "no_prefix.map",
	};

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		expect_name(paths[i], GUID_A, "spine-01", nullptr);
		expect_name(paths[i], GUID_B, "leaf-01", nullptr);
	}
	expect_name(MAP_DIRECTORY "utf8.map", GUID_A, "Zürich-spine-01", nullptr);
	expect_name(MAP_DIRECTORY "utf8.map", GUID_B, "交换机-01", nullptr);
	expect_name(MAP_DIRECTORY "hash_in_name.map", GUID_A, "rack #3 spine", nullptr);
	expect_name(MAP_DIRECTORY "no_prefix_digits.map", 0x0011750000701234, "spine-01", nullptr);
	expect_name(MAP_DIRECTORY "empty.map", GUID_A, UNMAPPED, nullptr);
	expect_name(WRITE_TEMP_FILE("0x1 a\r0x2 two words\r"), 2, "two words", nullptr);
	expect_name(WRITE_TEMP_FILE("0x1 a\n\xef\xbb\xbf"
				    "0x2 \" b \""),
		    2, " b ", nullptr);
	expect_name(WRITE_TEMP_FILE("0x1 \"unclosed # comment\r\n"), 1, "unclosed", nullptr);
	expect_name(WRITE_TEMP_FILE("255 decimal"), 255, "decimal", nullptr);
	expect_name(WRITE_TEMP_FILE("e41d2d0300a1b2c0 bare"), 0xe41d2d0300a1b2c0, "bare", nullptr);
}

static void a_line_may_be_of_any_length(void **state)
{
	enum { LENGTH = 100000 };
	char *name = calloc(LENGTH + 1, 1), *text;

	assert_non_null(name);
	memset(name, '7', LENGTH);
	assert_true(asprintf(&text, "# %s\n0x1 \"%s\"\n", name, name) > 0);
	expect_name(write_temp_file(text, strlen(text)), 1, name, nullptr);
	free(text);
	free(name);
}

static int count_entry(void *max_count, uint64_t guid, char *rest)
{
	return ++entry_count == (intptr_t)max_count;
}

static void an_invalid_line_is_reported_and_skipped_in_a_name_map(void **state)
{
	static const struct {
		const char *line, *warning;
	} cases[] = {
		{ "Ox2 name",
		  ":3: expected a GUID such as 0x0002c90300a1b2c0, then a space: \"Ox2 name\"\n" },
		{ "0x name", ":3: expected a GUID" },
		{ "-2 name", ":3: expected a GUID" },
		{ "0x2,name", ":3: expected a GUID" },
		{ "2c90300a1b2c0 name", ":3: expected a GUID" },
		{ "0002:c903:00a1 name", ":3: expected a GUID" },
		{ "fe80:0000:0000:0000:0002:c903:00a1:b2c0 name", ":3: expected a GUID" },
		{ "0x10000000000000002 name", ":3: the GUID has more than 64 bits" },
		{ "18446744073709551616 name", ":3: the GUID has more than 64 bits" },
		{ "010 name", ":3: the GUID has a leading zero" },
		{ "\033[2J%n", ": \"?[2J%n\"\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char text[100], *output;
		const char *path = write_temp_file(text, snprintf(text, sizeof(text),
								  "0x1 a\r\n\r\n%s\r\n0x3 c\r\n",
								  cases[i].line));
		int result, err;

		expect_name(path, 3, "c", cases[i].warning);
		expect_name(path, 2, UNMAPPED, cases[i].warning);
		entry_count = 0;
		stderr_capture_begin();
		result = parse_node_map(path, count_entry, nullptr);
		err = errno;
		output = stderr_capture_end();
		assert_int_equal(result, -1);
		assert_int_equal(err, EIO);
		assert_int_equal(entry_count, 1);
		assert_contains(output, cases[i].warning);
		free(output);
	}
	expect_name(MAP_DIRECTORY "one_typo.map", GUID_B, "leaf-01",
		    "one_typo.map:2: expected a GUID");
	expect_name(WRITE_TEMP_FILE("0x1 # comment\n0x2 b"), 1, UNMAPPED, ":1: no name");
	expect_name(WRITE_TEMP_FILE("0x1 \"\"\n0x2 b"), 1, UNMAPPED, ":1: no name");
	expect_name(WRITE_TEMP_FILE("0\0x\0001\0 \0a\0\n0x2 b"), 2, "b",
		    ":1: the line contains NUL bytes");
	expect_name(WRITE_TEMP_FILE("4913717472072244 a"), 4913717472072244, "a",
		    ":1: reading 16 digits as decimal");
}

static void expect_no_valid_line(const char *path, const char *warning)
{
	char *output;
	nn_map_t *map;
	int err;

	stderr_capture_begin();
	map = open_node_name_map(path);
	err = errno;
	output = stderr_capture_end();
	assert_null(map);
	assert_int_equal(err, EIO);
	assert_contains(output, warning);
	assert_contains(output, "WARNING failed to open node name map");
	free(output);
}

static void a_map_with_only_invalid_lines_fails_to_open(void **state)
{
	expect_no_valid_line(WRITE_TEMP_FILE("# names\n\nspine 0x1\nleaf 0x2\n"),
			     ":4: expected a GUID");
	expect_no_valid_line(WRITE_TEMP_FILE("0x1,spine\r\n"), ":1: expected a GUID");
	expect_no_valid_line(WRITE_TEMP_FILE("0x1\n0x2 \"\"\n"), ":2: no name");
	expect_no_valid_line(WRITE_TEMP_FILE("\xff\xfe"
					     "1\0 \0a\0\n\0"),
			     ":1: the line contains NUL bytes");
	expect_name(WRITE_TEMP_FILE("\xef\xbb\xbf# no entries\r\n \r\n"), 1, UNMAPPED, nullptr);
}

static void a_callback_can_stop_the_parse(void **state)
{
	assert_int_equal(parse_node_map(MAP_DIRECTORY "duplicates.map", count_entry, (void *)2),
			 -1);
	assert_int_equal(entry_count, 2);
}

static void expect_unreadable(const char *path, int err)
{
	char expected[PATH_MAX], *output;
	nn_map_t *map;

	assert_int_equal(parse_node_map(path, count_entry, nullptr), -1);
	assert_int_equal(errno, err);
	stderr_capture_begin();
	map = open_node_name_map(path);
	output = stderr_capture_end();
	assert_null(map);
	snprintf(expected, sizeof(expected), "WARNING failed to open node name map \"%s\" (%s)\n",
		 path, strerror(err));
	assert_string_equal(output, expected);
	free(output);
}

static void an_unreadable_file_is_an_error(void **state)
{
	expect_unreadable(MAP_DIRECTORY "absent.map", ENOENT);
	expect_unreadable(MAP_DIRECTORY, EISDIR);
	assert_int_equal(parse_node_map("/dev/zero", count_entry, nullptr), -1);
	assert_int_equal(errno, EFBIG);
	if (access("/etc/opensm/ib-node-name-map", F_OK))
		assert_null(open_node_name_map(nullptr));
}

static void a_duplicate_guid_leaks_no_memory(void **state)
{
	size_t initial_heap_bytes = mallinfo2().uordblks;

	for (int i = 0; i < 2000; i++)
		close_node_name_map(open_node_name_map(MAP_DIRECTORY "duplicates.map"));
	assert_true(mallinfo2().uordblks < initial_heap_bytes + 20000);
}

static void a_description_is_sanitised_within_its_bounds(void **state)
{
	char *description = memcpy(alloc_guarded_buffer(4), "a\tb", 4);
	char *name = remap_node_name(nullptr, GUID_A, description);

	assert_string_equal(name, "a b");
	free(name);
	free_guarded_buffer(description, 4);
}

TEST_MAIN(TEST(common_file_format_variants_load), TEST(a_line_may_be_of_any_length),
	  TEST(an_invalid_line_is_reported_and_skipped_in_a_name_map),
	  TEST(a_map_with_only_invalid_lines_fails_to_open), TEST(a_callback_can_stop_the_parse),
	  TEST(an_unreadable_file_is_an_error), TEST(a_duplicate_guid_leaks_no_memory),
	  TEST(a_description_is_sanitised_within_its_bounds))
