/* bench_preload ours|peer: libc calls that libunderstudy-soft.so interposes and passes through. */
#include "bench.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int null_fd;

static void run_write(long count)
{
	while (count--)
		bench_keep_value(write(null_fd, "", 1));
}

static void run_stat(long count)
{
	struct stat status;

	while (count--)
		bench_keep_value(stat("/dev/null", &status));
}

static void run_open(long count)
{
	while (count--)
		close(open("/dev/null", O_RDONLY));
}

int main(int argc, char **argv)
{
	bool is_preloaded = dlsym(RTLD_DEFAULT, "understudy_soft_is_cm_enabled");

	null_fd = open("/dev/null", O_WRONLY);
	if (argc != 2 || is_preloaded != !strcmp(argv[1], "ours") || null_fd < 0)
		return 1;
	bench_measure_time("write", run_write);
	bench_measure_time("stat", run_stat);
	bench_measure_time("open and close", run_open);
	return 0;
}
