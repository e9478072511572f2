/* Takes packets from a ring, finds their QPs, and acknowledges them. */
#ifndef SOFT_PROTOCOL_RESPONDER_H
#define SOFT_PROTOCOL_RESPONDER_H

#include "soft/core/peer.h"

/* Serves up to `max_count` packets. Needs a section and the ring's consumer lock. */
void responder_serve_ring(struct soft_node *node, struct rx_ring *ring, unsigned int max_count);

#endif
