/*
 * Registrations that Linux 6.12 rejects and 6.1 accepts. Run it in the guest, in a directory that
 * is shared with the host.
 */
#include "expect.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static void reg_mr_reports_a_disk_backed_mapping(void **state)
{
	struct endpoint *endpoint = *state;
	int fd = open("backing_file", O_RDWR | O_CREAT, 0600);
	char *memory = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	assert_int_equal(ftruncate(fd, 4096), 0);
	expect_null(ibv_reg_mr(endpoint->pd, memory, 4096, TEST_ACCESS), EFAULT,
		    "address %p (*/backing_file) is in a shared mapping of a disk-backed file*",
		    memory);
	assert_int_equal(munmap(memory, 4096), 0);
	assert_int_equal(close(fd), 0);
	assert_int_equal(unlink("backing_file"), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		endpoint_test(reg_mr_reports_a_disk_backed_mapping),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
