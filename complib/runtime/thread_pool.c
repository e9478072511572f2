#include <complib/cl_threadpool.h>

#include "os/clock.h"
#include "runtime/work_queue.h"

struct pool {
	struct work_queue queue;
	void (*run)(void *context);
	void *context;
};
ASSERT_FITS_IN(struct work_queue *, cl_thread_pool_t);

static struct work_queue **get_queue_slot(cl_thread_pool_t *storage)
{
	return (struct work_queue **)storage;
}

static void run_job(struct work_queue *queue, uint64_t now)
{
	const struct pool *pool = (struct pool *)queue;

	pool->run(pool->context);
}

void cl_thread_pool_construct(cl_thread_pool_t *pool)
{
	*get_queue_slot(pool) = nullptr;
}

cl_status_t cl_thread_pool_init(cl_thread_pool_t *storage, unsigned count, void (*run)(void *),
				void *context, const char *name)
{
	static const struct work_queue_ops ops = { sizeof(struct pool), run_job };
	cl_status_t status = work_queue_create(get_queue_slot(storage), &ops, count, name);
	struct pool *pool = (struct pool *)*get_queue_slot(storage);

	if (!status) {
		pool->run = run;
		pool->context = context;
	}
	return status;
}

void cl_thread_pool_destroy(cl_thread_pool_t *pool)
{
	if (*get_queue_slot(pool))
		work_queue_destroy(*get_queue_slot(pool));
	cl_thread_pool_construct(pool);
}

cl_status_t cl_thread_pool_signal(cl_thread_pool_t *pool)
{
	struct work_queue *queue = *get_queue_slot(pool);

	if (!queue)
		return CL_INVALID_STATE;
	pthread_mutex_lock(&queue->lock);
	if (queue->closed) {
		pthread_mutex_unlock(&queue->lock);
		return CL_INVALID_STATE;
	}
	work_queue_add_job_and_unlock(queue, clock_get_monotonic_ns());
	return CL_SUCCESS;
}
