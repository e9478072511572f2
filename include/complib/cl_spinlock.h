/* A non-recursive mutex. Despite the name, a contending thread sleeps. */
#ifndef _CL_SPINLOCK_H_
#define _CL_SPINLOCK_H_

#include <pthread.h>

#include <complib/cl_types.h>

BEGIN_C_DECLS

typedef struct _cl_spinlock_t {
	pthread_mutex_t mutex;
	cl_state_t state;
} cl_spinlock_t;

void cl_spinlock_construct(cl_spinlock_t *lock);
cl_status_t cl_spinlock_init(cl_spinlock_t *lock);
/* Blocks until `lock` is released, if it is held. */
void cl_spinlock_destroy(cl_spinlock_t *lock);
void cl_spinlock_acquire(cl_spinlock_t *lock);
void cl_spinlock_release(cl_spinlock_t *lock);

END_C_DECLS

#endif
