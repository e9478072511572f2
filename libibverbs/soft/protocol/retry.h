/*
 * A requester's errors and retries. A responder answers every packet, if only to say that an
 * adapter would not have, so nothing times out because a process is slow: the timers run only after
 * such an answer. These functions need a section and the QP's lock.
 */
#ifndef SOFT_PROTOCOL_RETRY_H
#define SOFT_PROTOCOL_RETRY_H

#include "soft/core/qp.h"

/* Completes the oldest WQE with `status`, and flushes the others. */
SLOW_PATH void retry_fail_request(struct qp *qp, enum ibv_wc_status status);

/* Handles a syndrome other than SYNDROME_ACK for the oldest WQE of a reliable QP. */
SLOW_PATH void retry_handle_nak(struct qp *qp, enum ack_syndrome syndrome);

/* Transmits nothing for `timeout_ns`, which may be NO_TIMEOUT. */
SLOW_PATH void retry_pause_sq(struct qp *qp, uint64_t timeout_ns);

/* Runs the send queue again after `timeout_ns`, even if it is in a qp_queue then. */
SLOW_PATH void retry_start_timer(struct qp *qp, uint64_t timeout_ns);

#endif
