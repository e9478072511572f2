/* Serves the node's rings, in a thread of the program or in the progress thread. */
#ifndef SOFT_PROTOCOL_POLL_H
#define SOFT_PROTOCOL_POLL_H

#include "soft/core/qp.h"

/* Serves what is in every ring now. Needs a section. Returns whether there was anything. */
bool poll_all_rings(struct soft_node *node);

/*
 * Makes progress for a program that has found `cq` empty. After many calls in vain, it sleeps
 * briefly. The caller is in a verb, and not in a section.
 */
void poll_for_cq(struct cq *cq);

/*
 * Waits until the posted WQEs of `qp` are transmitted, as an adapter would have done by now, unless
 * the peer does not accept them. The caller is in a verb, and not in a section.
 */
void poll_until_transmitted(struct soft_node *node, uint32_t qp_num);

#endif
