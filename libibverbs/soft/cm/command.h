/* The decoder of the commands that librdmacm writes to a channel. */
#ifndef SOFT_CM_COMMAND_H
#define SOFT_CM_COMMAND_H

#include "soft/cm/state.h"

/*
 * Executes the `size` bytes at `data`: a struct rdma_ucm_cmd_hdr and its input. Returns 0, EAGAIN
 * if GET_EVENT finds no event, or the kernel's errno value.
 */
int cm_command_execute(struct cm_channel *channel, const void *data, size_t size);

#endif
