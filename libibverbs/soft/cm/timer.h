/* The one timer of each id. */
#ifndef SOFT_CM_TIMER_H
#define SOFT_CM_TIMER_H

#include "soft/cm/state.h"

/* Replaces the timer that is running, if any. */
void cm_timer_start(struct cm_id *id, enum cm_timer_type type);
void cm_timer_stop(struct cm_id *id);

/* Stops a timer that had expired at `now_ns` and returns its id, or returns NULL. */
struct cm_id *cm_timer_pop_expired(uint64_t now_ns);

/* Returns the earliest deadline, or CM_NO_DEADLINE. */
uint64_t cm_timer_get_next_deadline(void);

#endif
