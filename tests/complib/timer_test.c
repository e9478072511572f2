#include <sys/wait.h>

#include <complib/cl_timer.h>

#include "common.h"

static cl_timer_t timer;

static void count_call(void *counter)
{
	++*(atomic_int *)counter;
}

/* Waits until the callback of every timer that expires within `ms` has returned. */
static void wait_for_timers(uint32_t ms)
{
	atomic_int fired = 0;
	cl_timer_t sentinel;

	assert_int_equal(cl_timer_init(&sentinel, count_call, &fired), CL_SUCCESS);
	assert_int_equal(cl_timer_start(&sentinel, ms), CL_SUCCESS);
	assert_true(wait_for_count(&fired, 1));
	cl_timer_destroy(&sentinel);
}

static void start_timer(cl_pfn_timer_callback_t callback, void *context, uint32_t ms)
{
	assert_int_equal(cl_timer_init(&timer, callback, context), CL_SUCCESS);
	assert_int_equal(cl_timer_start(&timer, ms), CL_SUCCESS);
}

struct timer_record {
	cl_timer_t timer;
	uint64_t deadline_us, fired_us;
	int call_count;
};

static void record_expiry(void *context)
{
	struct timer_record *record = context;

	record->fired_us = get_time_us();
	record->call_count++;
}

static void many_timers_fire_once_and_never_early(void **state)
{
	static struct timer_record records[10000];
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		uint32_t ms = i % 2 ? UINT32_MAX - i : get_next_random(&seed) % 100;

		assert_int_equal(cl_timer_init(&records[i].timer, record_expiry, &records[i]),
				 CL_SUCCESS);
		records[i].deadline_us = get_time_us() + ms * UINT64_C(1000);
		cl_timer_start(&records[i].timer, ms);
	}
	wait_for_timers(100);
	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		cl_timer_destroy(&records[i].timer);
		assert_int_equal(records[i].call_count, i % 2 == 0);
		assert_true(i % 2 || records[i].fired_us >= records[i].deadline_us);
	}
}

static void start_replaces_and_trim_only_shortens(void **state)
{
	start_timer(count_call, &exit_count, HOUR_MS);
	assert_int_equal(cl_timer_trim(&timer, 2), CL_SUCCESS);
	assert_true(wait_for_count(&exit_count, 1));
	cl_timer_trim(&timer, 2);
	assert_true(wait_for_count(&exit_count, 2));
	cl_timer_start(&timer, HOUR_MS);
	cl_timer_start(&timer, 2);
	assert_true(wait_for_count(&exit_count, 3));
	cl_timer_destroy(&timer);
	assert_int_equal(cl_timer_start(&timer, 0), CL_INVALID_STATE);
}

static void rearm_timers(void *other_timer)
{
	cl_timer_start(other_timer, 0);
	cl_timer_trim(other_timer, HOUR_MS);
	cl_timer_start(&timer, 0);
	cl_timer_start(&timer, HOUR_MS);
	entry_count++;
}

static void a_callback_may_set_timers(void **state)
{
	cl_timer_t other_timer;

	cl_timer_init(&other_timer, count_call, &exit_count);
	start_timer(rearm_timers, &other_timer, 0);
	assert_true(wait_for_count(&exit_count, 1));
	wait_for_timers(1);
	assert_int_equal(entry_count, 1);
	cl_timer_destroy(&timer);
	cl_timer_destroy(&other_timer);
}

static void stop_own_timer(void *unused)
{
	cl_timer_start(&timer, 0);
	cl_timer_stop(&timer);
	exit_count++;
}

static void a_callback_may_stop_its_timer(void **state)
{
	start_timer(stop_own_timer, nullptr, 1);
	assert_true(wait_for_count(&exit_count, 1));
	wait_for_timers(1);
	assert_int_equal(exit_count, 1);
	cl_timer_destroy(&timer);
}

static void free_own_timer(void *guarded_timer)
{
	cl_timer_start(guarded_timer, 0);
	cl_timer_destroy(guarded_timer);
	free_guarded_buffer(guarded_timer, sizeof(cl_timer_t));
	exit_count++;
}

static void a_callback_may_destroy_and_free_its_timer(void **state)
{
	cl_timer_t *guarded_timer = alloc_guarded_buffer(sizeof(*guarded_timer));

	cl_timer_init(guarded_timer, free_own_timer, guarded_timer);
	cl_timer_start(guarded_timer, 1);
	wait_for_timers(2);
	assert_int_equal(exit_count, 1);
}

static void restart_own_timer(void *unused)
{
	cl_timer_start(&timer, 0);
	entry_count++;
	usleep(20000);
	cl_timer_start(&timer, 0);
	exit_count++;
}

static void stop_and_destroy_wait_for_a_callback_that_restarts(void **state)
{
	for (int destroy = 0; destroy < 2; destroy++) {
		int call_count = entry_count;

		start_timer(restart_own_timer, nullptr, 1);
		assert_true(wait_for_count(&entry_count, call_count + 1));
		(destroy ? cl_timer_destroy : cl_timer_stop)(&timer);
		call_count = exit_count;
		wait_for_timers(1);
		assert_int_equal(entry_count, call_count);
		cl_timer_destroy(&timer);
	}
}

/* The delay makes it likely that cl_timer_destroy is called while the callback is running. */
static void count_call_after_delay(void *counter)
{
	for (uint64_t deadline_us = get_time_us() + 50; get_time_us() < deadline_us;)
		;
	count_call(counter);
}

static void no_callback_runs_after_a_destroy_that_races_expiry(void **state)
{
	for (int round = 0; round < GET_ROUND_COUNT(15000); round++) {
		cl_timer_t *guarded_timer = alloc_guarded_buffer(sizeof(*guarded_timer));
		uint32_t delay_ms = round % 4 == 0;
		int calls_at_destroy;
		uint64_t deadline_us;

		assert_int_equal(cl_timer_init(guarded_timer, count_call_after_delay, &exit_count),
				 CL_SUCCESS);
		assert_int_equal(cl_timer_start(guarded_timer, delay_ms), CL_SUCCESS);
		for (deadline_us = get_time_us() + delay_ms * 1000 + round % 150;
		     get_time_us() < deadline_us;)
			;
		cl_timer_destroy(guarded_timer);
		calls_at_destroy = exit_count;
		free_guarded_buffer(guarded_timer, sizeof(*guarded_timer));
		/* A callback that was still queued or running would complete during this wait. */
		wait_for_timers(delay_ms);
		assert_int_equal(exit_count, calls_at_destroy);
	}
}

static void timers_run_between_the_first_init_and_the_last_exit(void **state)
{
	start_timer(count_call, &exit_count, HOUR_MS);
	assert_int_equal(__cl_timer_prov_create(), CL_SUCCESS);
	__cl_timer_prov_destroy();
	wait_for_timers(0);
	complib_exit();
	complib_exit();
	assert_int_equal(cl_timer_start(&timer, 0), CL_INVALID_STATE);
	cl_timer_destroy(&timer);
	assert_int_equal(cl_timer_init(&timer, count_call, &exit_count), CL_ERROR);
	assert_int_equal(complib_init_v2(), CL_SUCCESS);
	assert_int_equal(cl_timer_init(&timer, nullptr, nullptr), CL_INVALID_PARAMETER);
	wait_for_timers(0);
}

static void restart_library(void *unused)
{
	complib_exit();
	entry_count += complib_init_v2() == CL_SUCCESS;
	usleep(20000);
	exit_count++;
}

static void a_callback_may_restart_the_library(void **state)
{
	start_timer(restart_library, nullptr, 0);
	assert_true(wait_for_count(&entry_count, 1));
	wait_for_timers(0);
	assert_int_equal(exit_count, 1);
	cl_timer_destroy(&timer);
}

/* Returns 0, or the 1-based number of the step that failed. */
static int run_timer_in_child(void)
{
	if (complib_init_v2())
		return 1;
	if (cl_timer_start(&timer, 1))
		return 2;
	return wait_for_count(&exit_count, 1) ? 0 : 3;
}

static void a_forked_child_starts_its_own_timers(void **state)
{
	int status;
	pid_t child;

#ifdef NO_THREADS_AFTER_FORK
	skip();
#endif
	start_timer(count_call, &exit_count, HOUR_MS);
	child = fork();
	if (!child)
		_exit(run_timer_in_child());
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	assert_int_equal(WEXITSTATUS(status), 0);
	cl_timer_destroy(&timer);
}

static void time_stamps_follow_the_realtime_clock(void **state)
{
	uint64_t before = time(nullptr), stamp = cl_get_time_stamp(),
		 seconds = cl_get_time_stamp_sec();

	assert_in_range(stamp / 1000000, before, seconds);
	assert_in_range(seconds, before, time(nullptr) + 1);
}

TEST_MAIN(TEST(many_timers_fire_once_and_never_early), TEST(start_replaces_and_trim_only_shortens),
	  TEST(a_callback_may_set_timers), TEST(a_callback_may_stop_its_timer),
	  TEST(a_callback_may_destroy_and_free_its_timer),
	  TEST(stop_and_destroy_wait_for_a_callback_that_restarts),
	  TEST(no_callback_runs_after_a_destroy_that_races_expiry),
	  TEST(timers_run_between_the_first_init_and_the_last_exit),
	  TEST(a_callback_may_restart_the_library), TEST(a_forked_child_starts_its_own_timers),
	  TEST(time_stamps_follow_the_realtime_clock))
