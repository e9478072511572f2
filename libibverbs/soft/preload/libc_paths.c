/* libc's functions that take a path and do not open a file. */
#include "soft/preload/interpose.h"
#include "soft/preload/redirect.h"

#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Defines a function that passes on `arguments`, with its parameter `path` redirected. */
#define REDIRECT(result_type, name, failure, parameters, arguments)                              \
	INTERPOSE(result_type, name, parameters)                                                 \
	{                                                                                        \
		struct redirect redirect = redirect_classify(path);                              \
		char buffer[redirect.buffer_size];                                               \
                                                                                                 \
		if (redirect.type != PATH_HOST && !(path = redirect_resolve(&redirect, buffer))) \
			return failure;                                                          \
		return get_next_##name() arguments;                                              \
	}

#define REDIRECT_STAT(name) \
	REDIRECT(int, name, -1, (const char *path, void *status), (path, status))
#define REDIRECT_STAT_AT(name)                                                       \
	REDIRECT(int, name, -1, (int fd, const char *path, void *status, int flags), \
		 (fd, path, status, flags))
#define REDIRECT_ACCESS(name) REDIRECT(int, name, -1, (const char *path, int mode), (path, mode))
#define REDIRECT_SCANDIR(name)                                                                  \
	REDIRECT(int, name, -1, (const char *path, void *entries, void *filter, void *compare), \
		 (path, entries, filter, compare))
#define REDIRECT_READ(name) \
	REDIRECT(ssize_t, name, -1, (const char *path, char *data, size_t size), (path, data, size))
#define REDIRECT_GETXATTR(name)                                                                   \
	REDIRECT(ssize_t, name, -1, (const char *path, const char *key, void *data, size_t size), \
		 (path, key, data, size))

// clang-format off
REDIRECT_STAT(stat)
REDIRECT_STAT(stat64)
REDIRECT_STAT(lstat)
REDIRECT_STAT(lstat64)
REDIRECT_STAT(statfs)
REDIRECT_STAT(statfs64)
REDIRECT_STAT_AT(fstatat)
REDIRECT_STAT_AT(fstatat64)
REDIRECT_ACCESS(access)
REDIRECT_ACCESS(eaccess)
REDIRECT_ACCESS(euidaccess)
REDIRECT_SCANDIR(scandir)
REDIRECT_SCANDIR(scandir64)
REDIRECT_READ(readlink)
REDIRECT_READ(listxattr)
REDIRECT_READ(llistxattr)
REDIRECT_GETXATTR(getxattr)
REDIRECT_GETXATTR(lgetxattr)
REDIRECT(int, statx, -1, (int fd, const char *path, int flags, unsigned int mask, void *status),
	 (fd, path, flags, mask, status))
REDIRECT(int, faccessat, -1, (int fd, const char *path, int mode, int flags),
	 (fd, path, mode, flags))
REDIRECT(ssize_t, readlinkat, -1, (int fd, const char *path, char *data, size_t size),
	 (fd, path, data, size))
REDIRECT(int, chdir, -1, (const char *path), (path))
REDIRECT(DIR *, opendir, nullptr, (const char *path), (path))
REDIRECT(char *, realpath, nullptr, (const char *path, char *result), (path, result))
REDIRECT(char *, __realpath_chk, nullptr, (const char *path, char *result, size_t size),
	 (path, result, size))
// clang-format on

/* Programs built for glibc before 2.33 call these, which dlsym() cannot find in later releases. */
#define DEFINE_XSTAT(name, current)                                                          \
	[[gnu::visibility("default")]] int name(int version, const char *path, void *status) \
	{                                                                                    \
		return interposed_##current(path, status);                                   \
	}
#define DEFINE_XSTAT_AT(name, current)                                                 \
	[[gnu::visibility("default")]] int name(int version, int fd, const char *path, \
						void *status, int flags)               \
	{                                                                              \
		return interposed_##current(fd, path, status, flags);                  \
	}

// clang-format off
DEFINE_XSTAT(__xstat, stat)
DEFINE_XSTAT(__xstat64, stat64)
DEFINE_XSTAT(__lxstat, lstat)
DEFINE_XSTAT(__lxstat64, lstat64)
DEFINE_XSTAT_AT(__fxstatat, fstatat)
DEFINE_XSTAT_AT(__fxstatat64, fstatat64)
// clang-format on

static void close_directory(void *directory)
{
	closedir(directory);
}

/* glob() calls libc's internal functions unless it is given others. */
#define DEFINE_GLOB(name, bits)                                                                   \
	INTERPOSE(int, name, (const char *pattern, int flags, void *on_error, name##_t *result))  \
	{                                                                                         \
		if (!(flags & GLOB_ALTDIRFUNC) && pattern && redirect_classify(pattern).suffix) { \
			flags |= GLOB_ALTDIRFUNC;                                                 \
			result->gl_opendir = (void *)interposed_opendir;                          \
			result->gl_readdir = (void *)readdir##bits;                               \
			result->gl_closedir = close_directory;                                    \
			result->gl_stat = (void *)interposed_stat##bits;                          \
			result->gl_lstat = (void *)interposed_lstat##bits;                        \
		}                                                                                 \
		return get_next_##name()(pattern, flags, on_error, result);                       \
	}

// clang-format off
DEFINE_GLOB(glob, )
DEFINE_GLOB(glob64, 64)
// clang-format on
