#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal/text.h"
#include "internal/util.h"
#include "internal/write.h"

constexpr int MAX_LINKS = 40;

int file_read_fd(int fd, size_t limit, struct buffer *out)
{
	size_t start = out->size, step;
	struct stat status;
	ssize_t read_size;

	if (fstat(fd, &status))
		return errno;
	if ((uint64_t)status.st_size > limit)
		return EFBIG;
	step = S_ISREG(status.st_mode) ? status.st_size + 1 : 65536;
	do {
		char *destination = buffer_extend(out, step);

		if (!destination)
			return ENOMEM;
		read_size = TEMP_FAILURE_RETRY(read(fd, destination, step));
		buffer_erase(out, destination - out->data + MAX(read_size, 0),
			     step - MAX(read_size, 0));
		if (read_size < 0)
			return errno;
		if (out->size - start > limit)
			return EFBIG;
		step = (size_t)read_size < step ? step - read_size : 65536;
	} while (read_size);
	return 0;
}

int file_read(const char *path, size_t limit, struct buffer *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return errno;
	err = file_read_fd(fd, limit, out);
	close(fd);
	return err;
}

static int write_and_close(int fd, struct span bytes, bool durable)
{
	int err = write_all(fd, bytes.data, bytes.size);

	if (!err && durable && fdatasync(fd))
		err = errno;
	if (close(fd) && !err)
		err = errno;
	return err;
}

/* Writes the path of `name` in the directory of `path`. */
static int get_sibling_path(char out[PATH_MAX], const char *path, const char *name)
{
	const char *slash = name[0] == '/' ? nullptr : strrchr(path, '/');
	struct text text = text_wrap_buffer(out, PATH_MAX);

	text_append_format(&text, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
	return text.truncated ? ENAMETOOLONG : 0;
}

/* Unlike realpath(), this also follows a link to a file that does not exist yet. */
static int follow_links(char resolved[PATH_MAX], const char *path)
{
	char link[PATH_MAX], next[PATH_MAX];
	int err = get_sibling_path(resolved, "", path);

	for (int depth = 0; !err && depth < MAX_LINKS; depth++) {
		ssize_t size = readlink(resolved, link, sizeof(link) - 1);

		if (size < 0)
			return errno == EINVAL || errno == ENOENT ? 0 : errno;
		link[size] = '\0';
		err = get_sibling_path(next, resolved, link);
		memcpy(resolved, next, PATH_MAX);
	}
	return err ? err : ELOOP;
}

static int replace_regular(const char *path, const struct stat *old, struct span bytes,
			   bool durable)
{
	char name[sizeof(FILE_TEMPORARY_PREFIX) + 16], temporary_path[PATH_MAX];
	uint64_t unique;
	int fd, err;

	if (getrandom(&unique, sizeof(unique), 0) < 0)
		return errno;
	snprintf(name, sizeof(name), FILE_TEMPORARY_PREFIX "%016llx", (unsigned long long)unique);
	err = get_sibling_path(temporary_path, path, name);
	if (err)
		return err;
	fd = open(temporary_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, old ? 0600 : 0666);
	if (fd < 0)
		return errno;
	err = write_and_close(fd, bytes, durable);
	if (!err &&
	    ((old && chmod(temporary_path, old->st_mode & 0777)) || rename(temporary_path, path)))
		err = errno;
	if (err)
		unlink(temporary_path);
	return err;
}

int file_replace(const char *path, struct span bytes, bool durable)
{
	char resolved[PATH_MAX];
	struct stat old;
	bool exists = stat(path, &old) == 0;
	int err;

	if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
		return errno;
	if (exists && !S_ISREG(old.st_mode)) {
		int fd = open(path, O_WRONLY | O_CLOEXEC);

		return fd < 0 ? errno : write_and_close(fd, bytes, false);
	}
	err = follow_links(resolved, path);
	return err ? err : replace_regular(resolved, exists ? &old : nullptr, bytes, durable);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	remove(path);
	return 0;
}

void file_remove_tree(const char *path)
{
	if (rmdir(path) && errno != ENOENT)
		nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
