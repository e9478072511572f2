#include "os/condvar.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/time_types.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/clock.h"

/* Returns 0 or an errno value, and preserves errno. */
static int call_futex(struct condvar *condvar, int operation, uint32_t value,
		      const struct __kernel_old_timespec *deadline)
{
	int saved_errno = errno, err = 0;

	if (syscall(SYS_futex, &condvar->sequence, operation, value, deadline, nullptr,
		    FUTEX_BITSET_MATCH_ANY) < 0)
		err = errno;
	errno = saved_errno;
	return err;
}

static bool wait_until(struct condvar *condvar, pthread_mutex_t *lock, uint64_t deadline,
		       bool cancellable)
{
	/* SYS_futex takes the old timespec even where libc uses a 64-bit time_t. */
	struct __kernel_old_timespec futex_deadline = { deadline / NS_PER_S, deadline % NS_PER_S };
	uint32_t expected_sequence = condvar->sequence;
	int err, cancel_type;

	pthread_mutex_unlock(lock);
	/*
	 * syscall() is not a cancellation point. Asynchronous cancellation is safe here, since no
	 * lock is held and no update is in progress.
	 */
	if (cancellable)
		pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &cancel_type);
	err = call_futex(condvar, FUTEX_WAIT_BITSET_PRIVATE, expected_sequence,
			 deadline / NS_PER_S > INT32_MAX ? nullptr : &futex_deadline);
	if (cancellable)
		pthread_setcanceltype(cancel_type, nullptr);
	pthread_mutex_lock(lock);
	return err != ETIMEDOUT;
}

bool condvar_wait(struct condvar *condvar, pthread_mutex_t *lock, uint64_t deadline)
{
	return wait_until(condvar, lock, deadline, false);
}

bool condvar_wait_cancellable(struct condvar *condvar, pthread_mutex_t *lock, uint64_t deadline)
{
	return wait_until(condvar, lock, deadline, true);
}

void condvar_wake(struct condvar *condvar, int thread_count)
{
	condvar->sequence++;
	call_futex(condvar, FUTEX_WAKE_PRIVATE, thread_count, nullptr);
}

void condvar_unlock_and_wake(struct condvar *condvar, pthread_mutex_t *lock, int thread_count)
{
	if (thread_count)
		condvar->sequence++;
	pthread_mutex_unlock(lock);
	if (thread_count)
		call_futex(condvar, FUTEX_WAKE_PRIVATE, thread_count, nullptr);
}
