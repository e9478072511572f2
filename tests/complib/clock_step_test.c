/* Interposes clock_gettime to step CLOCK_REALTIME for this process only. */
#include <sys/syscall.h>

#include <complib/cl_event.h>
#include <complib/cl_event_wheel.h>

#include "common.h"

static thread_local int realtime_offset_s;

int clock_gettime(clockid_t clock, struct timespec *now)
{
	int result = (int)syscall(SYS_clock_gettime, clock, now);

	if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE)
		now->tv_sec += realtime_offset_s;
	return result;
}

static void record_timer_expiry(void *earliest_us)
{
	entry_count += get_time_us() >= *(uint64_t *)earliest_us;
	exit_count++;
}

static uint64_t record_key_expiry(uint64_t key, uint32_t registrations, void *earliest_us)
{
	record_timer_expiry(earliest_us);
	return 0;
}

static void timeouts_are_unaffected_by_a_realtime_clock_step(void **state)
{
	for (int round = 1; round <= 2; round++) {
		uint64_t earliest_us = get_time_us() + 29000, stamp = cl_get_time_stamp();
		cl_event_wheel_t wheel;
		cl_timer_t timer;
		cl_event_t event;

		cl_timer_init(&timer, record_timer_expiry, &earliest_us);
		cl_event_wheel_init(&wheel);
		cl_event_init(&event, FALSE);
		realtime_offset_s = round == 1 ? 3600 : -3600;
		assert_int_equal(cl_get_time_stamp() > stamp, round == 1);
		cl_timer_start(&timer, 30);
		cl_event_wheel_reg(&wheel, 1, cl_get_time_stamp() + 30000, record_key_expiry,
				   &earliest_us);
		assert_int_equal(cl_event_wait_on(&event, 30000, FALSE), CL_TIMEOUT);
		assert_true(get_time_us() >= earliest_us);
		realtime_offset_s = 0;
		assert_true(wait_for_count(&exit_count, 2 * round));
		assert_int_equal(entry_count, 2 * round);
		cl_timer_destroy(&timer);
		cl_event_wheel_destroy(&wheel);
		cl_event_destroy(&event);
	}
}

TEST_MAIN(TEST(timeouts_are_unaffected_by_a_realtime_clock_step))
