/*
 * A mock of Linux's uverbs interface. It interposes libc's system call wrappers, logs the fields of
 * each command that the kernel's handler reads, and responds with a byte pattern.
 */
#ifndef PARITY_KERNEL_H
#define PARITY_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include <infiniband/verbs_api.h>

/* A kernel version is encoded as 100 * major + minor. */
enum { EXTENDED_COMMANDS_SINCE = 313, IOCTL_SINCE = 414, NEWEST_KERNEL = 9999 };

enum {
	DRIVER_ID = RDMA_DRIVER_MLX5,
	PORT_COUNT = 2,
	GIDS_PER_PORT = 6,
	UD_QP_HANDLE = 0x7d, /* any other handle is a connected QP */
};

/* The mock driver defines one method, and accepts these attributes on every method. */
enum {
	DRIVER_OBJECT = 0x1000,
	DRIVER_METHOD = 0x1000,
	DRIVER_SMALL_IN = 0x1002,
	DRIVER_LARGE_IN,
	DRIVER_OUT,
	DRIVER_NEW_HANDLE,
	DRIVER_UNKNOWN, /* the first unsupported attribute ID */
};

/* Objects and methods that are newer than the headers of Linux 6.1. */
enum { OBJECT_DMAH = 17, OBJECT_DMABUF, OBJECT_COMP_CNTR };
enum { METHOD_QUERY_PORT_SPEED = 7, METHOD_QUERY_COMP_CNTR_CAPS };
enum { METHOD_REG_MR = 5, METHOD_QP_ATTACH_COMP_CNTR = 2 };

extern struct kernel {
	int version;

	/* Values for subsequent responses. */
	uint32_t events_reported, completion_count, bad_wr;

	/* Optional. Replaces the byte pattern in the driver-specific part of a response. */
	void (*fill_driver_response)(const char *command, void *response, size_t size);

	/*
	 * Decremented by each system call; the call that decrements it to 0 fails. 0 disables this.
	 */
	long failure_countdown;
	int injected_errno;

	_Atomic long command_count;	      /* commands dispatched to a handler */
	int async_write_fd, channel_write_fd; /* write ends of the latest event pipes */
} kernel;

/* Creates the device's sysfs files under $SYSFS_PATH. */
void kernel_create_sysfs(void);

/* Reads entry `index` of the GID table of `port`. Returns 0, ENODATA if it is unused, or EINVAL. */
int kernel_query_gid(uint64_t port, uint64_t index, struct ib_uverbs_gid_entry *entry);

#endif
