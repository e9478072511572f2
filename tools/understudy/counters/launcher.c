/* The part of `understudy counters` that is linked into understudy: it executes the program. */
#include "understudy/understudy.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

int counters_main(int argc, char **argv)
{
	char *path;

	if (asprintf(&path, "%s/understudy-counters", libdir_find()) < 0)
		err(EXIT_INTERNAL_ERROR, nullptr);
	argv[0] = "understudy counters"; /* the prefix of its messages */
	execv(path, argv);
	if (errno == ENOENT)
		errx(EXIT_INTERNAL_ERROR,
		     "%s is missing: building it needs libibumad and libibnetdisc", path);
	err(EXIT_INTERNAL_ERROR, "%s", path);
}
