/* Threads that call one function, once for each signal. */
#ifndef _CL_THREAD_POOL_H_
#define _CL_THREAD_POOL_H_

#include <complib/cl_thread.h>

BEGIN_C_DECLS

/* Opaque: the members only define the size and alignment. */
typedef struct _cl_thread_pool {
	void (*pfn_callback)(void *);
	void *context;
	unsigned running_count;
	unsigned events;
	pthread_cond_t cond;
	pthread_mutex_t mutex;
	pthread_t *tid;
} cl_thread_pool_t;

/* The original no longer exports this function. Zeroing `pool` is equivalent. */
void cl_thread_pool_construct(cl_thread_pool_t *pool);

/* A `count` of 0 starts one thread per processor. */
cl_status_t cl_thread_pool_init(cl_thread_pool_t *pool, unsigned count, void (*run)(void *),
				void *context, const char *name);

/* Discards pending signals, and waits for the callbacks that are running on other threads. */
void cl_thread_pool_destroy(cl_thread_pool_t *pool);

cl_status_t cl_thread_pool_signal(cl_thread_pool_t *pool);

END_C_DECLS

#endif
