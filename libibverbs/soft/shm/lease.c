#include "soft/shm/lease.h"

#include "soft/base/descriptor.h"
#include "soft/shm/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { MAPPING_SIZE = 1 };

struct soft_lease {
	void *mapping;
	/* On overlayfs, a mapping retains only the underlying file, so the descriptor stays open.
	 */
	struct owned_fd file;
};

static int map_locked_file(int directory_fd, struct soft_lease *lease)
{
	int fd = fd_move_above_stderr(
		openat(directory_fd, "lease", O_RDONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
	struct statfs file_system;
	int err;

	if (fd < 0)
		return errno;
	*lease = (struct soft_lease){ MAP_FAILED, OWNED_FD_NONE };
	if (!fstatfs(fd, &file_system) && !TEMP_FAILURE_RETRY(flock(fd, LOCK_SH)))
		lease->mapping = mmap(nullptr, MAPPING_SIZE, PROT_NONE, MAP_SHARED, fd, 0);
	err = lease->mapping == MAP_FAILED ? errno : 0;
	if (!err && file_system.f_type == OVERLAYFS_SUPER_MAGIC)
		lease->file = owned_fd_adopt(fd);
	else
		close(fd);
	return err;
}

int soft_lease_acquire(const char *directory, struct soft_lease **result)
{
	struct soft_lease *lease = mmap(nullptr, sizeof(*lease), PROT_READ | PROT_WRITE,
					MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int directory_fd, err;

	if (lease == MAP_FAILED)
		return errno;
	err = soft_directory_lock_shared(directory, &directory_fd);
	if (!err) {
		err = map_locked_file(directory_fd, lease);
		/* A child that another thread has forked meanwhile shares the lock. */
		flock(directory_fd, LOCK_UN);
		close(directory_fd);
	}
	if (err)
		munmap(lease, sizeof(*lease));
	else
		*result = lease;
	return err;
}

void soft_lease_disinherit(struct soft_lease *lease)
{
	madvise(lease->mapping, MAPPING_SIZE, MADV_DONTFORK);
}

void soft_lease_release(const char *directory, struct soft_lease *lease)
{
	if (!lease)
		return;
	owned_fd_close(&lease->file);
	munmap(lease->mapping, MAPPING_SIZE);
	munmap(lease, sizeof(*lease));
	if (directory)
		soft_directory_try_remove(directory);
}
