#include <complib/cl_event.h>

#include "common.h"

enum { WAITER_COUNT = 3 };

static cl_event_t event;
static uint32_t timeout_us;
static pthread_t threads[WAITER_COUNT];
static atomic_int started_count, status_counts[CL_STATUS_COUNT], thread_ids[WAITER_COUNT];

static void *wait_for_event(void *unused)
{
	thread_ids[started_count++] = gettid();
	status_counts[cl_event_wait_on(&event, timeout_us, FALSE)]++;
	return nullptr;
}

static void start_waiters(int count, uint32_t waiter_timeout_us)
{
	timeout_us = waiter_timeout_us;
	started_count = status_counts[CL_SUCCESS] = status_counts[CL_NOT_DONE] = 0;
	for (int i = 0; i < count; i++) {
		thread_ids[i] = 0;
		assert_int_equal(pthread_create(&threads[i], nullptr, wait_for_event, nullptr), 0);
	}
}

static bool is_thread_sleeping(int thread_id)
{
	char path[64], state = 0;
	FILE *stat;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", thread_id);
	stat = fopen(path, "re");
	assert_non_null(stat);
	assert_int_equal(fscanf(stat, "%*d (%*[^)]) %c", &state), 1);
	fclose(stat);
	return state == 'S';
}

/* Starts the threads sequentially, so that each blocks in the wait and not on the event's lock. */
static void start_blocked_waiters(int count)
{
	start_waiters(0, EVENT_NO_TIMEOUT);
	for (int i = 0; i < count; i++) {
		thread_ids[i] = 0;
		assert_int_equal(pthread_create(&threads[i], nullptr, wait_for_event, nullptr), 0);
		assert_true(wait_for_count(&thread_ids[i], 1));
		for (int sleeping_samples = 0; sleeping_samples < 3; usleep(300))
			sleeping_samples =
				is_thread_sleeping(thread_ids[i]) ? sleeping_samples + 1 : 0;
	}
}

static void join_waiters(int count)
{
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], nullptr);
}

static bool poll_event(void)
{
	return cl_event_wait_on(&event, 0, FALSE) == CL_SUCCESS;
}

static void an_auto_reset_event_is_cleared_by_a_wait(void **state)
{
	uint64_t start_us;

	assert_int_equal(cl_event_init(&event, FALSE), CL_SUCCESS);
	cl_event_signal(&event);
	cl_event_signal(&event);
	assert_true(poll_event());
	assert_false(poll_event());
	start_us = get_time_us();
	assert_int_equal(cl_event_wait_on(&event, 50000, FALSE), CL_TIMEOUT);
	assert_true(get_time_us() - start_us >= 50000);
	cl_event_destroy(&event);
}

static void a_manual_event_releases_all_and_stays_set(void **state)
{
	cl_event_init(&event, TRUE);
	start_blocked_waiters(WAITER_COUNT);
	assert_int_equal(status_counts[CL_SUCCESS], 0);
	assert_int_equal(cl_event_signal(&event), CL_SUCCESS);
	join_waiters(WAITER_COUNT);
	assert_int_equal(status_counts[CL_SUCCESS], WAITER_COUNT);
	assert_true(poll_event());
	assert_true(poll_event());
	assert_int_equal(cl_event_reset(&event), CL_SUCCESS);
	assert_false(poll_event());
	cl_event_destroy(&event);
}

static void reset_does_not_revoke_a_signal_for_a_waiter(void **state)
{
	for (int manual = 0; manual < 2; manual++) {
		cl_event_init(&event, manual);
		start_blocked_waiters(WAITER_COUNT);
		for (int i = 0; i < (manual ? 1 : WAITER_COUNT); i++)
			cl_event_signal(&event);
		cl_event_reset(&event);
		join_waiters(WAITER_COUNT);
		assert_int_equal(status_counts[CL_SUCCESS], WAITER_COUNT);
		cl_event_destroy(&event);
	}
}

static void one_signal_ends_one_wait(void **state)
{
	for (int round = 0; round < 100; round++) {
		cl_event_init(&event, FALSE);
		start_waiters(1, EVENT_NO_TIMEOUT);
		usleep(round * 5);
		cl_event_signal(&event);
		if (poll_event()) {
			usleep(2000);
			assert_int_equal(status_counts[CL_SUCCESS], 0);
			cl_event_signal(&event);
		}
		join_waiters(1);
		assert_false(poll_event());
		cl_event_destroy(&event);
	}
}

static void a_signal_that_races_a_timeout_is_not_lost(void **state)
{
	cl_event_init(&event, FALSE);
	for (int round = 0; round < GET_ROUND_COUNT(10000); round++) {
		start_waiters(1, 200);
		usleep(150 + round % 200);
		cl_event_signal(&event);
		join_waiters(1);
		assert_int_equal(status_counts[CL_SUCCESS] + poll_event(), 1);
	}
	cl_event_destroy(&event);
}

static void destroy_aborts_waits_and_no_write_follows(void **state)
{
	cl_event_init(&event, FALSE);
	start_blocked_waiters(WAITER_COUNT);
	cl_event_destroy(&event);
	memset(&event, 0xff, sizeof(event));
	join_waiters(WAITER_COUNT);
	assert_int_equal(status_counts[CL_NOT_DONE], WAITER_COUNT);
	for (size_t i = 0; i < sizeof(event); i++)
		assert_int_equal(((uint8_t *)&event)[i], 0xff);
}

static void a_cancelled_waiter_exits_and_consumes_no_signal(void **state)
{
	for (int waiter_count = 1; waiter_count <= 2; waiter_count++) {
		void *result;

		cl_event_init(&event, FALSE);
		start_blocked_waiters(waiter_count);
		pthread_cancel(threads[waiter_count - 1]);
		pthread_join(threads[waiter_count - 1], &result);
		assert_ptr_equal(result, PTHREAD_CANCELED);
		cl_event_signal(&event);
		join_waiters(waiter_count - 1);
		assert_int_equal(status_counts[CL_SUCCESS], waiter_count - 1);
		assert_int_equal(poll_event(), waiter_count == 1);
		cl_event_destroy(&event);
	}
}

static void a_signal_that_races_a_cancellation_is_not_lost(void **state)
{
	cl_event_init(&event, FALSE);
	for (int round = 0; round < GET_ROUND_COUNT(400); round++) {
		start_blocked_waiters(1);
		pthread_cancel(threads[0]);
		cl_event_signal(&event);
		join_waiters(1);
		assert_int_equal(status_counts[CL_SUCCESS] + poll_event(), 1);
	}
	cl_event_destroy(&event);
}

TEST_MAIN(TEST(an_auto_reset_event_is_cleared_by_a_wait),
	  TEST(a_manual_event_releases_all_and_stays_set),
	  TEST(reset_does_not_revoke_a_signal_for_a_waiter), TEST(one_signal_ends_one_wait),
	  TEST(a_signal_that_races_a_timeout_is_not_lost),
	  TEST(a_cancelled_waiter_exits_and_consumes_no_signal),
	  TEST(a_signal_that_races_a_cancellation_is_not_lost),
	  TEST(destroy_aborts_waits_and_no_write_follows))
