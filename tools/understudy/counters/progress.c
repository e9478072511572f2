/* A thread draws the line, because libibnetdisc has no callback and a timeout has no event. */
#include "progress.h"
#include "system.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

constexpr double INITIAL_DELAY_S = 1;
constexpr double REFRESH_PERIOD_S = 0.25;

static struct {
	const char *label;
	size_t total_count;
	atomic_size_t completed_count;
	bool has_thread;
	pthread_t thread;
	sem_t stop_request;
} progress;

static bool wait_for_stop_request(double timeout_s)
{
	struct timespec deadline = convert_to_timespec(get_time_s(CLOCK_MONOTONIC) + timeout_s);

	return !sem_clockwait(&progress.stop_request, CLOCK_MONOTONIC, &deadline);
}

/* The cursor stays in the first column, so that another message overwrites the line. */
static void *draw_until_stopped(void *unused)
{
	double start_s = get_time_s(CLOCK_MONOTONIC);

	if (wait_for_stop_request(INITIAL_DELAY_S))
		return nullptr;
	do {
		double elapsed_s = get_time_s(CLOCK_MONOTONIC) - start_s;

		if (progress.total_count)
			fprintf(stderr, "%s: %zu of %zu, %.0f s\033[K\r", progress.label,
				atomic_load(&progress.completed_count), progress.total_count,
				elapsed_s);
		else
			fprintf(stderr, "%s: %.0f s\033[K\r", progress.label, elapsed_s);
	} while (!wait_for_stop_request(REFRESH_PERIOD_S));
	fputs("\033[K", stderr);
	return nullptr;
}

void progress_begin(const char *label, size_t total_count)
{
	progress.label = label;
	progress.total_count = total_count;
	progress.completed_count = 0;
	sem_init(&progress.stop_request, 0, 0);
	progress.has_thread = isatty(STDERR_FILENO) && !pthread_create(&progress.thread, nullptr,
								       draw_until_stopped, nullptr);
}

void progress_advance(void)
{
	progress.completed_count++;
}

void progress_end(void)
{
	if (progress.has_thread) {
		sem_post(&progress.stop_request);
		pthread_join(progress.thread, nullptr);
	}
	sem_destroy(&progress.stop_request);
}
