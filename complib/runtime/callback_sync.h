/* Lets threads wait for a callback that runs with its owner's lock released. */
#ifndef RUNTIME_CALLBACK_SYNC_H
#define RUNTIME_CALLBACK_SYNC_H

#include "os/clock.h"
#include "os/condvar.h"

/* Protected by the owner's lock. */
struct callback_state {
	bool running;
	bool has_waiter;
	unsigned int return_count;
	struct condvar returned;
};

static inline void callback_sync_begin(struct callback_state *state, pthread_mutex_t *lock)
{
	state->running = true;
	pthread_mutex_unlock(lock);
}

/* Reacquires `lock`. Returns true if a thread was waiting for the callback. */
static inline bool callback_sync_end(struct callback_state *state, pthread_mutex_t *lock)
{
	bool has_waiter;

	pthread_mutex_lock(lock);
	has_waiter = state->has_waiter;
	state->running = state->has_waiter = false;
	state->return_count++;
	if (has_waiter)
		condvar_wake(&state->returned, WAKE_ALL);
	return has_waiter;
}

/* Waits until the running callback returns. Does not wait for later invocations. */
static inline void callback_sync_wait(struct callback_state *state, pthread_mutex_t *lock)
{
	unsigned int return_count = state->return_count;

	state->has_waiter = true;
	while (state->return_count == return_count)
		condvar_wait(&state->returned, lock, NO_DEADLINE);
}

#endif
