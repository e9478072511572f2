/* understudy run: executes COMMAND in this process, which preserves its exit status and signals. */
#include "understudy.h"

#include <err.h>
#include <errno.h>
#include <internal/settings.h>
#include <internal/util.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const sonames[] = {
	"libibverbs.so.1",
	"libibmad.so.5",
	"libosmcomp.so.5",
	"libamdocl-compiler.so.0",
};

/* Sets the variable `name` to "`first`:`second`", omitting a part that is NULL or empty. */
static void set_list_variable(const char *name, const char *first, const char *second)
{
	char *list;

	first = first ? first : "";
	second = second ? second : "";
	if (asprintf(&list, "%s%s%s", first, *first && *second ? ":" : "", second) < 0 ||
	    setenv(name, list, 1))
		err(EXIT_INTERNAL_ERROR, "%s", name);
	free(list);
}

/* Only our libibverbs has software devices, so a request for them overrides the provider check. */
static bool can_replace_library(const char *path, const char *command)
{
	return !strstr(basename(path), "libibverbs") ||
	       setting_is_enabled("UNDERSTUDY_SOFT_DEVICES") || run_check_providers(path, command);
}

/* It emulates the device nodes, the sysfs tree and the connection manager. */
static void preload_soft_object(const char *libdir)
{
	char *path;

	if (asprintf(&path, "%s/libunderstudy-soft.so", libdir) < 0)
		err(EXIT_INTERNAL_ERROR, nullptr);
	if (access(path, R_OK))
		err(EXIT_INTERNAL_ERROR, "--soft needs %s", path);
	set_list_variable("LD_PRELOAD", getenv("LD_PRELOAD"), path);
	free(path);
}

/* `link_layer` is the value of --soft, or NULL. */
static void enable_soft_device(const char *link_layer)
{
	if (link_layer && strcmp(link_layer, "roce") != 0)
		exit_with_usage("invalid value '%s' for --soft: expected 'roce'", link_layer);
	if (link_layer)
		setenv("UNDERSTUDY_SOFT_LINK", link_layer, 1);
	setenv("UNDERSTUDY_SOFT_DEVICES", "1", 0);
}

/* LD_PRELOAD overrides DT_RPATH. LD_LIBRARY_PATH covers the libraries' other names. */
static void select_libraries(const char *command, bool is_soft)
{
	char *libdir = libdir_find();
	bool replaces_all = true;
	int found_count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sonames); i++) {
		char *path;

		if (asprintf(&path, "%s/%s", libdir, sonames[i]) < 0)
			err(EXIT_INTERNAL_ERROR, nullptr);
		if (!access(path, R_OK)) {
			if (can_replace_library(path, command))
				set_list_variable("LD_PRELOAD", getenv("LD_PRELOAD"), path);
			else
				replaces_all = false;
			found_count++;
		}
		free(path);
	}
	if (!found_count)
		errx(EXIT_INTERNAL_ERROR, "none of Understudy's libraries is in %s", libdir);
	if (replaces_all)
		set_list_variable("LD_LIBRARY_PATH", libdir, getenv("LD_LIBRARY_PATH"));
	if (is_soft)
		preload_soft_object(libdir);
	/* By default, AddressSanitizer aborts unless its runtime is the first library loaded. */
	set_list_variable("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
	free(libdir);
}

int run_main(int argc, char **argv)
{
	static const struct option options[] = { { "soft", optional_argument, nullptr, 's' }, {} };
	bool is_soft = false;

	while (parse_next_option(argc, argv, "+", options) == 's') {
		enable_soft_device(optarg);
		is_soft = true;
	}
	argv += optind;
	if (!*argv)
		exit_with_usage("missing COMMAND");
	setenv("UNDERSTUDY_EXPLAIN", "1", 0);
	select_libraries(*argv, is_soft);
	execvp(*argv, argv);
	err(errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "%s", *argv);
}
