/*
 * Definitions that interpose libc's wrappers for the library under test. The character device is
 * backed by /dev/zero, so dup() and fstat() work on it.
 */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-heap.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "../transcript.h"
#include "request.h"

static int fail_with_errno(int error)
{
	errno = error;
	return -1;
}

static bool should_inject_failure(void)
{
	if (!kernel.failure_countdown || --kernel.failure_countdown)
		return false;
	errno = kernel.injected_errno;
	return true;
}

static bool is_mock_device_path(const char *path)
{
	return !strcmp(path, "/dev/infiniband/uverbs0") ||
	       (kernel.version == NEWEST_KERNEL && !strcmp(path, "/dev/dma_heap/system_cc_shared"));
}

/* Maps the mock devices to /dev/zero, and every other path in /dev to a nonexistent path. */
static const char *redirect_path(const char *path)
{
	if (is_mock_device_path(path))
		return "/dev/zero";
	return strncmp(path, "/dev/", strlen("/dev/")) ? path : "/dev/null/absent";
}

static bool is_mock_device_fd(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5);
}

/* In the real sysfs, the attributes of an unused GID exist, but reading them fails with EINVAL. */
static bool is_unused_gid_attribute(const char *path)
{
	const char *name = strrchr(path, '/');

	return strstr(path, "gid_attrs/") && name[1] >= '0' && name[1] < '0' + GIDS_PER_PORT &&
	       !name[2];
}

static int open_file(int dir_fd, const char *path, int flags, mode_t mode)
{
	int fd = should_inject_failure()
			 ? -1
			 : syscall(SYS_openat, dir_fd, redirect_path(path), flags, mode);

	if (fd < 0 && errno == ENOTDIR)
		return fail_with_errno(ENOENT);
	if (fd < 0 && errno == ENOENT && is_unused_gid_attribute(path))
		return fail_with_errno(EINVAL);
	if (fd < 0 || !is_mock_device_path(path))
		return fd;
	log_line("opens %s with flags %#o", path, flags);
	return move_fd(400, fd);
}

#define GET_MODE_ARGUMENT(flags)                                            \
	({                                                                  \
		va_list args;                                               \
		va_start(args, flags);                                      \
		mode_t mode = (flags) & O_CREAT ? va_arg(args, mode_t) : 0; \
		va_end(args);                                               \
		mode;                                                       \
	})

int open(const char *path, int flags, ...)
{
	return open_file(AT_FDCWD, path, flags, GET_MODE_ARGUMENT(flags));
}

int openat(int dir_fd, const char *path, int flags, ...)
{
	return open_file(dir_fd, path, flags, GET_MODE_ARGUMENT(flags));
}

int stat(const char *path, struct stat *status)
{
	return should_inject_failure() ? -1 : fstatat(AT_FDCWD, redirect_path(path), status, 0);
}

/* A library that was built with an old glibc calls this symbol for stat(). */
int __xstat(int version, const char *path, struct stat *status);
int __xstat(int version, const char *path, struct stat *status)
{
	return stat(path, status);
}

int access(const char *path, int mode)
{
	return should_inject_failure() ? -1 : faccessat(AT_FDCWD, redirect_path(path), mode, 0);
}

DIR *opendir(const char *path)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *directory = fd < 0 ? nullptr : fdopendir(fd);

	if (fd >= 0 && !directory)
		close(fd);
	return directory;
}

/* NETLINK_RDMA is unavailable, which forces device discovery through sysfs. */
int socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA)
		return fail_with_errno(EPROTONOSUPPORT);
	return syscall(SYS_socket, domain, type, protocol);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	return should_inject_failure() ? -1 : syscall(SYS_read, fd, buffer, size);
}

ssize_t write(int fd, const void *buffer, size_t size)
{
	int error;

	if (!is_mock_device_fd(fd))
		return syscall(SYS_write, fd, buffer, size);
	error = should_inject_failure() ? errno : kernel_write(buffer, size);
	return error ? fail_with_errno(error) : (ssize_t)size;
}

/* Providers call this to map the device's registers. */
void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	typeof(mmap) *next_mmap =
		dlsym(RTLD_NEXT, sizeof(off_t) > sizeof(long) ? "mmap64" : "mmap");

	if (fd < 0 || !is_mock_device_fd(fd))
		return next_mmap(address, size, protection, flags, fd, offset);
	log_line("maps %zu bytes at %#llx", size, (unsigned long long)offset);
	return next_mmap(address, size, protection, flags, fd, 0);
}

static int handle_dma_heap_alloc(struct dma_heap_allocation_data *request)
{
	int error = consume_injected_error();

	dump_memory("heap request", request, sizeof(*request));
	if (error)
		return error;
	request->fd = move_fd(700, memfd_create("heap", 0));
	return ftruncate(request->fd, request->len) ? errno : 0;
}

int ioctl(int fd, unsigned long request, ...)
{
	void *argument;
	va_list args;
	int error;

	va_start(args, request);
	argument = va_arg(args, void *);
	va_end(args);
	if (!is_mock_device_fd(fd))
		return syscall(SYS_ioctl, fd, request, argument);
	if (kernel.version >= IOCTL_SINCE && should_inject_failure())
		return -1;
	if (request == DMA_HEAP_IOCTL_ALLOC)
		error = handle_dma_heap_alloc(argument);
	else
		error = request == RDMA_VERBS_IOCTL ? kernel_ioctl(argument) : ENOTTY;
	return error ? fail_with_errno(error) : 0;
}
