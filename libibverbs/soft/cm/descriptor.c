#include "soft/cm/descriptor.h"

#include <internal/descriptor.h>

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BLOCK_SIZE = 1024, BLOCK_COUNT = 1024 };

struct table_entry {
	struct cm_channel *_Atomic channel;
	_Atomic ino_t inode;
};

/* Indexed by descriptor. Blocks are never freed. */
static struct table_entry *_Atomic blocks[BLOCK_COUNT];
static _Atomic dev_t socket_device;

static struct table_entry *find_entry(int fd)
{
	size_t block_index = (unsigned int)fd / BLOCK_SIZE;
	struct table_entry *block = block_index < BLOCK_COUNT ? blocks[block_index] : nullptr;

	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a block has BLOCK_SIZE entries */
	return block ? &block[fd % BLOCK_SIZE] : nullptr;
}

/* fstat() is interposed, and would call back into this file. */
static int read_status(int fd, struct stat *status)
{
#if defined(__x86_64__) || defined(__aarch64__)
	return fd_stat(fd, status);
#else
	return fstatat(fd, "", status, AT_EMPTY_PATH);
#endif
}

static int register_descriptor(int fd, struct cm_channel *channel)
{
	size_t block_index = (unsigned int)fd / BLOCK_SIZE;
	struct table_entry *entry;
	struct stat status;

	if (read_status(fd, &status))
		return errno;
	if (block_index >= BLOCK_COUNT)
		return EMFILE;
	if (!blocks[block_index])
		blocks[block_index] = calloc(BLOCK_SIZE, sizeof(struct table_entry));
	entry = find_entry(fd);
	if (!entry)
		return ENOMEM;
	socket_device = status.st_dev;
	entry->inode = status.st_ino;
	entry->channel = channel;
	return 0;
}

/* The kernel chooses an abstract name. A connected socket accepts only its peer's datagrams. */
static int connect_to_self(int fd)
{
	struct sockaddr_un name = { AF_UNIX };
	socklen_t name_size = sizeof(name);

	if (bind(fd, (struct sockaddr *)&name, sizeof(name.sun_family)) ||
	    getsockname(fd, (struct sockaddr *)&name, &name_size) ||
	    connect(fd, (struct sockaddr *)&name, name_size))
		return errno;
	return 0;
}

int cm_descriptor_open(struct cm_channel *channel, int flags, int *fd)
{
	int type = SOCK_DGRAM | SOCK_CLOEXEC | (flags & O_NONBLOCK ? SOCK_NONBLOCK : 0), err;

	*fd = socket(AF_UNIX, type, 0);
	if (*fd < 0)
		return errno;
	err = connect_to_self(*fd) ?: register_descriptor(*fd, channel);
	if (err)
		close(*fd);
	return err;
}

struct cm_channel *cm_descriptor_get_channel(int fd)
{
	struct table_entry *entry = find_entry(fd);

	return entry ? entry->channel : nullptr;
}

bool cm_descriptor_is_valid(int fd)
{
	struct table_entry *entry = find_entry(fd);
	int saved_errno = errno;
	struct stat status;
	bool is_valid = entry && entry->channel && !read_status(fd, &status) &&
			status.st_dev == socket_device && status.st_ino == entry->inode;

	errno = saved_errno;
	return is_valid;
}

void cm_descriptor_unregister(int fd, struct cm_channel *channel)
{
	struct table_entry *entry = find_entry(fd);

	if (entry)
		atomic_compare_exchange_strong(&entry->channel, &channel, nullptr);
}

void cm_descriptor_signal(int fd)
{
	send(fd, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void cm_descriptor_consume(int fd)
{
	char byte;

	recv(fd, &byte, 1, MSG_DONTWAIT);
}

int cm_descriptor_wait(int fd)
{
	char byte;

	return recv(fd, &byte, 1, MSG_PEEK) < 0 ? errno : 0;
}
