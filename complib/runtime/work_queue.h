/*
 * Worker threads that call one function once per job. Thread pools and dispatchers use it.
 *
 * Waking a thread costs more than a typical job. While jobs are short, the running workers process
 * all of them, and one idle worker acts as a watchdog in case those block. While jobs are slow,
 * each job wakes a worker. A continuous stream of short jobs is processed in batches.
 */
#ifndef RUNTIME_WORK_QUEUE_H
#define RUNTIME_WORK_QUEUE_H

#include <stdatomic.h>

#include <complib/cl_thread.h>

#include "os/condvar.h"
#include "os/opaque.h"
#include "runtime/backoff.h"

struct work_queue;

struct work_queue_ops {
	size_t size; /* of the containing struct, whose first member is the work_queue */
	/* Runs one job. `now` is the monotonic time in nanoseconds, which saves a clock read. */
	void (*run)(struct work_queue *queue, uint64_t now);
	/* Called before the containing struct is freed. May be NULL. */
	void (*release)(struct work_queue *queue);
};

struct work_queue {
	/* Producer state. The containing struct may protect its own members with `lock`. */
	pthread_mutex_t lock;
	atomic_size_t added_count; /* jobs not yet moved to `ready_count` */
	bool closed;
	unsigned int idle_count;      /* sleeping workers, minus `pending_wakeups` */
	unsigned int pending_wakeups; /* sent to idle workers, not yet consumed */
	enum { WATCHDOG_OFF, WATCHDOG_REQUESTED, WATCHDOG_RUNNING } watchdog_state;
	struct condvar work_available;

	/* One worker at a time may spin, or wait for a batch, before it becomes idle. */
	enum { WAIT_NONE, WAIT_SPIN, WAIT_BATCH } wait_mode;
	uint64_t last_add_time_ns;
	struct condvar batch_full;
	struct backoff spin_backoff, batch_backoff;

	/* Consumer state. Workers decrement `ready_count` without `lock`. */
	alignas(CACHE_LINE_SIZE) atomic_size_t ready_count;
	atomic_uint job_time_ns;	/* exponential moving average */
	atomic_uint last_completion_ns; /* truncated; a change shows that workers make progress */

	/* Read-mostly state. */
	alignas(CACHE_LINE_SIZE) atomic_bool jobs_are_slow;
	atomic_bool discard_jobs;
	const struct work_queue_ops *ops;
	unsigned int thread_count;
	cl_thread_t *threads;
	pthread_mutex_t join_lock;
};

/*
 * Allocates `ops->size` zeroed bytes, and starts `thread_count` threads, or one per processor if
 * that is 0.
 */
cl_status_t work_queue_create(struct work_queue **result, const struct work_queue_ops *ops,
			      unsigned int thread_count, const char *name);

/* The caller must hold `queue->lock`, and `queue->closed` must be false. */
void work_queue_add_job_and_unlock(struct work_queue *queue, uint64_t now);

/* Sets `closed`. Waits until all jobs have completed, unless the caller is a worker. */
void work_queue_drain(struct work_queue *queue);

/*
 * Discards pending jobs, joins the other workers and frees `queue`. If the caller is a worker, the
 * free is deferred until its thread exits.
 */
void work_queue_destroy(struct work_queue *queue);

bool work_queue_is_current_worker(const struct work_queue *queue);

#endif
