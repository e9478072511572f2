#include "soft/core/opcode.h"

/* IBTA volume 1, 11.4.1.1 */
const struct opcode_info opcode_table[OPCODE_COUNT] = {
	[IBV_WR_SEND] = { SERVICE_CONNECTED | SERVICE_UD, IBV_WC_SEND, .consumes_recv_wqe = true },
	[IBV_WR_SEND_WITH_IMM] = { SERVICE_CONNECTED | SERVICE_UD, IBV_WC_SEND, 0, IBV_WC_WITH_IMM,
				   .consumes_recv_wqe = true },
	[IBV_WR_SEND_WITH_INV] = { SERVICE_CONNECTED, IBV_WC_SEND, 0, IBV_WC_WITH_INV,
				   .consumes_recv_wqe = true },
	[IBV_WR_RDMA_WRITE] = { SERVICE_CONNECTED, IBV_WC_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE },
	[IBV_WR_RDMA_WRITE_WITH_IMM] = { SERVICE_CONNECTED, IBV_WC_RDMA_WRITE,
					 IBV_ACCESS_REMOTE_WRITE, IBV_WC_WITH_IMM,
					 .consumes_recv_wqe = true },
	[IBV_WR_RDMA_READ] = { SERVICE_RELIABLE, IBV_WC_RDMA_READ, IBV_ACCESS_REMOTE_READ,
			       .is_rd_atomic = true },
	[IBV_WR_ATOMIC_CMP_AND_SWP] = { SERVICE_RELIABLE, IBV_WC_COMP_SWAP,
					IBV_ACCESS_REMOTE_ATOMIC, .is_rd_atomic = true },
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = { SERVICE_RELIABLE, IBV_WC_FETCH_ADD,
					  IBV_ACCESS_REMOTE_ATOMIC, .is_rd_atomic = true },
	[IBV_WR_LOCAL_INV] = { SERVICE_CONNECTED, IBV_WC_LOCAL_INV, .is_local = true },
	[IBV_WR_BIND_MW] = { SERVICE_CONNECTED, IBV_WC_BIND_MW, .is_local = true },
};
