#include "output.h"
#include "system.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio_ext.h>
#include <sys/stat.h>

enum { MAX_SYMBOLIC_LINKS = 40 }; /* as in the kernel */

static bool write_stream(FILE *out, const struct report *report)
{
	static void (*const writers[])(FILE *, const struct report *) = {
		[FORMAT_TABLE] = report_write_table,
		[FORMAT_JSON] = report_write_json,
		[FORMAT_PROMETHEUS] = report_write_prometheus,
	};

	__fsetlocking(out, FSETLOCKING_BYCALLER);
	writers[report->options->format](out, report);
	return !fflush(out) && !ferror(out);
}

static mode_t get_new_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return DEFFILEMODE & ~mask;
}

/* Only a privileged user can keep the owner, but a member of the group can keep that. */
static bool copy_permissions(int fd, const struct stat *existing)
{
	if (!existing)
		return !fchmod(fd, get_new_file_mode());
	if (fchown(fd, existing->st_uid, existing->st_gid) && fchown(fd, -1, existing->st_gid) &&
	    errno != EPERM && errno != EINVAL)
		return false;
	return !fchmod(fd, existing->st_mode & ACCESSPERMS);
}

/* Returns 0 or an errno value. node_exporter ignores the temporary file for its suffix. */
static int replace_file(const char *path, const struct stat *existing, const struct report *report)
{
	char *temporary_path;
	FILE *out;
	int fd, error = 0;

	if (asprintf(&temporary_path, "%s.XXXXXX", path) < 0)
		return ENOMEM;
	fd = mkstemp(temporary_path);
	out = fd < 0 ? nullptr : fdopen(fd, "w");
	if (!out || !copy_permissions(fd, existing) || !write_stream(out, report) || fsync(fd) ||
	    rename(temporary_path, path))
		error = errno;
	if (out)
		fclose(out);
	if (error && fd >= 0)
		unlink(temporary_path);
	free(temporary_path);
	return error;
}

/* Returns the allocated path at the end of a chain of symbolic links, which need not exist. */
static char *resolve_symbolic_links(const char *path)
{
	char *resolved_path = strdup(path), target[PATH_MAX];
	ssize_t length;

	for (int i = 0; resolved_path && i < MAX_SYMBOLIC_LINKS &&
			(length = readlink(resolved_path, target, sizeof(target))) > 0;
	     i++) {
		char *link_path = resolved_path, *slash = strrchr(link_path, '/');
		int prefix_length = slash && *target != '/' ? (int)(slash + 1 - link_path) : 0;

		if (asprintf(&resolved_path, "%.*s%.*s", prefix_length, link_path, (int)length,
			     target) < 0)
			resolved_path = nullptr;
		free(link_path);
	}
	if (!resolved_path)
		err(EXIT_INTERNAL_ERROR, "cannot resolve --output %s", path);
	return resolved_path;
}

/* Signals are deferred, so that none leaves the temporary file behind. */
static void write_regular_file(const char *path, const struct stat *existing,
			       const struct report *report)
{
	char *resolved_path = resolve_symbolic_links(path);
	sigset_t all_signals, saved_mask;
	int error;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_BLOCK, &all_signals, &saved_mask);
	error = replace_file(resolved_path, existing, report);
	free(resolved_path);
	if (error)
		errx(EXIT_INTERNAL_ERROR, "cannot replace --output %s: %s", path, strerror(error));
	pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
}

static void write_special_file(const char *path, const struct report *report)
{
	FILE *out = fopen(path, "w");

	if (!out || !write_stream(out, report))
		err(EXIT_INTERNAL_ERROR, "cannot write --output %s", path);
	fclose(out);
}

static bool is_file_of_stream(const struct stat *file, FILE *stream)
{
	struct stat status;

	return !fstat(fileno(stream), &status) && status.st_dev == file->st_dev &&
	       status.st_ino == file->st_ino;
}

void output_write_report(const struct report *report)
{
	const char *path = report->options->output_path;
	struct stat status;
	bool exists = path && !stat(path, &status);

	/* This includes a link that the kernel does not follow: a loop, or fs.protected_symlinks.
	 */
	if (path && !exists && errno != ENOENT)
		err(EXIT_INTERNAL_ERROR, "cannot access --output %s", path);
	if (!path || (exists && is_file_of_stream(&status, stdout))) {
		if (!write_stream(stdout, report))
			err(EXIT_INTERNAL_ERROR, "cannot write the standard output");
	} else if (exists && is_file_of_stream(&status, stderr)) {
		if (!write_stream(stderr, report))
			err(EXIT_INTERNAL_ERROR, "cannot write the standard error");
	} else if (exists && !S_ISREG(status.st_mode)) {
		write_special_file(path, report);
	} else {
		write_regular_file(path, exists ? &status : nullptr, report);
	}
}
