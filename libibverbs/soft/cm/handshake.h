/*
 * The connection state machine: REQ, REP and RTU; REJ; DREQ and DREP. A datagram service uses REQ
 * and REP or REJ as its SIDR messages. The commands return 0 or the kernel's errno value.
 */
#ifndef SOFT_CM_HANDSHAKE_H
#define SOFT_CM_HANDSHAKE_H

#include "soft/cm/state.h"

int cm_connect(struct cm_id *id, const struct rdma_ucm_connect *command);
int cm_accept(struct cm_id *id, const struct rdma_ucm_accept *command);
int cm_reject(struct cm_id *id, const struct rdma_ucm_reject *command);
int cm_disconnect(struct cm_id *id);
int cm_notify(struct cm_id *id, uint32_t async_event_type);

/* Processes the messages, or the death, of the peer in the record `index`. Idempotent. */
void cm_handshake_process_connection(uint32_t index);

/* Continues after the timer of an id that has called cm_connect() or cm_accept() expires. */
void cm_handshake_process_timeout(struct cm_id *id);

#endif
