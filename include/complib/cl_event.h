/* Manual-reset and auto-reset events. */
#ifndef _CL_EVENT_H_
#define _CL_EVENT_H_

#include <pthread.h>

#include <complib/cl_types.h>

BEGIN_C_DECLS

#define EVENT_NO_TIMEOUT 0xFFFFFFFF

/* Opaque: the members only define the size and alignment. */
typedef struct _cl_event_t {
	pthread_cond_t condvar;
	pthread_mutex_t mutex;
	boolean_t signaled;
	boolean_t manual_reset;
	cl_state_t state;
} cl_event_t;

void cl_event_construct(cl_event_t *event);

/*
 * If `manual` is TRUE, a signal wakes all waiters, and the event stays set until cl_event_reset.
 * Otherwise a signal wakes one waiter or, if there is none, satisfies the next wait.
 */
cl_status_t cl_event_init(cl_event_t *event, boolean_t manual);

/* Makes waits in progress return CL_NOT_DONE, and blocks until they no longer access `event`. */
void cl_event_destroy(cl_event_t *event);

cl_status_t cl_event_signal(cl_event_t *event);
cl_status_t cl_event_reset(cl_event_t *event);

/*
 * Returns CL_SUCCESS or CL_TIMEOUT. A `timeout_us` of 0 polls. `interruptible` has no effect. The
 * wait is a cancellation point.
 */
cl_status_t cl_event_wait_on(cl_event_t *event, uint32_t timeout_us, boolean_t interruptible);

END_C_DECLS

#endif
