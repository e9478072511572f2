/*
 * Keyed deadlines, which expire in order on the timer thread. Times are cl_get_time_stamp values;
 * setting the system clock does not affect registered deadlines. Callbacks may call every function.
 */
#ifndef _CL_EVENT_WHEEL_H_
#define _CL_EVENT_WHEEL_H_

#include <complib/cl_atomic.h>
#include <complib/cl_qmap.h>
#include <complib/cl_timer.h>

BEGIN_C_DECLS

/* Returns the next expiry time, or 0 or any past time to unregister `key`. */
typedef uint64_t (*cl_pfn_event_aged_cb_t)(uint64_t key, uint32_t registrations, void *context);

/* Opaque: the members only define the size and alignment. */
typedef struct _cl_event_wheel {
	cl_spinlock_t lock;
	cl_spinlock_t *p_external_lock;
	cl_qmap_t events_map;
	boolean_t closing;
	cl_qlist_t events_wheel;
	cl_timer_t timer;
} cl_event_wheel_t;

void cl_event_wheel_construct(cl_event_wheel_t *wheel);
cl_status_t cl_event_wheel_init(cl_event_wheel_t *wheel);

/* The wheel holds `lock` during callbacks. */
cl_status_t cl_event_wheel_init_ex(cl_event_wheel_t *wheel, cl_spinlock_t *lock);

/* Unregisters all keys, and waits for a callback that is running on another thread. */
void cl_event_wheel_destroy(cl_event_wheel_t *wheel);

/*
 * Registers `key`, or reschedules it and increments its registration count. `callback` may be NULL.
 */
cl_status_t cl_event_wheel_reg(cl_event_wheel_t *wheel, uint64_t key, uint64_t time_stamp,
			       cl_pfn_event_aged_cb_t callback, void *context);

/* Unregisters `key`, and waits for its callback if that is running on another thread. */
void cl_event_wheel_unreg(cl_event_wheel_t *wheel, uint64_t key);

/* Returns the registration count of `key`, or 0 if it is not registered. */
uint32_t cl_event_wheel_num_regs(cl_event_wheel_t *wheel, uint64_t key);

/* Does nothing. */
void cl_event_wheel_dump(cl_event_wheel_t *wheel);

END_C_DECLS

#endif
