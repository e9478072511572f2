#include "soft/base/spinlock.h"

#include "soft/base/thread.h"

#include <sched.h>
#include <unistd.h>

enum { SPIN_ATTEMPTS = 2000, YIELD_ATTEMPTS = SPIN_ATTEMPTS + 4, SLEEP_US = 20 };

void back_off(unsigned int *attempt_count)
{
	if (*attempt_count >= YIELD_ATTEMPTS) {
		int cancel_state = thread_disable_cancellation();

		usleep(SLEEP_US);
		thread_restore_cancellation(cancel_state);
	} else if (++*attempt_count > SPIN_ATTEMPTS) {
		sched_yield();
	}
}

void spinlock_acquire_contended(struct spinlock *lock)
{
	unsigned int attempt_count = 0;

	do
		back_off(&attempt_count);
	while (LOAD(lock->is_locked) || !spinlock_try_acquire(lock));
}
