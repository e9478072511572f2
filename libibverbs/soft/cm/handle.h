/* The handles by which commands refer to ids and multicast groups. */
#ifndef SOFT_CM_HANDLE_H
#define SOFT_CM_HANDLE_H

#include "soft/cm/state.h"

/* Returns 0 or ENOMEM. Handles are used in rotation, so a stale one is seldom valid. */
int cm_handle_allocate(struct cm_handle_table *table, void *object, uint32_t *handle);
void cm_handle_release(struct cm_handle_table *table, uint32_t handle);

/* Returns NULL for any value that is not an allocated handle. */
void *cm_handle_get_object(const struct cm_handle_table *table, uint32_t handle);

#endif
