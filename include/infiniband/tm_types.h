/* Headers that a sender prepends to a message for a tag-matching SRQ. */
#ifndef _TM_TYPES_H
#define _TM_TYPES_H

#include <linux/types.h>
#include <stdint.h>

enum ibv_tmh_op { IBV_TMH_NO_TAG, IBV_TMH_RNDV, IBV_TMH_FIN, IBV_TMH_EAGER };

struct ibv_tmh {
	uint8_t opcode;
	uint8_t reserved[3]; /* zeros */
	__be32 app_ctx;
	__be64 tag;
};

/* Rendezvous header: follows ibv_tmh, and specifies the buffer for the receiver's RDMA read. */
struct ibv_rvh {
	__be64 va;
	__be32 rkey;
	__be32 len;
};

#endif
