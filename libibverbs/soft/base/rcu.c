#include "soft/base/rcu.h"

#include "soft/base/spinlock.h"

struct rcu_reader rcu_readers[RCU_MAX_READERS] = { { 1 } };

/* Counts the selections of a reader. Those above it have never been used. */
static _Atomic uint64_t selection_count;

void rcu_read_lock_contended(void)
{
	unsigned int attempt_count = 0;

	do {
		if (LOAD(rcu_readers[current_thread.reader_index].sequence) & 1)
			current_thread.reader_index = 1 + selection_count++ % (RCU_MAX_READERS - 1);
		back_off(&attempt_count);
	} while (!rcu_try_read_lock());
}

void rcu_synchronize(void)
{
	uint64_t reader_count;

	atomic_thread_fence(memory_order_seq_cst);
	reader_count = LOAD(selection_count);
	for (unsigned int index = 1; index <= MIN(reader_count, RCU_MAX_READERS - 1); index++) {
		unsigned int sequence = LOAD(rcu_readers[index].sequence), attempt_count = 0;

		while (sequence & 1 && LOAD(rcu_readers[index].sequence) == sequence)
			back_off(&attempt_count);
	}
}

void rcu_reset_after_fork(void)
{
	for (unsigned int index = 1; index < RCU_MAX_READERS; index++)
		if (!rcu_is_own_reader(index))
			STORE_IF_CHANGED(rcu_readers[index].sequence, 0);
}
