#include "soft/shm/doorbell.h"

#include "soft/base/clock.h"

#include <limits.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One system call does both, or a process killed in between would leave the waiter asleep. */
SLOW_PATH void futex_clear_and_wake(_Atomic uint32_t *futex)
{
	syscall(SYS_futex, futex, FUTEX_WAKE_OP, INT_MAX, nullptr, futex,
		FUTEX_OP(FUTEX_OP_SET, 0, FUTEX_OP_CMP_EQ, 0));
}

void futex_prepare_wait(_Atomic uint32_t *futex, uint32_t value)
{
	STORE(*futex, value);
	atomic_thread_fence(memory_order_seq_cst);
}

void futex_wait(_Atomic uint32_t *futex, uint32_t value, uint64_t timeout_ns)
{
	/* The timespec of SYS_futex is two longs, whatever the size of time_t. */
	long timeout[] = { timeout_ns / NS_PER_S, timeout_ns % NS_PER_S };

	syscall(SYS_futex, futex, FUTEX_WAIT, value, timeout_ns == NO_TIMEOUT ? nullptr : timeout);
}

void doorbell_ring(struct doorbell *doorbell, enum wake_mode min_mode)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (unlikely(LOAD(doorbell->has_sleeping_pollers))) {
		STORE(doorbell->waker_cpu, sched_getcpu());
		futex_clear_and_wake(&doorbell->has_sleeping_pollers);
	} else if (LOAD(doorbell->wake_mode) >= min_mode) {
		futex_clear_and_wake(&doorbell->wake_mode);
	}
}

void doorbell_wake_progress_thread(struct doorbell *doorbell, enum wake_mode min_mode)
{
	atomic_thread_fence(memory_order_seq_cst);
	if (LOAD(doorbell->wake_mode) >= min_mode)
		futex_clear_and_wake(&doorbell->wake_mode);
}

void doorbell_raise_control_event(struct doorbell *doorbell, enum control_event event)
{
	doorbell->control_events |= event;
	doorbell_wake_progress_thread(doorbell, WAKE_IF_URGENT);
}
