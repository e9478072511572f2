/* The process's node: created with the first context, and handled across fork() and exit(). */
#ifndef SOFT_VERBS_PROCESS_H
#define SOFT_VERBS_PROCESS_H

#include "soft/core/context.h"

/* Sets `context->node`. Returns 0 or an errno value. */
int process_add_context(struct soft_context *context);
void process_remove_context(struct soft_context *context);

/*
 * Moves a context that a forked child has inherited to the child's own node, and does nothing to
 * any other. Its objects stay with the parent's node. Returns 0 or an errno value.
 */
int process_adopt_context(struct soft_context *context);

#endif
