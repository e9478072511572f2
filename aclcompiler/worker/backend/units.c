#include "worker/backend/units.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "internal/util.h"
#include "worker/llvm/dependency_tracker.h"

constexpr int MAX_THREADS = 16;

struct unit {
	struct span input;
	struct buffer output, log;
	acl_error err;
};

struct work_queue {
	const struct job *job;
	conversion_function *convert;
	enum representation goal;
	struct buffer dependencies;
	struct unit **units; /* largest first, so that the threads finish together */
	size_t unit_count;
	atomic_size_t next_index;
};

/* The key has all that `convert` reads from the job. */
static void build_cache_key(const struct work_queue *queue, const struct unit *unit,
			    struct buffer *key)
{
	const struct job *job = queue->job;

	buffer_addf(key, "unit " VERSION " %d %u %u %c %u\n", queue->goal, job->task.arch,
		    job->task.chip, job->options.level, job->options.flags & ~OPTION_LIST_HEADERS);
	buffer_add(key, unit->input);
}

static void convert_unit(const struct work_queue *queue, struct unit *unit)
{
	struct job job = *queue->job;

	job.module = nullptr;
	job.unit_modules = (struct buffer){};
	job_redirect_log(&unit->log);
	job_create_context(&job);
	job.machine = check_allocation(job.backend->create_machine(&job));
	unit->err = queue->convert(&job, unit->input, &unit->output);
	job_dispose_context(&job);
	job_redirect_log(nullptr);
}

static void process_unit(const struct work_queue *queue, struct unit *unit)
{
	struct buffer key = {}, entry = {};
	struct cached_result result;

	build_cache_key(queue, unit, &key);
	if (cache_find(queue->job->cache, check_buffer(&key), &entry, &result)) {
		buffer_add(&unit->output, result.output);
		buffer_add(&unit->log, result.log);
	} else {
		convert_unit(queue, unit);
		result = (struct cached_result){ check_buffer(&unit->output),
						 check_buffer(&unit->log),
						 check_buffer(&queue->dependencies) };
		if (!unit->err)
			cache_store(queue->job->cache, buffer_get_span(&key), &result);
	}
	buffer_free(&entry);
	buffer_free(&key);
}

static void *drain_queue(void *argument)
{
	struct work_queue *queue = argument;

	for (size_t index; (index = queue->next_index++) < queue->unit_count;)
		process_unit(queue, queue->units[index]);
	return nullptr;
}

static void run_threads(struct work_queue *queue)
{
	size_t thread_count = MIN(queue->unit_count, MAX_THREADS), started_count = 0;
	pthread_t threads[MAX_THREADS];
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0)
		thread_count = MIN(thread_count, (size_t)CPU_COUNT(&cpus));
	while (started_count + 1 < thread_count &&
	       pthread_create(&threads[started_count], nullptr, drain_queue, queue) == 0)
		started_count++;
	drain_queue(queue);
	while (started_count)
		pthread_join(threads[--started_count], nullptr);
}

static int compare_largest_first(const void *left, const void *right)
{
	size_t left_size = (*(struct unit *const *)left)->input.size;
	size_t right_size = (*(struct unit *const *)right)->input.size;

	return (left_size < right_size) - (left_size > right_size);
}

acl_error units_convert_all(const struct job *job, conversion_function *convert,
			    enum representation goal, struct span units, struct buffer *outputs)
{
	struct work_queue queue = { job, convert, goal };
	acl_error err = ACL_SUCCESS;
	struct unit *array;

	for (struct span rest = units; rest.size; span_take_frame(&rest))
		queue.unit_count++;
	array = check_allocation(calloc(queue.unit_count + 1, sizeof(*array)));
	queue.units = check_allocation(calloc(queue.unit_count + 1, sizeof(*queue.units)));
	for (size_t i = 0; i < queue.unit_count; i++) {
		array[i].input = span_take_frame(&units);
		queue.units[i] = &array[i];
	}
	qsort(queue.units, queue.unit_count, sizeof(*queue.units), compare_largest_first);
	deps_copy_tool_list(&queue.dependencies);
	run_threads(&queue);
	for (struct unit *unit = array; unit < array + queue.unit_count; unit++) {
		if (!err) {
			job_log("%s", check_buffer(&unit->log).data);
			buffer_add_frame(outputs, check_buffer(&unit->output));
			err = unit->err;
		}
		buffer_free(&unit->log);
		buffer_free(&unit->output);
	}
	buffer_free(&queue.dependencies);
	free(queue.units);
	free(array);
	return err;
}
