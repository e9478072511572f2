#include "launch.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "internal/util.h"

constexpr int DEFAULT_GROUP_SIZE = 256;
constexpr int EXTRA_STACK_SIZE = 8 << 20;
constexpr int MAX_CALLER_STACK_USE = 64 << 10; /* kernels that use more run on new threads */
constexpr double SERIAL_THRESHOLD_S = 1e-4;    /* shorter jobs are faster on one thread */
constexpr int CHUNKS_PER_THREAD = 16;	       /* balances groups of unequal duration */

struct job {
	const struct kernel_entry *kernel;
	const struct launch_options *options;
	aclCpuGroup group_template;
	size_t group_count, chunk_size;
	atomic_size_t next_group;
};

struct worker {
	struct job *job;
	pthread_t thread;
	void *scratch, **args, **locals;
};

aclTargetInfo launch_get_host_target(void)
{
	const char *chip = "Generic";

#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
	    __builtin_cpu_supports("bmi2"))
		chip = "Haswell";
	else if (__builtin_cpu_supports("avx"))
		chip = "Corei7_AVX";
	else if (__builtin_cpu_supports("sse4.2"))
		chip = "Nehalem";
#endif
	return aclGetTargetInfo("x86-64", chip, nullptr);
}

struct symbol_search {
	const char *name;
	struct kernel_entry *kernel;
};

static bool match_kernel_symbol(const char *symbol, const void *address, void *user_data)
{
	static const char prefix[] = "__OpenCL_";
	const struct symbol_search *search = user_data;
	size_t length = strlen(search->name);

	if (strncmp(symbol, prefix, strlen(prefix)) != 0 ||
	    strncmp(symbol + strlen(prefix), search->name, length) != 0)
		return true;
	symbol += strlen(prefix) + length;
	if (strcmp(symbol, "_stub") == 0)
		search->kernel->stub = (aclCpuStub)address;
	else if (strcmp(symbol, "_metadata") == 0)
		search->kernel->info = address;
	return true;
}

bool launch_find_kernel(aclCompiler *compiler, aclJITObjectImage image, const char *name,
			struct kernel_entry *kernel)
{
	*kernel = (struct kernel_entry){};
	aclJITObjectImageIterateSymbols(compiler, image, match_kernel_symbol,
					&(struct symbol_search){ name, kernel });
	return kernel->stub && kernel->info && kernel->info->magic == ACL_CPU_MAGIC;
}

static size_t find_largest_divisor(size_t number, size_t limit)
{
	while (number % limit)
		limit--;
	return limit;
}

[[gnu::format(printf, 1, 2)]] static const char *format_error(const char *format, ...)
{
	static thread_local char message[160];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return message;
}

const char *launch_resolve_range(const struct kernel_entry *kernel, struct range *range)
{
	size_t group_size = 1, total = 1, end;

	for (size_t i = 0; i < 3; i++) {
		size_t required = kernel->info->required_size[i], *local = &range->local[i];
		size_t max_local_size = MAX(DEFAULT_GROUP_SIZE / group_size, 1);

		range->global[i] = range->global[i] ?: 1;
		if (!*local)
			*local = required ?: find_largest_divisor(range->global[i], max_local_size);
		if (required && *local != required)
			return format_error("local size %zu differs from reqd_work_group_size %zu "
					    "in dimension %zu",
					    *local, required, i);
		if (range->global[i] % *local)
			return format_error("global size %zu is not a multiple of local size %zu "
					    "in dimension %zu",
					    range->global[i], *local, i);
		if (*local > LAUNCH_MAX_GROUP_SIZE / group_size)
			return format_error("local size %zu in dimension %zu is too large: a "
					    "work-group has at most %d work-items",
					    *local, i, LAUNCH_MAX_GROUP_SIZE);
		if (ckd_mul(&total, total, range->global[i]) || total > SSIZE_MAX ||
		    ckd_add(&end, range->offset[i], range->global[i]))
			return format_error("global size %zu at offset %zu in dimension %zu makes "
					    "the range too large",
					    range->global[i], range->offset[i], i);
		group_size *= *local;
	}
	return nullptr;
}

/* Dequeues and runs up to `chunk_size` work-groups. Returns false if none remained. */
static bool run_next_chunk(const struct worker *worker, size_t chunk_size)
{
	struct job *job = worker->job;
	aclCpuGroup group = job->group_template;
	size_t first = atomic_fetch_add(&job->next_group, chunk_size);
	size_t *id = group.group_id, *count = group.group_count;

	if (first >= job->group_count)
		return false;
	group.scratch = worker->scratch;
	id[0] = first % count[0];
	id[1] = first / count[0] % count[1];
	id[2] = first / count[0] / count[1];
	for (size_t remaining = MIN(chunk_size, job->group_count - first); remaining; remaining--) {
		job->kernel->stub(&group, worker->args);
		for (size_t i = 0; i < 3 && ++id[i] == count[i]; i++)
			id[i] = 0;
	}
	return true;
}

static void *run_worker(void *worker)
{
	while (run_next_chunk(worker, ((struct worker *)worker)->job->chunk_size))
		continue;
	return nullptr;
}

static double get_time_s(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/*
 * Runs one work-group to estimate the job's duration. Returns false without running it if
 * `chunk_size` is 1, because the delay would be significant.
 */
static bool is_below_serial_threshold(const struct worker *worker)
{
	double start = get_time_s();

	return worker->job->chunk_size > 1 && run_next_chunk(worker, 1) &&
	       (get_time_s() - start) * (double)worker->job->group_count < SERIAL_THRESHOLD_S;
}

static void *allocate_memory(const struct job *job, size_t size, size_t arg_index)
{
	if (job->options->allocate_memory)
		return job->options->allocate_memory(size, arg_index, job->options->user_data);
	return size <= SSIZE_MAX ? aligned_alloc(LAUNCH_ALIGNMENT, roundup(size, LAUNCH_ALIGNMENT))
				 : nullptr;
}

static void free_memory(const struct job *job, void *memory)
{
	if (memory && !job->options->allocate_memory)
		free(memory);
}

static bool worker_init(struct worker *worker, struct job *job, void *const *args)
{
	const aclCpuKernel *info = job->kernel->info;

	worker->job = job;
	worker->scratch = allocate_memory(
		job, aclCpuScratchSize(info, job->group_template.local_size), LAUNCH_SCRATCH_INDEX);
	worker->args = calloc(1 + info->arg_count, sizeof(void *));
	worker->locals = calloc(1 + info->arg_count, sizeof(void *));
	if (!worker->scratch || !worker->args || !worker->locals)
		return false;
	for (size_t i = 0; i < info->arg_count; i++) {
		bool local = aclCpuArgs(info)[i].kind == ACL_CPU_ARG_LOCAL;

		worker->args[i] = local ? &worker->locals[i] : args[i];
		if (local && !(worker->locals[i] = allocate_memory(job, *(size_t *)args[i], i)))
			return false;
	}
	return true;
}

static void worker_destroy(struct worker *worker)
{
	for (size_t i = 0; worker->locals && i < worker->job->kernel->info->arg_count; i++)
		free_memory(worker->job, worker->locals[i]);
	free(worker->locals);
	free(worker->args);
	free_memory(worker->job, worker->scratch);
}

/* The scheduler may keep a new thread for milliseconds on its parent's core, which is busy. */
static void exclude_current_core(pthread_attr_t *attributes)
{
	int core = sched_getcpu();
	cpu_set_t cores;

	if (core < 0 || sched_getaffinity(0, sizeof(cores), &cores) || CPU_COUNT(&cores) == 1)
		return;
	CPU_CLR(core, &cores);
	pthread_attr_setaffinity_np(attributes, sizeof(cores), &cores);
}

/* The workers that start run all work-groups, so this fails only if none starts. */
static int run_workers(struct job *job, struct worker *workers, size_t count, void *const *args)
{
	size_t stack_size = job->kernel->info->stack_bytes, started_count;
	size_t first_thread =
		stack_size < MAX_CALLER_STACK_USE; /* 1 if the caller runs workers[0] */
	pthread_attr_t attributes;
	int err = first_thread && !worker_init(workers, job, args) ? ENOMEM : 0;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, EXTRA_STACK_SIZE + stack_size);
	if (first_thread && !err && is_below_serial_threshold(workers))
		count = 1;
	if (first_thread && count > 1)
		exclude_current_core(&attributes);
	for (started_count = err ? 0 : first_thread; !err && started_count < count;
	     started_count += !err) {
		struct worker *worker = &workers[started_count];

		err = worker_init(worker, job, args)
			      ? pthread_create(&worker->thread, &attributes, run_worker, worker)
			      : ENOMEM;
	}
	if (first_thread && started_count)
		run_worker(workers);
	for (size_t i = 0; i < count; i++) {
		if (i >= first_thread && i < started_count)
			pthread_join(workers[i].thread, nullptr);
		worker_destroy(&workers[i]);
	}
	pthread_attr_destroy(&attributes);
	return started_count ? 0 : err;
}

static size_t get_core_count(void)
{
	cpu_set_t cores;

	return sched_getaffinity(0, sizeof(cores), &cores) ? CPU_SETSIZE : CPU_COUNT(&cores);
}

int launch_kernel(const struct kernel_entry *kernel, const struct range *range, void *const *args,
		  const struct launch_options *options)
{
	size_t thread_count = options->thread_count ?: get_core_count();
	struct job job = { kernel, options, { .dimensions = range->dimensions }, .group_count = 1 };
	struct worker *workers;
	int err;

	for (size_t i = 0; i < 3; i++) {
		job.group_template.group_count[i] = range->global[i] / range->local[i];
		job.group_template.local_size[i] = range->local[i];
		job.group_template.global_offset[i] = range->offset[i];
		job.group_count *= job.group_template.group_count[i];
	}
	thread_count = MIN(thread_count, job.group_count);
	job.chunk_size = MAX(job.group_count / thread_count / CHUNKS_PER_THREAD, 1);
	workers = calloc(thread_count, sizeof(*workers));
	err = workers ? run_workers(&job, workers, thread_count, args) : ENOMEM;
	free(workers);
	return err;
}
