/* Connection records in the shared file, and the notifications of their changes. */
#ifndef SOFT_CM_CONNECTION_H
#define SOFT_CM_CONNECTION_H

#include "soft/cm/state.h"

/* Claims the active side of a zeroed record. Returns 0 or ENOMEM. */
int cm_connection_allocate(uint32_t *index);

/* Returns NULL if no record has `index`. */
struct cm_connection *cm_connection_get(uint32_t index);

/* Returns the process that owns a side of the record `index`, or 0. */
cm_token cm_connection_get_owner(uint32_t index, enum cm_side side);

/* Makes `owner` the passive side of a filled record. */
void cm_connection_set_passive_owner(uint32_t index, cm_token owner);

/* Marks `message` as sent by `side`, and notifies the other side. */
void cm_connection_send(uint32_t index, enum cm_side side, enum cm_message message);

/* Releases `side`, and notifies the other side. */
void cm_connection_release(uint32_t index, enum cm_side side);

/* Calls `process_connection` for each record with a notification, oldest request first. */
void cm_connection_process_pending(void (*process_connection)(uint32_t index));

/* Wakes the worker thread of `process`. It is async-signal-safe. */
void cm_ring_doorbell(struct cm_process *process);

#endif
