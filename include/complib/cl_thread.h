/* Thread creation, joining and sleeping. */
#ifndef _CL_THREAD_H_
#define _CL_THREAD_H_

#include <complib/cl_event.h>

BEGIN_C_DECLS

typedef void (*cl_pfn_thread_callback_t)(void *context);

typedef struct _cl_thread_osd_t {
	pthread_t id;
	cl_state_t state;
} cl_thread_osd_t;

typedef struct _cl_thread {
	cl_thread_osd_t osd;
	cl_pfn_thread_callback_t pfn_callback;
	const void *context;
	char name[16];
} cl_thread_t;

void cl_thread_construct(cl_thread_t *thread);

/* Runs `run` in a new thread, or returns CL_ERROR. Debuggers show `name`, which may be NULL. */
cl_status_t cl_thread_init(cl_thread_t *thread, cl_pfn_thread_callback_t run, const void *context,
			   const char *name);

/* Joins `thread`, or detaches it if it is the calling thread. */
void cl_thread_destroy(cl_thread_t *thread);

boolean_t cl_is_current_thread(const cl_thread_t *thread);

/* Sleeps for `ms` milliseconds, or until a signal handler has run. */
void cl_thread_suspend(uint32_t ms);

/* Sleeps for `us` microseconds, even if a signal handler runs. */
void cl_thread_stall(uint32_t us);

/* Returns the number of online processors. */
int cl_proc_count(void);

static inline boolean_t cl_is_blockable(void)
{
	return TRUE;
}

END_C_DECLS

#endif
