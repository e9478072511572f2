/* Threads, locks, counters and thread pools. */
#include <signal.h>

#include <complib/cl_atomic.h>
#include <complib/cl_passivelock.h>
#include <complib/cl_threadpool.h>

#include "common.h"

enum { THREAD_COUNT = 4, ITERATION_COUNT = 5000 };

static struct {
	cl_spinlock_t lock;
	cl_plock_t plock;
	int spinlock_count, plock_count;
	atomic32_t counter;
	atomic_int current_thread_matches, name_matches;
} shared;

static void increment_counters(void *thread)
{
	char name[16];

	pthread_getname_np(pthread_self(), name, sizeof(name));
	shared.current_thread_matches += cl_is_current_thread(thread);
	shared.name_matches += !strcmp(name, "a name that is ");
	for (int i = 0; i < ITERATION_COUNT; i++) {
		cl_spinlock_acquire(&shared.lock);
		shared.spinlock_count++;
		cl_spinlock_release(&shared.lock);
		cl_plock_excl_acquire(&shared.plock);
		shared.plock_count++;
		cl_plock_release(&shared.plock);
		cl_atomic_add(&shared.counter, 5);
		cl_atomic_sub(&shared.counter, 3);
		cl_atomic_inc(&shared.counter);
		cl_atomic_dec(&shared.counter);
	}
}

static void locks_and_counters_lose_no_update(void **state)
{
	cl_thread_t threads[THREAD_COUNT];

	assert_int_equal(cl_spinlock_init(&shared.lock), CL_SUCCESS);
	assert_int_equal(cl_plock_init(&shared.plock), CL_SUCCESS);
	for (cl_thread_t *thread = threads; thread < threads + THREAD_COUNT; thread++) {
		assert_int_equal(cl_thread_init(thread, increment_counters, thread,
						"a name that is too long"),
				 CL_SUCCESS);
		assert_false(cl_is_current_thread(thread));
	}
	for (int i = 0; i < THREAD_COUNT; i++)
		cl_thread_destroy(&threads[i]);
	cl_plock_acquire(&shared.plock);
	assert_int_equal(shared.spinlock_count, THREAD_COUNT * ITERATION_COUNT);
	assert_int_equal(shared.plock_count, THREAD_COUNT * ITERATION_COUNT);
	cl_plock_release(&shared.plock);
	assert_int_equal(shared.counter, 2 * THREAD_COUNT * ITERATION_COUNT);
	assert_int_equal(shared.current_thread_matches, THREAD_COUNT);
	assert_int_equal(shared.name_matches, THREAD_COUNT);
	cl_spinlock_destroy(&shared.lock);
	cl_plock_destroy(&shared.plock);
}

static void destroy_own_thread(void *thread)
{
	wait_for_count(&release_count, 1);
	cl_thread_destroy(thread);
	free(thread);
	exit_count++;
}

static void a_thread_may_destroy_itself(void **state)
{
	cl_thread_t *thread = calloc(1, sizeof(*thread));

	assert_int_equal(cl_thread_init(thread, destroy_own_thread, thread, nullptr), CL_SUCCESS);
	release_count = 1;
	assert_true(wait_for_count(&exit_count, 1));
}

static void handle_signal(int number)
{
}

static void a_signal_interrupts_suspend_but_not_stall(void **state)
{
	struct sigevent notification = { .sigev_notify = SIGEV_THREAD_ID,
					 .sigev_signo = SIGUSR1,
					 ._sigev_un._tid = gettid() };
	struct itimerspec interval = { .it_interval.tv_nsec = 2000000,
				       .it_value.tv_nsec = 2000000 };
	uint64_t start_us = get_time_us();
	timer_t signal_timer;

#if defined(CROSS_BUILD) && defined(__i386__)
	/*
	 * After a signal handler, QEMU 7.2 gives the thread another thread's thread-local storage.
	 */
	skip();
#endif
	cl_thread_suspend(5);
	assert_true(get_time_us() - start_us >= 5000);
	signal(SIGUSR1, handle_signal);
	assert_int_equal(timer_create(CLOCK_MONOTONIC, &notification, &signal_timer), 0);
	timer_settime(signal_timer, 0, &interval, nullptr);
	cl_thread_suspend(HOUR_MS);
	start_us = get_time_us();
	cl_thread_stall(20000);
	assert_true(get_time_us() - start_us >= 20000);
	timer_delete(signal_timer);
}

static void count_call(void *unused)
{
	exit_count++;
}

static void a_pool_calls_once_for_each_signal(void **state)
{
	cl_thread_pool_t pool;

	assert_int_equal(cl_thread_pool_init(&pool, THREAD_COUNT, count_call, nullptr, "pool"),
			 CL_SUCCESS);
	for (int i = 0; i < 20000; i++) {
		assert_int_equal(cl_thread_pool_signal(&pool), CL_SUCCESS);
		if (i % 1000 < 5)
			assert_true(wait_for_count(&exit_count, i + 1));
	}
	assert_true(wait_for_count(&exit_count, 20000));
	cl_thread_pool_destroy(&pool);
	assert_int_equal(exit_count, 20000);
	assert_int_equal(cl_thread_pool_signal(&pool), CL_INVALID_STATE);
}

/* Blocks until `release_count` callbacks have been entered. Does not block if that is 0. */
static void wait_at_barrier(void *unused)
{
	int expected = release_count;

	if (expected) {
		entry_count++;
		wait_for_count(&entry_count, expected);
	}
	exit_count++;
}

static void blocked_callbacks_do_not_starve_other_jobs(void **state)
{
	assert_int_equal(cl_proc_count(), sysconf(_SC_NPROCESSORS_ONLN));
	for (int round = 0; round < GET_ROUND_COUNT(400); round++) {
		int threads = round % 5, nonblocking_calls = round % 3 * 100;
		cl_thread_pool_t pool;

		reset_counters(state);
		assert_int_equal(
			cl_thread_pool_init(&pool, threads, wait_at_barrier, nullptr, nullptr),
			CL_SUCCESS);
		for (int i = 0; i < nonblocking_calls; i++)
			cl_thread_pool_signal(&pool);
		while (exit_count < nonblocking_calls)
			sched_yield();
		release_count = threads ?: cl_proc_count();
		for (int i = 0; i < release_count; i++)
			cl_thread_pool_signal(&pool);
		assert_true(wait_for_count(&entry_count, release_count));
		cl_thread_pool_destroy(&pool);
	}
}

static void resignal_pool(void *pool)
{
	entry_count++;
	usleep(2000);
	cl_thread_pool_signal(pool);
	exit_count++;
}

static void destroy_waits_for_callbacks_that_resignal(void **state)
{
	cl_thread_pool_t pool;

	assert_int_equal(cl_thread_pool_init(&pool, THREAD_COUNT, resignal_pool, &pool, nullptr),
			 CL_SUCCESS);
	for (int i = 0; i < 100; i++)
		cl_thread_pool_signal(&pool);
	assert_true(wait_for_count(&entry_count, 2 * THREAD_COUNT));
	cl_thread_pool_destroy(&pool);
	assert_int_equal(entry_count, exit_count);
}

static void destroy_own_pool(void *pool)
{
	wait_for_count(&release_count, 1);
	cl_thread_pool_destroy(pool);
	free(pool);
	exit_count++;
}

static void a_callback_may_destroy_its_pool(void **state)
{
	cl_thread_pool_t *pool = calloc(1, sizeof(*pool));

	assert_int_equal(cl_thread_pool_init(pool, THREAD_COUNT, destroy_own_pool, pool, nullptr),
			 CL_SUCCESS);
	cl_thread_pool_signal(pool);
	release_count = 1;
	assert_true(wait_for_count(&exit_count, 1));
}

TEST_MAIN(TEST(locks_and_counters_lose_no_update), TEST(a_thread_may_destroy_itself),
	  TEST(a_signal_interrupts_suspend_but_not_stall), TEST(a_pool_calls_once_for_each_signal),
	  TEST(blocked_callbacks_do_not_starve_other_jobs),
	  TEST(destroy_waits_for_callbacks_that_resignal), TEST(a_callback_may_destroy_its_pool))
