/* The libc functions of the preloaded object, on emulated paths and on the host's. */
#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#define PORT_DIRECTORY "/sys/class/infiniband/soft0/ports/1"

static void expect_contents(int fd, const char *expected)
{
	char contents[64] = {};

	assert_true(fd >= 0);
	assert_int_equal(read(fd, contents, sizeof(contents) - 1), strlen(expected));
	assert_string_equal(contents, expected);
	close(fd);
}

static void device_node_is_a_character_device(void **state)
{
	int (*xstat)(int, const char *, struct stat *) = dlsym(RTLD_DEFAULT, "__xstat");
	struct stat status = {}, old_status = {};

	assert_int_equal(stat("/dev/infiniband/soft0", &status), 0);
	assert_true(S_ISCHR(status.st_mode));
	assert_int_equal(xstat(1, "/dev//infiniband/./soft0", &old_status), 0);
	assert_true(S_ISCHR(old_status.st_mode));
	assert_int_equal(access("/dev/infiniband/soft0", R_OK | W_OK), 0);
	assert_fails_with(access("/dev/infiniband/soft1", F_OK), ENOENT);
	assert_fails_with(access("/dev/infiniband/soft00", F_OK), ENOENT);
	assert_fails_with(access("/dev/infinibandsoft0", F_OK), ENOENT);
}

static void attributes_open_relative_to_a_directory(void **state)
{
	int directory_fd = open(PORT_DIRECTORY, O_RDONLY | O_DIRECTORY);
	int fd;

	assert_true(directory_fd >= 0);
	fd = openat(directory_fd, "state", O_RDONLY | O_CLOEXEC);
	assert_true(fd >= 0);
	assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
	expect_contents(fd, "4: ACTIVE\n");
	expect_contents(openat(directory_fd, "pkeys/0", O_RDONLY), "0xffff\n");
	close(directory_fd);
}

static void attributes_are_read_only(void **state)
{
	assert_fails_with(open(PORT_DIRECTORY "/state", O_WRONLY), EACCES);
	assert_fails_with(open(PORT_DIRECTORY "/new", O_RDONLY | O_CREAT, 0600), EACCES);
	assert_true(!fopen(PORT_DIRECTORY "/state", "r+"));
	assert_fails_with(open(PORT_DIRECTORY "/absent", O_RDONLY), ENOENT);
}

static void glob_finds_attributes(void **state)
{
	glob_t result;

	assert_int_equal(glob("/sys/class/infiniband/soft*/ports/*/state", 0, nullptr, &result), 0);
	assert_int_equal(result.gl_pathc, 1);
	assert_string_equal(result.gl_pathv[0], PORT_DIRECTORY "/state");
	globfree(&result);
}

/* The file has an attribute's name, mode and size. */
static void host_files_pass_through(void **state)
{
	char directory[] = "/tmp/cm-preload-XXXXXX";
	int directory_fd, fd;
	struct stat status;

	assert_non_null(mkdtemp(directory));
	directory_fd = open(directory, O_RDONLY);
	assert_true(directory_fd >= 0);
	umask(0);
	errno = EDOM;
	fd = openat(directory_fd, "state", O_RDWR | O_CREAT, 0444);
	assert_int_equal(errno, EDOM); // NOLINT(*.Errno): success must preserve it
	assert_true(fd >= 0);
	assert_int_equal(fstat(fd, &status), 0);
	assert_int_equal(status.st_mode, S_IFREG | 0444);
	assert_int_equal(write(fd, "host", 4), 4);
	close(fd);
	expect_contents(openat(directory_fd, "state", O_RDONLY), "host");
	assert_int_equal(unlinkat(directory_fd, "state", 0), 0);
	assert_int_equal(rmdir(directory), 0);
	close(directory_fd);
	assert_fails_with(write(-1, "", 1), EBADF);
	assert_fails_with(close(INT32_MAX), EBADF);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

static void read_attribute_and_remove_tree(void *directory)
{
	setenv("UNDERSTUDY_SOFT_DIRECTORY", directory, true);
	for (int i = 0; i < 2; i++) {
		expect_contents(open(PORT_DIRECTORY "/state", O_RDONLY), "4: ACTIVE\n");
		assert_int_equal(nftw(directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS), 0);
		assert_int_equal(mkdir(directory, 0700), 0);
	}
}

static void removed_tree_is_created_again(void **state)
{
	char directory[] = "/tmp/cm-preload-XXXXXX";

	assert_non_null(mkdtemp(directory));
	expect_child_success(start_child(read_attribute_and_remove_tree, directory));
	assert_int_equal(rmdir(directory), 0);
}

static atomic_int handler_count, handler_failure_count;

static void use_files_in_handler(int signal_number)
{
	int saved_errno = errno, null_fd = open("/dev/null", O_WRONLY);
	int attribute_fd = open(PORT_DIRECTORY "/state", O_RDONLY);
	char digit = 0;

	handler_failure_count += write(null_fd, "", 1) != 1 || read(attribute_fd, &digit, 1) != 1 ||
				 digit != '4' || close(null_fd) || close(attribute_fd);
	if (++handler_count >= 100)
		alarm(0);
	errno = saved_errno;
}

static void signal_handler_interrupts_commands(void **state)
{
	struct sigaction action = { .sa_handler = use_files_in_handler, .sa_flags = SA_RESTART };

	assert_int_equal(sigaction(SIGALRM, &action, nullptr), 0);
	ualarm(2000, 2000);
	while (handler_count < 100) {
		struct rdma_event_channel *channel = rdma_create_event_channel();
		struct rdma_cm_id *listener = create_listener(channel, RDMA_PS_TCP, "0.0.0.0");

		destroy_id(&listener);
		rdma_destroy_event_channel(channel);
	}
	assert_int_equal(handler_failure_count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(device_node_is_a_character_device),
		cmocka_unit_test(attributes_open_relative_to_a_directory),
		cmocka_unit_test(attributes_are_read_only),
		cmocka_unit_test(glob_finds_attributes),
		cmocka_unit_test(host_files_pass_through),
		cmocka_unit_test(removed_tree_is_created_again),
		cmocka_unit_test(signal_handler_interrupts_commands),
	};

	require_cm_device();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
