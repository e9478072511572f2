/* The thread that works for a node while the program does not poll. It sleeps when idle. */
#ifndef SOFT_PROTOCOL_PROGRESS_H
#define SOFT_PROTOCOL_PROGRESS_H

#include "soft/core/node.h"

int progress_start_thread(struct soft_node *node);
void progress_stop_thread(struct soft_node *node);

/* The program has armed a CQ, so it may stop polling. Needs a section. */
void progress_prepare_for_wait(struct soft_node *node);

#endif
