/*
 * RDMA writes and reads that the requester executes itself, with cross-memory attach. They need no
 * CPU time of the target. Any failure falls back to the ring, whose responder decides the error.
 */
#ifndef SOFT_PROTOCOL_DIRECT_H
#define SOFT_PROTOCOL_DIRECT_H

#include "soft/protocol/requester.h"

/* The stream_score from which a QP's one-sided requests do not wake a peer that is polling. */
enum { STEADY_STREAM_SCORE = 8 };

/* Both need a section and the QP's lock. */

/* Returns TRANSFER_UNDECIDED if the packets in flight should complete first. */
enum transfer_mode direct_select_mode(struct qp *qp, const struct send_wqe *wqe,
				      struct tx_ring *ring);

/*
 * Copies `size` bytes at the send queue's offset, to or from `buffers`. It unlocks the QP
 * meanwhile, so the caller must check sq.generation afterwards.
 */
bool direct_copy_range(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring,
		       const struct iov_list *buffers, uint32_t size);

#endif
