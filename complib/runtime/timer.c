/* Timers, the thread that runs all their callbacks, and time stamps. */
#include "runtime/timer.h"

#include "container/rbtree.h"
#include "os/clock.h"
#include "os/opaque.h"
#include "runtime/callback_sync.h"

struct timer {
	cl_map_item_t item;		  /* its key is the deadline */
	cl_pfn_timer_callback_t callback; /* NULL unless initialised */
	void *context;
	bool queued;
};
ASSERT_FITS_IN(struct timer, cl_timer_t);

/* `lock` also protects every struct timer. */
static struct {
	pthread_mutex_t lock;
	unsigned int reference_count;
	bool atfork_registered;
	pthread_t thread;
	uintptr_t generation; /* incremented to stop the thread */

	cl_qmap_t queue;
	struct condvar queue_changed;
	uint64_t wakeup_deadline; /* 0 while the thread is awake */

	struct callback_state callback_state;
	const struct timer *running_timer; /* never dereferenced, since its callback may free it */
} service = { .lock = PTHREAD_MUTEX_INITIALIZER };

static thread_local bool is_service_thread;

bool timer_is_in_callback(void)
{
	return is_service_thread;
}

static void lock_service(void)
{
	pthread_mutex_lock(&service.lock);
}

static void unlock_service(void)
{
	pthread_mutex_unlock(&service.lock);
}

static void dequeue_timer(struct timer *timer)
{
	if (timer->queued)
		cl_qmap_remove_item(&service.queue, &timer->item);
	timer->queued = false;
}

static void run_timer_callback(struct timer *timer)
{
	cl_pfn_timer_callback_t callback = timer->callback;
	void *context = timer->context;

	dequeue_timer(timer);
	service.running_timer = timer;
	callback_sync_begin(&service.callback_state, &service.lock);
	callback(context);
	callback_sync_end(&service.callback_state, &service.lock);
	service.running_timer = nullptr;
}

static void *run_timer_thread(void *generation)
{
	is_service_thread = true;
	pthread_setname_np(pthread_self(), "complib timers");
	lock_service();
	/* The previous generation's thread may still be in its last callback. */
	if (service.callback_state.running && service.generation == (uintptr_t)generation)
		callback_sync_wait(&service.callback_state, &service.lock);
	while (service.generation == (uintptr_t)generation) {
		cl_map_item_t *first = cl_qmap_head(&service.queue);
		uint64_t deadline = cl_is_qmap_empty(&service.queue) ? NO_DEADLINE : first->key;

		service.wakeup_deadline = deadline <= clock_get_monotonic_ns() ? 0 : deadline;
		if (service.wakeup_deadline)
			condvar_wait(&service.queue_changed, &service.lock, deadline);
		else
			run_timer_callback((struct timer *)first);
	}
	unlock_service();
	return nullptr;
}

static void stop_timer_thread(void)
{
	while (!cl_is_qmap_empty(&service.queue))
		dequeue_timer((struct timer *)cl_qmap_head(&service.queue));
	service.reference_count = 0;
	service.generation++;
}

/* The child process has no timer thread until it calls complib_init_v2. */
static void reset_service_after_fork(void)
{
	stop_timer_thread();
	service.callback_state = (struct callback_state){};
	service.running_timer = nullptr;
	unlock_service();
}

static cl_status_t start_timer_thread(void)
{
	if (!service.atfork_registered &&
	    pthread_atfork(lock_service, unlock_service, reset_service_after_fork))
		return CL_INSUFFICIENT_MEMORY;
	service.atfork_registered = true;
	cl_qmap_init(&service.queue);
	if (pthread_create(&service.thread, nullptr, run_timer_thread, (void *)service.generation))
		return CL_ERROR;
	return CL_SUCCESS;
}

cl_status_t __cl_timer_prov_create(void)
{
	cl_status_t status;

	lock_service();
	status = service.reference_count ? CL_SUCCESS : start_timer_thread();
	if (!status)
		service.reference_count++;
	unlock_service();
	return status;
}

void __cl_timer_prov_destroy(void)
{
	pthread_t thread;

	lock_service();
	if (!service.reference_count || --service.reference_count) {
		unlock_service();
		return;
	}
	thread = service.thread;
	stop_timer_thread();
	condvar_unlock_and_wake(&service.queue_changed, &service.lock, WAKE_ALL);
	/* Joining from a callback would deadlock: `thread` is the caller, or waits for it. */
	if (timer_is_in_callback())
		pthread_detach(thread);
	else
		pthread_join(thread, nullptr);
}

void cl_timer_construct(cl_timer_t *timer)
{
	memset(timer, 0, sizeof(*timer));
}

cl_status_t cl_timer_init(cl_timer_t *storage, cl_pfn_timer_callback_t callback,
			  const void *context)
{
	struct timer *timer = (struct timer *)storage;
	cl_status_t status;

	lock_service();
	status = !callback ? CL_INVALID_PARAMETER : service.reference_count ? CL_SUCCESS : CL_ERROR;
	*timer = (struct timer){ .callback = status ? nullptr : callback,
				 .context = (void *)context };
	unlock_service();
	return status;
}

static void stop_timer(struct timer *timer, bool destroy)
{
	lock_service();
	dequeue_timer(timer);
	if (destroy)
		timer->callback = nullptr;
	if (service.running_timer == timer && !timer_is_in_callback())
		callback_sync_wait(&service.callback_state, &service.lock);
	unlock_service();
}

void cl_timer_stop(cl_timer_t *timer)
{
	stop_timer((struct timer *)timer, false);
}

void cl_timer_destroy(cl_timer_t *timer)
{
	stop_timer((struct timer *)timer, true);
}

static cl_status_t arm_timer(struct timer *timer, uint64_t deadline, bool only_if_earlier)
{
	cl_status_t status = CL_SUCCESS;
	bool needs_wakeup = false;

	lock_service();
	if (service.running_timer == timer && service.callback_state.has_waiter) {
		/* A concurrent cl_timer_stop or cl_timer_destroy cancels this start. */
	} else if (!service.reference_count || !timer->callback) {
		status = CL_INVALID_STATE;
	} else if (!only_if_earlier || !timer->queued || deadline < timer->item.key) {
		(timer->queued ? rbtree_requeue : rbtree_enqueue)(&service.queue, deadline,
								  &timer->item);
		timer->queued = true;
		needs_wakeup = deadline < service.wakeup_deadline;
		if (needs_wakeup)
			service.wakeup_deadline = 0;
	}
	condvar_unlock_and_wake(&service.queue_changed, &service.lock, needs_wakeup);
	return status;
}

cl_status_t cl_timer_start(cl_timer_t *timer, uint32_t ms)
{
	return arm_timer((struct timer *)timer, clock_get_monotonic_ns() + ms * NS_PER_MS, false);
}

cl_status_t cl_timer_trim(cl_timer_t *timer, uint32_t ms)
{
	return timer_trim_to_deadline(timer, clock_get_monotonic_ns() + ms * NS_PER_MS);
}

cl_status_t timer_trim_to_deadline(cl_timer_t *timer, uint64_t deadline)
{
	return arm_timer((struct timer *)timer, deadline, true);
}

/* OpenSM uses this for its log's time stamps, so it must follow CLOCK_REALTIME. */
uint64_t cl_get_time_stamp(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * (NS_PER_S / NS_PER_US) + (uint32_t)now.tv_nsec / (uint32_t)NS_PER_US;
}

uint32_t cl_get_time_stamp_sec(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec;
}
