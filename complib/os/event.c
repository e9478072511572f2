#include <complib/cl_event.h>

#include "os/clock.h"
#include "os/condvar.h"
#include "os/opaque.h"

struct event {
	pthread_mutex_t lock;
	struct condvar changed;
	unsigned int waiter_count;
	/*
	 * Auto-reset: signals reserved for current waiters. A later wait or reset cannot consume
	 * them.
	 */
	unsigned int reserved_signals;
	/*
	 * Manual-reset: counts signals, so that a waiter detects a signal followed at once by a
	 * reset.
	 */
	unsigned int signal_count;
	bool manual;
	bool signaled;
	bool destroyed;
};
ASSERT_FITS_IN(struct event, cl_event_t);

static struct event *lock_event(cl_event_t *storage)
{
	struct event *event = (struct event *)storage;

	pthread_mutex_lock(&event->lock);
	return event;
}

void cl_event_construct(cl_event_t *event)
{
	cl_event_init(event, FALSE);
}

cl_status_t cl_event_init(cl_event_t *event, boolean_t manual)
{
	*(struct event *)event =
		(struct event){ .lock = PTHREAD_MUTEX_INITIALIZER, .manual = manual };
	return CL_SUCCESS;
}

void cl_event_destroy(cl_event_t *storage)
{
	struct event *event = lock_event(storage);

	event->destroyed = true;
	if (event->waiter_count)
		condvar_wake(&event->changed, WAKE_ALL);
	while (event->waiter_count)
		condvar_wait(&event->changed, &event->lock, NO_DEADLINE);
	pthread_mutex_unlock(&event->lock);
}

cl_status_t cl_event_signal(cl_event_t *storage)
{
	struct event *event = lock_event(storage);
	int wake_count = 0;

	if (event->manual) {
		event->signaled = true;
		event->signal_count++;
		wake_count = event->waiter_count;
	} else if (event->reserved_signals < event->waiter_count) {
		event->reserved_signals++;
		wake_count = 1;
	} else {
		event->signaled = true;
	}
	condvar_unlock_and_wake(&event->changed, &event->lock, wake_count);
	return CL_SUCCESS;
}

cl_status_t cl_event_reset(cl_event_t *storage)
{
	struct event *event = lock_event(storage);

	event->signaled = false;
	pthread_mutex_unlock(&event->lock);
	return CL_SUCCESS;
}

static cl_status_t wait_for_signal(struct event *event, uint64_t deadline)
{
	unsigned int signal_count = event->signal_count;

	while (!event->destroyed) {
		bool before_deadline =
			condvar_wait_cancellable(&event->changed, &event->lock, deadline);

		if (event->reserved_signals) {
			event->reserved_signals--;
			return CL_SUCCESS;
		}
		if (event->signal_count != signal_count)
			return CL_SUCCESS;
		if (!before_deadline)
			return CL_TIMEOUT;
	}
	return CL_NOT_DONE;
}

static void remove_waiter(struct event *event)
{
	if (!--event->waiter_count && event->destroyed)
		condvar_wake(&event->changed, WAKE_ALL);
}

/* Cancellation handler. Passes the thread's reserved signal to another current or future waiter. */
static void remove_cancelled_waiter(void *storage)
{
	struct event *event = lock_event(storage);

	remove_waiter(event);
	if (event->reserved_signals > event->waiter_count) {
		event->reserved_signals--;
		event->signaled = true;
	}
	condvar_unlock_and_wake(&event->changed, &event->lock, event->reserved_signals);
}

static cl_status_t wait_with_cancel_handler(struct event *event, uint64_t deadline)
{
	cl_status_t status;

	event->waiter_count++;
	pthread_cleanup_push(remove_cancelled_waiter, event);
	status = wait_for_signal(event, deadline);
	pthread_cleanup_pop(false);
	remove_waiter(event);
	return status;
}

cl_status_t cl_event_wait_on(cl_event_t *storage, uint32_t timeout_us, boolean_t interruptible)
{
	struct event *event = lock_event(storage);
	cl_status_t status = CL_TIMEOUT;

	if (event->signaled) {
		event->signaled = event->manual;
		status = CL_SUCCESS;
	} else if (timeout_us == EVENT_NO_TIMEOUT) {
		status = wait_with_cancel_handler(event, NO_DEADLINE);
	} else if (timeout_us) {
		status = wait_with_cancel_handler(event, clock_get_monotonic_ns() +
								 timeout_us * NS_PER_US);
	}
	pthread_mutex_unlock(&event->lock);
	return status;
}
