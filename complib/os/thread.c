#include <complib/cl_thread.h>

#include <errno.h>
#include <sys/sysinfo.h>

#include "internal/text.h"
#include "internal/util.h"
#include "os/clock.h"

/* The calling thread's cl_thread_t. Unlike `osd.id`, it is valid before pthread_create returns. */
static thread_local const cl_thread_t *current_thread;

static void *run_thread(void *argument)
{
	current_thread = argument;
	if (*current_thread->name)
		pthread_setname_np(pthread_self(), current_thread->name);
	current_thread->pfn_callback((void *)current_thread->context);
	return nullptr;
}

void cl_thread_construct(cl_thread_t *thread)
{
	thread->osd.state = CL_UNINITIALIZED;
}

cl_status_t cl_thread_init(cl_thread_t *thread, cl_pfn_thread_callback_t run, const void *context,
			   const char *name)
{
	struct text label = text_wrap_buffer(thread->name, sizeof(thread->name));

	text_append(&label, name ?: "");
	thread->pfn_callback = run;
	thread->context = context;
	thread->osd.state = CL_INITIALIZED;
	if (!pthread_create(&thread->osd.id, nullptr, run_thread, thread))
		return CL_SUCCESS;
	cl_thread_construct(thread);
	return CL_ERROR;
}

void cl_thread_destroy(cl_thread_t *thread)
{
	if (cl_is_current_thread(thread)) {
		pthread_detach(pthread_self());
		current_thread = nullptr;
	} else if (thread->osd.state == CL_INITIALIZED) {
		pthread_join(thread->osd.id, nullptr);
	}
	cl_thread_construct(thread);
}

boolean_t cl_is_current_thread(const cl_thread_t *thread)
{
	return thread == current_thread;
}

/* Returns early on a signal: OpenSM's main loop sleeps here for 10 s, and must exit on SIGTERM. */
void cl_thread_suspend(uint32_t ms)
{
	struct timespec duration = ns_to_timespec(ms * NS_PER_MS);

	clock_nanosleep(CLOCK_MONOTONIC, 0, &duration, nullptr);
}

void cl_thread_stall(uint32_t us)
{
	struct timespec deadline = ns_to_timespec(clock_get_monotonic_ns() + us * NS_PER_US);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == EINTR)
		;
}

int cl_proc_count(void)
{
	int count = get_nprocs();

	return MAX(count, 1);
}
