#include <complib/cl_spinlock.h>

void cl_spinlock_construct(cl_spinlock_t *lock)
{
	lock->state = CL_UNINITIALIZED;
}

cl_status_t cl_spinlock_init(cl_spinlock_t *lock)
{
	*lock = (cl_spinlock_t){ PTHREAD_MUTEX_INITIALIZER, CL_INITIALIZED };
	return CL_SUCCESS;
}

void cl_spinlock_destroy(cl_spinlock_t *lock)
{
	if (lock->state == CL_INITIALIZED) {
		cl_spinlock_acquire(lock);
		cl_spinlock_release(lock);
		pthread_mutex_destroy(&lock->mutex);
	}
	cl_spinlock_construct(lock);
}

void cl_spinlock_acquire(cl_spinlock_t *lock)
{
	pthread_mutex_lock(&lock->mutex);
}

void cl_spinlock_release(cl_spinlock_t *lock)
{
	pthread_mutex_unlock(&lock->mutex);
}
