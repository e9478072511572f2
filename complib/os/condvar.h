/*
 * A condition variable in one futex word. Unlike pthread_cond_t, it is valid when zeroed, uses
 * CLOCK_MONOTONIC, and may be signalled after the unlock even if the woken thread then frees it.
 * Every function requires the caller to hold the lock that protects the condition.
 */
#ifndef OS_CONDVAR_H
#define OS_CONDVAR_H

#include <limits.h>
#include <pthread.h>
#include <stdint.h>

#define WAKE_ALL INT_MAX

struct condvar {
	uint32_t sequence;
};

/*
 * Releases `lock` while it blocks. May wake spuriously. Returns false once `deadline` has passed.
 */
bool condvar_wait(struct condvar *condvar, pthread_mutex_t *lock, uint64_t deadline);

/* condvar_wait as a cancellation point. A thread that is cancelled in it does not hold `lock`. */
bool condvar_wait_cancellable(struct condvar *condvar, pthread_mutex_t *lock, uint64_t deadline);

void condvar_wake(struct condvar *condvar, int thread_count);

/* Releases `lock` first, so that woken threads do not block on it. `thread_count` may be 0. */
void condvar_unlock_and_wake(struct condvar *condvar, pthread_mutex_t *lock, int thread_count);

#endif
