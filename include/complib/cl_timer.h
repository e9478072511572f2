/*
 * One-shot timers on CLOCK_MONOTONIC. They require complib_init_v2. All callbacks run on one
 * thread, and every function may be called from any thread or callback.
 */
#ifndef _CL_TIMER_H_
#define _CL_TIMER_H_

#include <complib/cl_qlist.h>
#include <complib/cl_spinlock.h>

BEGIN_C_DECLS

typedef void (*cl_pfn_timer_callback_t)(void *context);

typedef enum _cl_timer_state { CL_TIMER_IDLE, CL_TIMER_QUEUED, CL_TIMER_RUNNING } cl_timer_state_t;

/* Opaque: the members only define the size and alignment. */
typedef struct _cl_timer_t {
	cl_list_item_t list_item;
	cl_timer_state_t timer_state;
	cl_state_t state;
	cl_pfn_timer_callback_t pfn_callback;
	const void *context;
	pthread_cond_t cond;
	struct timespec timeout;
} cl_timer_t;

void cl_timer_construct(cl_timer_t *timer);
cl_status_t cl_timer_init(cl_timer_t *timer, cl_pfn_timer_callback_t callback, const void *context);

/* Stops the timer. Its memory may then be freed, even by its own callback. */
void cl_timer_destroy(cl_timer_t *timer);

/* Arms `timer` to expire in `ms` milliseconds, replacing any previous deadline. */
cl_status_t cl_timer_start(cl_timer_t *timer, uint32_t ms);

/* Like cl_timer_start, but keeps an existing deadline that is earlier. */
cl_status_t cl_timer_trim(cl_timer_t *timer, uint32_t ms);

/*
 * Waits for the callback if it is running on another thread, so the caller must not hold a lock
 * that the callback acquires.
 */
void cl_timer_stop(cl_timer_t *timer);

/* These return CLOCK_REALTIME since the Unix epoch, in microseconds and in seconds. */
uint64_t cl_get_time_stamp(void);
uint32_t cl_get_time_stamp_sec(void);

/* The implementations of complib_init_v2 and complib_exit. */
cl_status_t __cl_timer_prov_create(void);
void __cl_timer_prov_destroy(void);

END_C_DECLS

#endif
