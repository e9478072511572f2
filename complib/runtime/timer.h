/* Internal timer functions for the event wheel. */
#ifndef RUNTIME_TIMER_H
#define RUNTIME_TIMER_H

#include <complib/cl_timer.h>

/* cl_timer_trim with an absolute CLOCK_MONOTONIC `deadline`, in nanoseconds. */
cl_status_t timer_trim_to_deadline(cl_timer_t *timer, uint64_t deadline);

/* Returns true if the calling thread is inside a timer callback. */
bool timer_is_in_callback(void);

#endif
