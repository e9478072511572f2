/*
 * File descriptors that a library keeps open between calls. The host process may close any
 * descriptor and reuse its number, so each is validated against its file's identity before use.
 * Anonymous inodes (eventfd, epoll) share one identity, and cannot be told from each other.
 */
#ifndef INTERNAL_DESCRIPTOR_H
#define INTERNAL_DESCRIPTOR_H

#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct file_identity {
	dev_t device;
	ino_t inode;
};

/* A descriptor and the file that it referred to when the library opened it. */
struct owned_fd {
	int fd; /* negative if there is none */
	struct file_identity identity;
};

#define OWNED_FD_NONE { .fd = -1 }

/*
 * fstat(). glibc 2.33 to 2.38 implement it with newfstatat(), for which the kernel allocates a path
 * buffer. On these architectures the kernel's struct stat is libc's.
 */
static inline int fd_stat(int fd, struct stat *status)
{
#if defined(__x86_64__) || defined(__aarch64__)
	return syscall(SYS_fstat, fd, status);
#else
	return fstat(fd, status);
#endif
}

/* Returns 0 or an errno value, and leaves `identity` unchanged on failure. Preserves errno. */
static inline int fd_read_identity(int fd, struct file_identity *identity)
{
	struct stat status;
	int saved_errno = errno, err = fd_stat(fd, &status) ? errno : 0;

	if (!err)
		*identity = (struct file_identity){ status.st_dev, status.st_ino };
	errno = saved_errno;
	return err;
}

/* Returns zeroes if the kernel does not know `fd`, as with ibsim's descriptors. */
static inline struct file_identity fd_get_identity(int fd)
{
	struct file_identity identity = {};

	if (fd >= 0)
		fd_read_identity(fd, &identity);
	return identity;
}

/* False if `fd` is closed or refers to another file. A zero `expected` matches any descriptor. */
static inline bool fd_has_identity(int fd, const struct file_identity *expected)
{
	struct file_identity actual = *expected;

	if (fd < 0 || !expected->device)
		return fd >= 0;
	return fd_read_identity(fd, &actual) != EBADF && actual.device == expected->device &&
	       actual.inode == expected->inode;
}

/* Closes `fd` unless its number now refers to another file. */
static inline void fd_close_if_owned(int fd, const struct file_identity *identity)
{
	if (fd_has_identity(fd, identity))
		close(fd);
}

/* Records the identity of `fd`, which may be the -1 of a failed open. Preserves errno. */
static inline struct owned_fd owned_fd_adopt(int fd)
{
	return (struct owned_fd){ fd, fd_get_identity(fd) };
}

static inline bool owned_fd_is_valid(const struct owned_fd *owned)
{
	return fd_has_identity(owned->fd, &owned->identity);
}

/* Returns the descriptor, or -1, on which system calls fail with EBADF, if it is no longer ours. */
static inline int owned_fd_get(const struct owned_fd *owned)
{
	return owned_fd_is_valid(owned) ? owned->fd : -1;
}

static inline void owned_fd_close(struct owned_fd *owned)
{
	fd_close_if_owned(owned->fd, &owned->identity);
	*owned = (struct owned_fd)OWNED_FD_NONE;
}

#endif
