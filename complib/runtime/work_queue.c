#include "runtime/work_queue.h"

#include <sched.h>
#include <stdlib.h>

#include "internal/util.h"
#include "os/clock.h"

constexpr uint64_t SLOW_JOB_NS = 50 * NS_PER_US;
/* A shorter job costs less than contending for the lock with another processor. */
constexpr uint64_t TINY_JOB_NS = NS_PER_US;
constexpr uint64_t WATCHDOG_PERIOD_NS = NS_PER_MS;
/* Longer than the wake-up latency of a halted virtual processor. */
constexpr uint64_t SPIN_TIMEOUT_NS = 50 * NS_PER_US;
constexpr uint64_t BATCH_TIMEOUT_NS = 400 * NS_PER_US;

enum { MIN_BATCH_SIZE = 4, FULL_BATCH_SIZE = 32 };

/* The queue that this thread is a worker of, and whether the thread must free it on exit. */
static thread_local struct work_queue *current_queue;
static thread_local bool free_queue_on_exit;

bool work_queue_is_current_worker(const struct work_queue *queue)
{
	return queue == current_queue;
}

static size_t count_pending_jobs(const struct work_queue *queue)
{
	return queue->added_count + queue->ready_count;
}

/* reserve_wakeups() and request_watchdog() return the number of threads to wake. */
static int reserve_wakeups(struct work_queue *queue, size_t max_count)
{
	unsigned int count = MIN(max_count, queue->idle_count);

	queue->idle_count -= count;
	queue->pending_wakeups += count;
	return count;
}

static int request_watchdog(struct work_queue *queue)
{
	if (queue->watchdog_state != WATCHDOG_OFF || !queue->idle_count)
		return 0;
	queue->watchdog_state = WATCHDOG_REQUESTED;
	return 1;
}

void work_queue_add_job_and_unlock(struct work_queue *queue, uint64_t now)
{
	size_t added_count = queue->added_count + 1;

	atomic_store_explicit(&queue->added_count, added_count, memory_order_relaxed);
	queue->last_add_time_ns = now;
	if (queue->wait_mode == WAIT_BATCH)
		condvar_unlock_and_wake(&queue->batch_full, &queue->lock,
					added_count == FULL_BATCH_SIZE);
	else if (queue->jobs_are_slow || queue->idle_count == queue->thread_count)
		condvar_unlock_and_wake(&queue->work_available, &queue->lock,
					reserve_wakeups(queue, 1));
	else
		condvar_unlock_and_wake(&queue->work_available, &queue->lock,
					request_watchdog(queue));
}

/* The caller may block in its next job, so any other pending jobs need a watchdog. */
static void wake_watchdog_if_needed(struct work_queue *queue)
{
	if (count_pending_jobs(queue) > 1 + queue->pending_wakeups && request_watchdog(queue))
		condvar_wake(&queue->work_available, 1);
}

static bool dequeue_job(struct work_queue *queue)
{
	size_t ready_count = queue->ready_count;

	while (ready_count &&
	       !atomic_compare_exchange_weak(&queue->ready_count, &ready_count, ready_count - 1))
		;
	return ready_count && !queue->discard_jobs;
}

/* Uses a clamped average, so that one preempted job does not set `jobs_are_slow`. */
static void update_job_time(struct work_queue *queue, uint64_t job_time_ns)
{
	uint64_t average = atomic_load_explicit(&queue->job_time_ns, memory_order_relaxed);
	size_t pending_count;

	average = (7 * average + MIN(job_time_ns, 3 * SLOW_JOB_NS)) / 8;
	atomic_store_explicit(&queue->job_time_ns, average, memory_order_relaxed);
	if ((average > SLOW_JOB_NS) == queue->jobs_are_slow)
		return;
	pthread_mutex_lock(&queue->lock);
	queue->jobs_are_slow = average > SLOW_JOB_NS;
	pending_count = queue->jobs_are_slow ? count_pending_jobs(queue) : 0;
	/* The calling worker runs one of the pending jobs. */
	condvar_unlock_and_wake(&queue->work_available, &queue->lock,
				pending_count ? reserve_wakeups(queue, pending_count - 1) : 0);
}

/* Runs jobs without `lock` until `ready_count` is 0. Returns how many jobs it made ready. */
static size_t run_batch(struct work_queue *queue)
{
	size_t batch_size = queue->added_count;

	queue->ready_count += batch_size;
	atomic_store_explicit(&queue->added_count, 0, memory_order_relaxed);
	pthread_mutex_unlock(&queue->lock);
	for (uint64_t start = clock_get_monotonic_ns(), end; dequeue_job(queue); start = end) {
		queue->ops->run(queue, start);
		end = clock_get_monotonic_ns();
		atomic_store_explicit(&queue->last_completion_ns, end, memory_order_relaxed);
		update_job_time(queue, end - start);
	}
	/* Delay after a small batch, to reduce lock contention with the producers. */
	if (batch_size > 1 && batch_size < FULL_BATCH_SIZE && queue->job_time_ns < TINY_JOB_NS)
		for (uint64_t deadline = clock_get_monotonic_ns() + 2 * TINY_JOB_NS;
		     clock_get_monotonic_ns() < deadline;)
			;
	pthread_mutex_lock(&queue->lock);
	return batch_size;
}

/*
 * Polls until a wake-up is pending, the queue is closed or no job is pending. Requests a wake-up if
 * no job completed in the last period, or if jobs take at least TINY_JOB_NS.
 */
static void run_watchdog(struct work_queue *queue)
{
	queue->watchdog_state = WATCHDOG_RUNNING;
	do {
		uint64_t deadline = clock_get_monotonic_ns() + WATCHDOG_PERIOD_NS;
		unsigned int last_completion_ns = queue->last_completion_ns;

		while (!queue->pending_wakeups && !queue->closed &&
		       condvar_wait(&queue->work_available, &queue->lock, deadline))
			;
		if (!queue->pending_wakeups && (queue->last_completion_ns == last_completion_ns ||
						queue->job_time_ns >= TINY_JOB_NS))
			reserve_wakeups(queue, count_pending_jobs(queue) != 0);
	} while (!queue->pending_wakeups && !queue->closed && count_pending_jobs(queue));
	queue->watchdog_state = WATCHDOG_OFF;
}

/* Blocks until a wake-up or until `closed` is set. `idle_count` must include the caller. */
static void wait_for_wakeup(struct work_queue *queue)
{
	while (!queue->pending_wakeups && !queue->closed) {
		if (queue->watchdog_state == WATCHDOG_REQUESTED)
			run_watchdog(queue);
		else
			condvar_wait(&queue->work_available, &queue->lock, NO_DEADLINE);
	}
	if (queue->pending_wakeups)
		queue->pending_wakeups--;
	wake_watchdog_if_needed(queue);
}

/*
 * Waits for a batch to accumulate. A timeout counts as a success if jobs still arrived in the last
 * third of the wait, which shows that the producers are not blocked on the results.
 */
static void wait_for_batch(struct work_queue *queue)
{
	uint64_t deadline = clock_get_monotonic_ns() + BATCH_TIMEOUT_NS;

	queue->wait_mode = WAIT_BATCH;
	if (!condvar_wait(&queue->batch_full, &queue->lock, deadline))
		backoff_record_result(&queue->batch_backoff,
				      queue->added_count >= MIN_BATCH_SIZE &&
					      queue->last_add_time_ns >
						      deadline - BATCH_TIMEOUT_NS / 3);
	wake_watchdog_if_needed(queue);
}

/*
 * Polls for a producer that posts its next job when the last completes. Yields, since the producer
 * may run on the same processor.
 */
static void spin_for_job(struct work_queue *queue)
{
	uint64_t start = clock_get_monotonic_ns(), elapsed_ns;

	queue->wait_mode = WAIT_SPIN;
	pthread_mutex_unlock(&queue->lock);
	do {
		sched_yield();
		elapsed_ns = clock_get_monotonic_ns() - start;
	} while (!queue->added_count && elapsed_ns < SPIN_TIMEOUT_NS);
	pthread_mutex_lock(&queue->lock);
	/* On a loaded system, each sched_yield can cost a full time slice. */
	if (elapsed_ns > WATCHDOG_PERIOD_NS)
		backoff_set_max(&queue->spin_backoff);
	else
		backoff_record_result(&queue->spin_backoff, elapsed_ns < SPIN_TIMEOUT_NS);
}

static void wait_before_idle(struct work_queue *queue, size_t last_batch_size)
{
	if (count_pending_jobs(queue) || queue->jobs_are_slow || queue->closed || queue->wait_mode)
		return;
	if (last_batch_size > 1 && backoff_allow_attempt(&queue->batch_backoff))
		wait_for_batch(queue);
	else if (backoff_allow_attempt(&queue->spin_backoff))
		spin_for_job(queue);
	queue->wait_mode = WAIT_NONE;
}

static void free_queue(struct work_queue *queue)
{
	if (queue->ops->release)
		queue->ops->release(queue);
	free(queue->threads);
	free(queue);
}

static void run_worker(void *context)
{
	struct work_queue *queue = context;

	current_queue = queue;
	pthread_mutex_lock(&queue->lock);
	wait_for_wakeup(queue);
	while (!queue->discard_jobs && (count_pending_jobs(queue) || !queue->closed)) {
		if (count_pending_jobs(queue)) {
			wait_before_idle(queue, run_batch(queue));
		} else {
			queue->idle_count++;
			wait_for_wakeup(queue);
		}
	}
	pthread_mutex_unlock(&queue->lock);
	if (free_queue_on_exit)
		free_queue(queue);
}

cl_status_t work_queue_create(struct work_queue **result, const struct work_queue_ops *ops,
			      unsigned int thread_count, const char *name)
{
	struct work_queue *queue = aligned_alloc(CACHE_LINE_SIZE, ops->size);

	*result = nullptr;
	if (!queue)
		return CL_INSUFFICIENT_MEMORY;
	thread_count = thread_count ?: (unsigned int)cl_proc_count();
	memset(queue, 0, ops->size);
	*queue = (struct work_queue){
		.lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
		.join_lock = PTHREAD_MUTEX_INITIALIZER,
		.idle_count = thread_count,
		.job_time_ns = 2 * SLOW_JOB_NS,
		.jobs_are_slow = true,
		.ops = ops,
		.thread_count = thread_count,
		.threads = calloc(thread_count, sizeof(*queue->threads)),
	};
	if (!queue->threads) {
		free_queue(queue);
		return CL_INSUFFICIENT_MEMORY;
	}
	for (unsigned int i = 0; i < thread_count; i++) {
		if (cl_thread_init(&queue->threads[i], run_worker, queue, name)) {
			work_queue_destroy(queue);
			return CL_INSUFFICIENT_RESOURCES;
		}
	}
	*result = queue;
	return CL_SUCCESS;
}

static void close_queue(struct work_queue *queue)
{
	pthread_mutex_lock(&queue->lock);
	queue->closed = true;
	condvar_unlock_and_wake(&queue->work_available, &queue->lock, WAKE_ALL);
}

static void join_workers(struct work_queue *queue)
{
	pthread_mutex_lock(&queue->join_lock);
	for (unsigned int i = 0; i < queue->thread_count; i++)
		cl_thread_destroy(&queue->threads[i]);
	pthread_mutex_unlock(&queue->join_lock);
}

void work_queue_drain(struct work_queue *queue)
{
	close_queue(queue);
	if (!work_queue_is_current_worker(queue))
		join_workers(queue);
}

void work_queue_destroy(struct work_queue *queue)
{
	queue->discard_jobs = true;
	close_queue(queue);
	join_workers(queue);
	if (work_queue_is_current_worker(queue))
		free_queue_on_exit = true;
	else
		free_queue(queue);
}
