/* The mock kernel's representation of a command, common to the write and ioctl transports. */
#ifndef PARITY_KERNEL_REQUEST_H
#define PARITY_KERNEL_REQUEST_H

#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

#include "kernel.h"

#define EXTENDED(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)
#define CLASSIC(name) IB_USER_VERBS_CMD_##name

struct span {
	void *data;
	size_t size;
};

struct request {
	const struct command *command;
	void *in, *out; /* the write command and response structs, in the mock's buffers */
	size_t in_size, out_size;
	struct span driver_in, driver_out;
	int event_fd; /* 0 selects the device file's first async event descriptor */
	bool is_ioctl;
};

struct command {
	const char *name; /* commands with equal names are logged identically */
	uint32_t id;
	size_t in_size, out_size;
	enum { DRIVER_DATA = 1, VARIABLE_SIZE = 2, RAISES_EVENTS = 4 } flags;
	void (*normalize)(struct request *);	 /* zeroes fields that the handler ignores */
	void (*fill_response)(struct request *); /* sets fields that need valid values */
};

/* These responses are larger for the ioctl method than for the write command. */
struct context_response {
	uint32_t async_fd, num_comp_vectors;
	uint64_t core_support;
};

struct port_response {
	struct ib_uverbs_query_port_resp classic;
	uint16_t port_cap_flags2, reserved;
	uint32_t active_speed_ex;
};

const struct command *command_find(uint32_t id);

/* Returns a request whose input is `in_size` zero bytes. */
struct request request_create(const struct command *command, size_t in_size);
void request_log(struct request *request);

/* Fills in the response. Returns the injected error, or 0. */
int request_respond(struct request *request);

/* Logs the reason that a request is invalid, and returns `error`. */
__attribute__((format(printf, 2, 3))) int reject_request(int error, const char *format, ...);

/* The transports. Each returns 0 or an errno value. */
int kernel_write(const void *buffer, size_t size);
int kernel_ioctl(struct ib_uverbs_ioctl_hdr *header);
int kernel_invoke(uint64_t id, struct span in, struct span out, struct span driver_in,
		  struct span driver_out);

/*
 * These return descriptors from a fixed base number, independent of the library's other open
 * descriptors.
 */
int move_fd(int min_fd, int fd);
int open_async_fd(void);
int open_event_fd(int min_fd, int *write_fd);

/* Resets the default async event descriptor, as for a newly opened device file. */
void kernel_reset_async_fd(void);

#endif
