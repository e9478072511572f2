#include "guest.h"

#include <dirent.h>
#include <spawn.h>
#include <sys/wait.h>

void guest_run_commands(const char *commands)
{
	char *const argv[] = { "sh", "-ec", (char *)commands, nullptr };
	char *const environment[] = { "PATH=/usr/sbin:/usr/bin:/sbin:/bin", nullptr };
	pid_t child;
	int status;

	assert_int_equal(posix_spawn(&child, "/bin/sh", nullptr, nullptr, argv, environment), 0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

bool is_old_kernel_emulated(void)
{
	return getenv("LD_PRELOAD");
}

int count_open_fds(void)
{
	DIR *fd_directory = opendir("/proc/self/fd");
	int count = 0;

	assert_non_null(fd_directory);
	while (readdir(fd_directory))
		count++;
	closedir(fd_directory);
	return count;
}
