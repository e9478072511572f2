/*
 * Orders the device's accesses to registered memory with the unmapping of that memory. An access
 * checks that its range is not revoked and then copies; the unmapping thread revokes the range and
 * then waits for the accesses in progress. Unlike an RCU section, an access takes no lock and does
 * not allocate, so an allocator may wait for it with its own locks held.
 */
#ifndef SOFT_BASE_ACCESS_BARRIER_H
#define SOFT_BASE_ACCESS_BARRIER_H

#include "soft/base/rcu.h"

struct accessor {
	alignas(2 * CACHE_LINE_SIZE) atomic_uint sequence; /* odd during an access */
	_Atomic pid_t tid;
};

extern struct accessor accessors[RCU_MAX_READERS];
extern atomic_bool access_barrier_is_closed;

SLOW_PATH void access_barrier_wait_until_open(void);

/* Both need an RCU section. Accesses do not nest. */
static inline void access_barrier_enter(void)
{
	struct accessor *accessor = &accessors[current_thread.reader_index];

	STORE(accessor->tid, thread_get_id());
	accessor->sequence++;
	if (unlikely(access_barrier_is_closed))
		access_barrier_wait_until_open();
}

static inline void access_barrier_leave(void)
{
	atomic_uint *sequence = &accessors[current_thread.reader_index].sequence;

	STORE(*sequence, LOAD(*sequence) + 1);
}

/*
 * Waits until the accesses in progress have ended. It gives up on one that a signal handler has
 * interrupted: that handler may be waiting for the caller.
 */
void access_barrier_drain(void);

/* Blocks new accesses, and drains the current ones. For one thread only. */
void access_barrier_close(void);
void access_barrier_open(void);

/* Ends the accesses of the threads that a forked child does not have. */
void access_barrier_reset_after_fork(void);

#endif
