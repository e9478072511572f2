#include "soft/base/access_barrier.h"

#include "soft/base/spinlock.h"

/* These count calls of back_off(), since a deadline would also expire while the process is stopped.
 */
enum { ATTEMPTS_PER_STATE_CHECK = 4000, MAX_STATE_CHECKS = 32 };

struct accessor accessors[RCU_MAX_READERS];
atomic_bool access_barrier_is_closed;

void access_barrier_wait_until_open(void)
{
	unsigned int attempt_count = 0;

	do {
		access_barrier_leave();
		while (LOAD(access_barrier_is_closed))
			back_off(&attempt_count);
		accessors[current_thread.reader_index].sequence++;
	} while (access_barrier_is_closed);
}

/* A thread that waits for a CPU is in state R. */
static bool is_thread_blocked(pid_t tid)
{
	char state = thread_read_state(tid);

	return state && state != 'R';
}

static void wait_for_accessor(const struct accessor *accessor)
{
	unsigned int sequence = LOAD(accessor->sequence), attempt_count = 0;

	for (int i = 1; sequence & 1 && LOAD(accessor->sequence) == sequence; i++) {
		back_off(&attempt_count);
		if (i % ATTEMPTS_PER_STATE_CHECK == 0 &&
		    (i == ATTEMPTS_PER_STATE_CHECK * MAX_STATE_CHECKS ||
		     is_thread_blocked(LOAD(accessor->tid))))
			return;
	}
}

void access_barrier_drain(void)
{
	atomic_thread_fence(memory_order_seq_cst);
	for (unsigned int index = 1; index < RCU_MAX_READERS; index++)
		if (!rcu_is_own_reader(index))
			wait_for_accessor(&accessors[index]);
}

void access_barrier_close(void)
{
	access_barrier_is_closed = true;
	access_barrier_drain();
}

void access_barrier_open(void)
{
	STORE(access_barrier_is_closed, false);
}

void access_barrier_reset_after_fork(void)
{
	for (unsigned int index = 1; index < RCU_MAX_READERS; index++)
		if (!rcu_is_own_reader(index))
			STORE_IF_CHANGED(accessors[index].sequence, 0);
	access_barrier_open();
}
