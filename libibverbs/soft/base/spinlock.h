/* The lock of a queue. Unlocking is a plain store; a contender spins, yields and then sleeps. */
#ifndef SOFT_BASE_SPINLOCK_H
#define SOFT_BASE_SPINLOCK_H

#include "soft/base/compiler.h"

/* Zero-initialized, it is unlocked. */
struct spinlock {
	atomic_bool is_locked;
};

/*
 * Waits briefly, and longer as `*attempt_count` grows from 0. It eventually sleeps, so that a
 * SCHED_FIFO caller cannot starve the thread that it waits for. It is no cancellation point.
 */
SLOW_PATH void back_off(unsigned int *attempt_count);

static inline bool spinlock_try_acquire(struct spinlock *lock)
{
	return !atomic_exchange_explicit(&lock->is_locked, true, memory_order_acquire);
}

SLOW_PATH void spinlock_acquire_contended(struct spinlock *lock);

static inline void spinlock_acquire(struct spinlock *lock)
{
	if (unlikely(!spinlock_try_acquire(lock)))
		spinlock_acquire_contended(lock);
}

static inline void spinlock_release(struct spinlock *lock)
{
	STORE(lock->is_locked, false);
}

#endif
