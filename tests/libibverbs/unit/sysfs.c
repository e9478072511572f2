/* The two exported sysfs helpers. */
#include "support/support.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int ibv_read_sysfs_file(const char *dir, const char *file, char *buf, size_t size);
const char *ibv_get_sysfs_path(void);

/* Reads a file containing `content` into `size` bytes. `expected` is NULL for a failure. */
static void expect_read(const char *content, size_t size, const char *expected)
{
	int fd = memfd_create("attribute", 0);
	char *buffer = alloc_guarded_buffer(size), name[16];

	assert_int_equal(write(fd, content, strlen(content)), strlen(content));
	snprintf(name, sizeof(name), "%d", fd);
	memset(buffer, '?', size);
	assert_int_equal(ibv_read_sysfs_file("/proc/self/fd", name, buffer, size),
			 expected ? (int)strlen(expected) : -1);
	if (expected)
		assert_string_equal(buffer, expected);
	else
		assert_int_equal(errno, EOVERFLOW);
	if (!expected && size)
		assert_int_equal(buffer[size - 1], '\0');
	free_guarded_buffer(buffer, size);
	close(fd);
}

static void read_strips_the_newline_and_terminates_the_string(void **state)
{
	expect_read("4: ACTIVE\n", 32, "4: ACTIVE");
	expect_read("4: ACTIVE\n", 10, "4: ACTIVE");
	expect_read("mlx5_0", 7, "mlx5_0");
	expect_read("", 4, "");
}

static void read_fails_if_the_buffer_is_too_small(void **state)
{
	expect_read("4: ACTIVE\n", 9, nullptr);
	expect_read("mlx5_0", 6, nullptr);
	expect_read("mlx5_0", 0, nullptr);
}

static void open_failure_sets_errno(void **state)
{
	static char long_name[8192];
	char buffer[8];

	assert_int_equal(ibv_read_sysfs_file("/proc/self", "absent", buffer, sizeof(buffer)), -1);
	assert_int_equal(errno, ENOENT);
	memset(long_name, '/', sizeof(long_name) - 1);
	assert_int_equal(ibv_read_sysfs_file("/proc/version", long_name, buffer, sizeof(buffer)),
			 -1);
	assert_int_equal(errno, ENAMETOOLONG);
}

static void sysfs_path_is_read_from_the_environment(void **state)
{
	setenv("SYSFS_PATH", "/host/sys//", 1);
	assert_string_equal(ibv_get_sysfs_path(), "/host/sys");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(read_strips_the_newline_and_terminates_the_string),
		cmocka_unit_test(read_fails_if_the_buffer_is_too_small),
		cmocka_unit_test(open_failure_sets_errno),
		cmocka_unit_test(sysfs_path_is_read_from_the_environment),
	};

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
