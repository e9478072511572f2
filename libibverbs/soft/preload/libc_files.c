/* libc's functions that open files, and those that librdmacm calls on a channel's descriptor. */
#include "soft/cm/device_file.h"
#include "soft/preload/interpose.h"
#include "soft/preload/redirect.h"
#include "soft/preload/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum { MISC_MAJOR = 10 };

static int set_errno_and_return_minus_one(int err)
{
	errno = err;
	return -1;
}

/* Returns the path to open, or NULL with errno set. The emulated directories are read-only. */
static const char *resolve_for_open(const struct redirect *redirect, const char *path, char *buffer,
				    bool is_writing)
{
	if (redirect->type == PATH_HOST)
		return path;
	if (redirect->type == PATH_SYSFS && is_writing) {
		errno = EACCES;
		return nullptr;
	}
	return redirect_resolve(redirect, buffer);
}

/* `open_next` calls the next definition of one of the variants of open(). */
static inline int open_path(int (*open_next)(int, const char *, int, mode_t), int directory_fd,
			    const char *path, int flags, mode_t mode)
{
	struct redirect redirect = redirect_classify(path);
	char buffer[redirect.buffer_size];
	int fd, err;

	if (redirect.type == PATH_CM_NODE) {
		err = cm_file_open(flags, &fd);
		return err ? set_errno_and_return_minus_one(err) : fd;
	}
	path = resolve_for_open(&redirect, path, buffer, flags & (O_ACCMODE | O_CREAT | O_TRUNC));
	if (!path && redirect.type != PATH_HOST)
		return -1;
	fd = open_next(directory_fd, path, flags, mode);
	err = fd < 0 || !path ? 0 : tree_fill_attribute(fd, path);
	if (!err)
		return fd;
	close(fd);
	return set_errno_and_return_minus_one(err);
}

static mode_t read_mode_argument(int flags, va_list arguments)
{
	return flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
}

/* `directory_fd` is an expression, and `arguments` are passed to the next definition. */
#define DEFINE_OPEN(name, parameters, directory_fd, arguments)                         \
	static int call_next_##name(int fd, const char *path, int flags, mode_t mode); \
	INTERPOSE(int, name, parameters)                                               \
	{                                                                              \
		va_list list;                                                          \
		mode_t mode;                                                           \
                                                                                       \
		va_start(list);                                                        \
		mode = read_mode_argument(flags, list);                                \
		va_end(list);                                                          \
		return open_path(call_next_##name, directory_fd, path, flags, mode);   \
	}                                                                              \
	DEFINE_CALL_NEXT(name, arguments)
#define DEFINE_FORTIFIED_OPEN(name, parameters, directory_fd, arguments)               \
	static int call_next_##name(int fd, const char *path, int flags, mode_t mode); \
	INTERPOSE(int, name, parameters)                                               \
	{                                                                              \
		return open_path(call_next_##name, directory_fd, path, flags, 0);      \
	}                                                                              \
	DEFINE_CALL_NEXT(name, arguments)
#define DEFINE_CALL_NEXT(name, arguments)                                             \
	static int call_next_##name(int fd, const char *path, int flags, mode_t mode) \
	{                                                                             \
		return get_next_##name() arguments;                                   \
	}

// clang-format off
DEFINE_OPEN(open, (const char *path, int flags, ...), AT_FDCWD, (path, flags, mode))
DEFINE_OPEN(open64, (const char *path, int flags, ...), AT_FDCWD, (path, flags, mode))
DEFINE_OPEN(openat, (int fd, const char *path, int flags, ...), fd, (fd, path, flags, mode))
DEFINE_OPEN(openat64, (int fd, const char *path, int flags, ...), fd, (fd, path, flags, mode))
DEFINE_FORTIFIED_OPEN(__open_2, (const char *path, int flags), AT_FDCWD, (path, flags))
DEFINE_FORTIFIED_OPEN(__open64_2, (const char *path, int flags), AT_FDCWD, (path, flags))
DEFINE_FORTIFIED_OPEN(__openat_2, (int fd, const char *path, int flags), fd, (fd, path, flags))
DEFINE_FORTIFIED_OPEN(__openat64_2, (int fd, const char *path, int flags), fd, (fd, path, flags))
// clang-format on

static FILE *open_stream(FILE *(*fopen_next)(const char *, const char *), const char *path,
			 const char *mode)
{
	struct redirect redirect = redirect_classify(path);
	char buffer[redirect.buffer_size];
	FILE *stream;
	int err;

	path = resolve_for_open(&redirect, path, buffer, *mode != 'r' || strchr(mode, '+'));
	if (!path && redirect.type != PATH_HOST)
		return nullptr;
	stream = fopen_next(path, mode);
	err = stream && path ? tree_fill_attribute(fileno(stream), path) : 0;
	if (!err)
		return stream;
	fclose(stream);
	errno = err;
	return nullptr;
}

INTERPOSE(FILE *, fopen, (const char *path, const char *mode))
{
	return open_stream(get_next_fopen(), path, mode);
}

INTERPOSE(FILE *, fopen64, (const char *path, const char *mode))
{
	return open_stream(get_next_fopen64(), path, mode);
}

INTERPOSE(ssize_t, write, (int fd, const void *data, size_t size))
{
	int err;

	if (!cm_file_is_channel(fd))
		return get_next_write()(fd, data, size);
	err = cm_file_write(fd, data, size);
	return err ? set_errno_and_return_minus_one(err) : (ssize_t)size;
}

INTERPOSE(int, close, (int fd))
{
	cm_file_release(fd);
	return get_next_close()(fd);
}

/* If the kernel has a connection manager, librdmacm insists on its device number. */
static dev_t read_cm_device_number(void)
{
	int saved_errno = errno, fd = open("/sys/class/misc/rdma_cm/dev", O_RDONLY | O_CLOEXEC);
	char text[32] = {};
	const char *colon =
		fd >= 0 && read(fd, text, sizeof(text) - 1) > 0 ? strchr(text, ':') : nullptr;

	if (fd >= 0)
		close(fd);
	errno = saved_errno;
	return makedev(MISC_MAJOR, colon ? strtoul(colon + 1, nullptr, 10) : 0);
}

#define DEFINE_FSTAT(name, type)                                   \
	INTERPOSE(int, name, (int fd, type *status))               \
	{                                                          \
		int result = get_next_##name()(fd, status);        \
                                                                   \
		if (!result && cm_file_is_channel(fd)) {           \
			status->st_mode = S_IFCHR | 0666;          \
			status->st_rdev = read_cm_device_number(); \
		}                                                  \
		return result;                                     \
	}

// clang-format off
DEFINE_FSTAT(fstat, struct stat)
DEFINE_FSTAT(fstat64, struct stat64)
// clang-format on

/* Programs built for glibc before 2.33 call these. */
[[gnu::visibility("default")]] int __fxstat(int version, int fd, struct stat *status)
{
	return interposed_fstat(fd, status);
}

[[gnu::visibility("default")]] int __fxstat64(int version, int fd, struct stat64 *status)
{
	return interposed_fstat64(fd, status);
}
