/*
 * The directory of a fabric, which only its user can enter. A flock() on the directory
 * excludes its removal. A process is a member while it has a flock() on any file in the
 * directory; the kernel releases that lock when the process dies, in any PID or network namespace.
 */
#ifndef SOFT_SHM_DIRECTORY_H
#define SOFT_SHM_DIRECTORY_H

#include <stddef.h>

/* Part of the directory's name, so that libraries with different layouts never share a fabric. */
#define SOFT_LAYOUT_VERSION "2"

/* No fabric can have this name. */
#define SOFT_SYSFS_NAME "+sysfs"

enum { SOFT_PATH_SIZE = 512, SOFT_MAX_FABRIC_NAME = 64 };

/*
 * Writes the path that UNDERSTUDY_SOFT_DIRECTORY, UNDERSTUDY_SOFT_FABRIC and the effective user ID
 * select. Returns 0, EINVAL for an invalid fabric name, ENOTDIR for a relative directory, or
 * ENAMETOOLONG.
 */
int soft_directory_get_path(char path[static SOFT_PATH_SIZE]);

/* The same for the directory that contains the user's sysfs trees. It is removed like a fabric. */
int soft_directory_get_sysfs_path(char path[static SOFT_PATH_SIZE]);

/*
 * Opens and locks the directory, and creates it first if `create` is set. Closing `*directory_fd`
 * unlocks it. Returns 0, EACCES if the directory is not private, ETIMEDOUT if another process keeps
 * the lock for seconds, or another errno value.
 */
int soft_directory_lock(const char *path, bool create, int *directory_fd);

/* As above with `create` set, but the lock is shared: it excludes only removal. */
int soft_directory_lock_shared(const char *path, int *directory_fd);

/* Returns whether a process has a flock() on the file `name`, or true if that is unknown. */
bool soft_directory_is_file_locked(int directory_fd, const char *name);

/* Removes the locked directory `path`, its files first, unless one of them has a flock(). */
void soft_directory_remove_if_unused(int directory_fd, const char *path);

/* Removes the directory `path` if it is unused. It locks the directory only if that seems so. */
void soft_directory_try_remove(const char *path);

/* Removes the unused fabrics of this user that are in the same directory as `path`. */
void soft_directory_remove_unused_siblings(const char *path);

#endif
