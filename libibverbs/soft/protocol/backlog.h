/*
 * Receives UC and UD packets. One that finds no receive WQE is dropped, unless the program has
 * completions to poll: this device can outrun a program that is descheduled, which a link could
 * not. The QP then keeps its packets for 1 ms per unpolled completion, and its senders pause.
 *
 * Both functions need a section and the QP's lock.
 */
#ifndef SOFT_PROTOCOL_BACKLOG_H
#define SOFT_PROTOCOL_BACKLOG_H

#include "soft/core/qp.h"

void backlog_receive_packet(struct qp *qp, const struct packet_header *header, uint8_t *payload);

/* Delivers the packets for which there are now WQEs. */
SLOW_PATH void backlog_deliver_packets(struct qp *qp);

#endif
