/* Descriptors that the device keeps open. */
#ifndef SOFT_BASE_DESCRIPTOR_H
#define SOFT_BASE_DESCRIPTOR_H

#include <internal/descriptor.h>

#include <fcntl.h>

/*
 * Renumbers `fd` if it is 0, 1 or 2: a program that has closed those may still print to them.
 * Returns the descriptor, or -1 with errno set. `fd` may be the -1 of a failed call.
 */
static inline int fd_move_above_stderr(int fd)
{
	int moved_fd, saved_errno;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved_fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	saved_errno = errno;
	close(fd);
	errno = saved_errno;
	return moved_fd;
}

#endif
