/* Atomic counters. Each function returns the new value, and wraps on overflow. */
#ifndef _CL_ATOMIC_H_
#define _CL_ATOMIC_H_

#include <complib/cl_spinlock.h>

BEGIN_C_DECLS

/* Existing binaries update counters under this lock, so a lock-free update would race with them. */
extern cl_spinlock_t cl_atomic_spinlock;

static inline int32_t cl_atomic_add(atomic32_t *counter, int32_t amount)
{
	int32_t sum;

	cl_spinlock_acquire(&cl_atomic_spinlock);
	*counter = sum = (int32_t)((uint32_t)*counter + (uint32_t)amount);
	cl_spinlock_release(&cl_atomic_spinlock);
	return sum;
}

static inline int32_t cl_atomic_sub(atomic32_t *counter, int32_t amount)
{
	return cl_atomic_add(counter, (int32_t)(0 - (uint32_t)amount));
}

static inline int32_t cl_atomic_inc(atomic32_t *counter)
{
	return cl_atomic_add(counter, 1);
}

static inline int32_t cl_atomic_dec(atomic32_t *counter)
{
	return cl_atomic_add(counter, -1);
}

END_C_DECLS

#endif
