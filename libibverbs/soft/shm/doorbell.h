/* Futex wake-ups of a node. Ringing a node that is awake costs a fence and no system call. */
#ifndef SOFT_SHM_DOORBELL_H
#define SOFT_SHM_DOORBELL_H

#include "soft/shm/shm_layout.h"

/* The state of a progress thread, and the least state in which a ring wakes it. */
enum wake_mode {
	WAKE_NEVER,	/* it is running */
	WAKE_IF_URGENT, /* the program's threads are polling, and it sleeps only briefly */
	WAKE_ALWAYS,
};

/* Wakes the sleeping pollers if there are any, or else the progress thread. */
void doorbell_ring(struct doorbell *doorbell, enum wake_mode min_mode);

void doorbell_wake_progress_thread(struct doorbell *doorbell, enum wake_mode min_mode);

void doorbell_raise_control_event(struct doorbell *doorbell, enum control_event event);

/* Announces a sleep. The caller then checks for work once more, and calls futex_wait(). */
void futex_prepare_wait(_Atomic uint32_t *futex, uint32_t value);
void futex_wait(_Atomic uint32_t *futex, uint32_t value, uint64_t timeout_ns);

/* Zeroes `futex` and wakes all its waiters. */
void futex_clear_and_wake(_Atomic uint32_t *futex);

#endif
