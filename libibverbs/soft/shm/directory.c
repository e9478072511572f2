#include "soft/shm/directory.h"

#include <internal/settings.h>
#include <internal/text.h>

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "understudy-soft" SOFT_LAYOUT_VERSION "-%u-"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._-"

enum { LOCK_RETRY_US = 500, LOCK_MAX_ATTEMPTS = 20'000, REMOVE_MAX_ATTEMPTS = 100 };

static int format_path(char path[static SOFT_PATH_SIZE], const char *name)
{
	const char *parent = setting_get_text("UNDERSTUDY_SOFT_DIRECTORY") ?: "/dev/shm";
	struct text text = text_wrap_buffer(path, SOFT_PATH_SIZE);

	text_append_format(&text, "%s/" NAME_PREFIX "%s", parent, geteuid(), name);
	if (*parent != '/')
		return ENOTDIR;
	return strlen(path) < SOFT_PATH_SIZE - 1 ? 0 : ENAMETOOLONG;
}

int soft_directory_get_path(char path[static SOFT_PATH_SIZE])
{
	const char *name = setting_get_text("UNDERSTUDY_SOFT_FABRIC") ?: "default";
	int err = format_path(path, name);

	return strlen(name) > SOFT_MAX_FABRIC_NAME || name[strspn(name, NAME_CHARACTERS)] ? EINVAL
											  : err;
}

int soft_directory_get_sysfs_path(char path[static SOFT_PATH_SIZE])
{
	return format_path(path, SOFT_SYSFS_NAME);
}

/* Any user can create names in /dev/shm, so the owner and the mode are checked after opening. */
static int open_private_directory(const char *path, int *directory_fd)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), err = 0;
	struct stat status;

	if (fd < 0)
		return errno == ENOTDIR || errno == ELOOP ? EACCES : errno;
	if (fstat(fd, &status))
		err = errno;
	else if (status.st_uid != geteuid() || status.st_mode & 077)
		err = EACCES;
	if (err)
		close(fd);
	else
		*directory_fd = fd;
	return err;
}

/* Returns ENOENT if the previous owner of the lock has removed the directory. */
static int try_lock_directory(const char *path, int operation, int *directory_fd)
{
	struct stat status;
	int fd = -1, err = open_private_directory(path, &fd);

	if (err)
		return err;
	if (flock(fd, operation | LOCK_NB) || fstat(fd, &status))
		err = errno;
	else if (!status.st_nlink)
		err = ENOENT;
	if (err)
		close(fd);
	else
		*directory_fd = fd;
	return err;
}

static int lock_directory(const char *path, int operation, bool create, int max_attempts,
			  int *directory_fd)
{
	for (int attempt = 0; attempt < max_attempts; attempt++) {
		int err;

		if (create && mkdir(path, 0700) && errno != EEXIST)
			return errno;
		err = try_lock_directory(path, operation, directory_fd);
		if (err == EWOULDBLOCK)
			usleep(LOCK_RETRY_US);
		else if (err != ENOENT || !create)
			return err;
	}
	return ETIMEDOUT;
}

int soft_directory_lock(const char *path, bool create, int *directory_fd)
{
	return lock_directory(path, LOCK_EX, create, LOCK_MAX_ATTEMPTS, directory_fd);
}

int soft_directory_lock_shared(const char *path, int *directory_fd)
{
	return lock_directory(path, LOCK_SH, true, LOCK_MAX_ATTEMPTS, directory_fd);
}

bool soft_directory_is_file_locked(int directory_fd, const char *name)
{
	int fd = openat(directory_fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	bool is_locked;

	if (fd < 0)
		return errno != ENOENT;
	is_locked = flock(fd, LOCK_EX | LOCK_NB);
	close(fd);
	return is_locked;
}

static int is_visible_entry(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void free_entries(struct dirent **entries, int entry_count)
{
	for (int i = 0; i < entry_count; i++)
		free(entries[i]);
	free(entries);
}

/* Returns whether no file in the directory has a flock(). If so, `unlinks` unlinks them all. */
static bool check_unused(int directory_fd, bool unlinks)
{
	struct dirent **entries;
	int entry_count = scandirat(directory_fd, ".", &entries, is_visible_entry, nullptr);
	bool is_unused = true;

	if (entry_count < 0)
		return false;
	for (int i = 0; i < entry_count && is_unused; i++)
		is_unused = !soft_directory_is_file_locked(directory_fd, entries[i]->d_name);
	for (int i = 0; i < entry_count && is_unused && unlinks; i++)
		unlinkat(directory_fd, entries[i]->d_name, 0);
	free_entries(entries, entry_count);
	return is_unused;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	return remove(path);
}

void soft_directory_remove_if_unused(int directory_fd, const char *path)
{
	if (check_unused(directory_fd, true))
		nftw(path, remove_entry, 1, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* A process that is stopped while it has the exclusive lock must not block a fabric in use. */
static void try_remove_directory(const char *path, int max_attempts)
{
	int directory_fd = -1;
	bool is_unused;

	if (open_private_directory(path, &directory_fd))
		return;
	is_unused = check_unused(directory_fd, false);
	close(directory_fd);
	if (!is_unused || lock_directory(path, LOCK_EX, false, max_attempts, &directory_fd))
		return;
	soft_directory_remove_if_unused(directory_fd, path);
	close(directory_fd);
}

void soft_directory_try_remove(const char *path)
{
	try_remove_directory(path, REMOVE_MAX_ATTEMPTS);
}

void soft_directory_remove_unused_siblings(const char *path)
{
	char parent[SOFT_PATH_SIZE], prefix[64], sibling[2 * SOFT_PATH_SIZE];
	struct dirent **entries;
	int entry_count;

	snprintf(parent, sizeof(parent), "%.*s", (int)(strrchr(path, '/') - path), path);
	snprintf(prefix, sizeof(prefix), NAME_PREFIX, geteuid());
	entry_count = scandir(parent, &entries, is_visible_entry, nullptr);
	if (entry_count < 0)
		return;
	for (int i = 0; i < entry_count; i++) {
		snprintf(sibling, sizeof(sibling), "%s/%s", parent, entries[i]->d_name);
		if (!strncmp(entries[i]->d_name, prefix, strlen(prefix)) &&
		    strcmp(sibling, path) != 0)
			try_remove_directory(sibling, 1);
	}
	free_entries(entries, entry_count);
}
