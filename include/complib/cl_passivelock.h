/* A reader-writer lock. */
#ifndef _CL_PASSIVE_LOCK_H_
#define _CL_PASSIVE_LOCK_H_

#include <pthread.h>

#include <complib/cl_types.h>

BEGIN_C_DECLS

typedef struct _cl_plock {
	pthread_rwlock_t lock;
	cl_state_t state;
} cl_plock_t;

static inline void cl_plock_construct(cl_plock_t *plock)
{
	plock->state = CL_UNINITIALIZED;
}

static inline cl_status_t cl_plock_init(cl_plock_t *plock)
{
	plock->state = pthread_rwlock_init(&plock->lock, NULL) ? CL_UNINITIALIZED : CL_INITIALIZED;
	return plock->state == CL_INITIALIZED ? CL_SUCCESS : CL_ERROR;
}

static inline void cl_plock_destroy(cl_plock_t *plock)
{
	if (plock->state == CL_INITIALIZED)
		pthread_rwlock_destroy(&plock->lock);
	plock->state = CL_DESTROYED;
}

static inline void cl_plock_acquire(cl_plock_t *plock)
{
	pthread_rwlock_rdlock(&plock->lock);
}

static inline void cl_plock_excl_acquire(cl_plock_t *plock)
{
	pthread_rwlock_wrlock(&plock->lock);
}

static inline void cl_plock_release(cl_plock_t *plock)
{
	pthread_rwlock_unlock(&plock->lock);
}

END_C_DECLS

#endif
