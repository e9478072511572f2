/* Renames the header's inline cl_atomic_dec, so that the exported function can be defined. */
#define cl_atomic_dec inline_atomic_dec
#include <complib/cl_atomic.h>
#undef cl_atomic_dec

cl_spinlock_t cl_atomic_spinlock = { PTHREAD_MUTEX_INITIALIZER, CL_INITIALIZED };

int32_t cl_atomic_dec(atomic32_t *counter);

int32_t cl_atomic_dec(atomic32_t *counter)
{
	return inline_atomic_dec(counter);
}
