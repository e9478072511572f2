/*
 * Read-copy-update. The data path finds QPs, keys and rings without locking their tables, inside a
 * read-side critical section. A destroy verb unpublishes its object and then waits for the current
 * sections to end. Each thread marks its sections in a cache line of its own.
 */
#ifndef SOFT_BASE_RCU_H
#define SOFT_BASE_RCU_H

#include "soft/base/compiler.h"
#include "soft/base/thread.h"

#include <stdint.h>

enum { RCU_MAX_READERS = 128 };

struct rcu_reader {
	alignas(2 * CACHE_LINE_SIZE) atomic_uint sequence; /* odd during a section */
};

/* Index 0 is always busy, so that a new thread selects another. */
extern struct rcu_reader rcu_readers[RCU_MAX_READERS];

SLOW_PATH void rcu_read_lock_contended(void);

static inline void rcu_read_unlock(void)
{
	atomic_uint *sequence = &rcu_readers[current_thread.reader_index].sequence;

	STORE(*sequence, LOAD(*sequence) + 1);
}

static inline bool rcu_try_read_lock(void)
{
	atomic_uint *sequence = &rcu_readers[current_thread.reader_index].sequence;
	unsigned int expected = LOAD(*sequence) & ~1U;

	return atomic_compare_exchange_strong(sequence, &expected, expected + 1);
}

/* Sections do not nest. Until the unlock, current_thread.reader_index is exclusive to the caller.
 */
static inline void rcu_read_lock(void)
{
	if (unlikely(!rcu_try_read_lock()))
		rcu_read_lock_contended();
}

/* Returns whether the calling thread, or the code that it has interrupted, may own `index`. */
static inline bool rcu_is_own_reader(unsigned int index)
{
	return current_thread.is_in_verb && index == current_thread.reader_index;
}

/* Waits until the sections that are in progress have ended. The caller must not be in one. */
void rcu_synchronize(void);

/* Ends the sections of the threads that a forked child does not have. */
void rcu_reset_after_fork(void);

#endif
