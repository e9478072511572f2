/* Finds the libraries relative to /proc/self/exe, so that the installation is relocatable. */
#include "understudy.h"

#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *resolve_path(const char *base, const char *relative)
{
	char *joined, *real_path;

	if (asprintf(&joined, "%s/%s", base, relative) < 0)
		err(EXIT_INTERNAL_ERROR, nullptr);
	real_path = realpath(joined, nullptr);
	free(joined);
	return real_path;
}

/*
 * The dynamic loader's path lists have no quoting, so a `directory` that contains a separator or
 * '$' is replaced by the /proc path of an open descriptor.
 */
static char *get_loader_safe_path(char *directory)
{
	char *alias;
	int fd;

	if (!strpbrk(directory, " :;$"))
		return directory;
	fd = open(directory, O_PATH | O_DIRECTORY);
	if (fd < 0 || asprintf(&alias, "/proc/%d/fd/%d", getpid(), fd) < 0)
		err(EXIT_INTERNAL_ERROR, "%s", directory);
	free(directory);
	return alias;
}

char *libdir_find(void)
{
	char *executable = realpath("/proc/self/exe", nullptr);
	char *bindir, *cmake_cache, *libdir;

	if (!executable)
		err(EXIT_INTERNAL_ERROR, "/proc/self/exe");
	bindir = dirname(executable);
	/*
	 * Use ../lib only in a build tree. Under /usr it may contain the distribution's libraries.
	 */
	cmake_cache = resolve_path(bindir, "../CMakeCache.txt");
	libdir = resolve_path(bindir, cmake_cache ? "../lib" : LIBDIR_FROM_BINDIR);
	if (!libdir)
		errx(EXIT_INTERNAL_ERROR, "Understudy's libraries are not in %s/%s", bindir,
		     cmake_cache ? "../lib" : LIBDIR_FROM_BINDIR);
	free(cmake_cache);
	free(executable);
	return get_loader_safe_path(libdir);
}
