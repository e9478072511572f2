/* The progress thread's rare duties. It calls these outside a section. */
#ifndef SOFT_PROTOCOL_CONTROL_EVENTS_H
#define SOFT_PROTOCOL_CONTROL_EVENTS_H

#include "soft/core/node.h"

/* Attaches new rings, detaches those of dead peers, and reports failed QPs and port changes. */
void control_process_events(struct soft_node *node);

/*
 * Detects the death of the peers that this node waits for, and clears is_checking_liveness if
 * nothing has been sent since the last call, which stored `*sent_count`.
 */
void control_check_liveness(struct soft_node *node, uint32_t *sent_count);

#endif
