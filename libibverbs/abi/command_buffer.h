/*
 * The ioctl attributes that a provider adds to a method. This layout is part of the provider ABI.
 */
#ifndef ABI_COMMAND_BUFFER_H
#define ABI_COMMAND_BUFFER_H

#include <rdma/rdma_user_ioctl_cmds.h>
#include <stdint.h>

struct ibv_command_buffer {
	struct ibv_command_buffer *next;
	struct ib_uverbs_attr *attrs_end; /* end of the used attributes, from hdr.attrs */
	struct ib_uverbs_attr *attrs_limit;
	uint8_t unused[4];
	uint8_t too_long : 1; /* an attribute's length did not fit its field */
	uint8_t needs_extended : 1;
	uint8_t needs_ioctl : 1;
	struct ib_uverbs_ioctl_hdr hdr;
};

#endif
