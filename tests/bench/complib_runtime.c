/* complib-runtime LIBDIR: times libosmcomp's timers, dispatcher, thread pool and events. */
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include <complib/cl_debug.h>
#include <complib/cl_dispatcher.h>
#include <complib/cl_event_wheel.h>

#include "bench/complib.h"

enum { HOUR_MS = 3600000, MESSAGE_ID = 1 };

static cl_timer_t timers[100000];
static cl_event_wheel_t wheel;
static uint64_t base_time_stamp;
static cl_disp_reg_handle_t handle;
static cl_thread_pool_t pool;
static sem_t all_done;
static atomic_long pending_jobs;
static double job_ns;

static void run_job(void *unused)
{
	if (job_ns)
		for (double end = bench_get_time_ns(CLOCK_MONOTONIC) + job_ns;
		     bench_get_time_ns(CLOCK_MONOTONIC) < end;)
			;
	if (!--pending_jobs)
		sem_post(&all_done);
}

static void receive_message(void *context, void *data)
{
	run_job(nullptr);
}

static void restart_timers(long count)
{
	while (count--) {
		cl_timer_t *timer = &timers[get_random_below(case_size)];

		cl_timer_stop(timer);
		cl_timer_start(timer, HOUR_MS + get_random_below(HOUR_MS));
	}
}

static void reschedule_wheel_keys(long count)
{
	while (count--)
		cl_event_wheel_reg(&wheel, get_random_below(case_size),
				   base_time_stamp + get_random_below(case_size * 1000), nullptr,
				   nullptr);
}

/* Deadlines are one to two hours in the future, so no callback runs. */
static void time_deadlines(void)
{
	for (size_t i = 0; i < case_size; i++) {
		REQUIRE(!cl_timer_init(&timers[i], run_job, nullptr));
		REQUIRE(!cl_timer_start(&timers[i], HOUR_MS + i * (HOUR_MS / case_size)));
	}
	time_case("timer stop and start", restart_timers);
	for (size_t i = 0; i < case_size; i++)
		cl_timer_destroy(&timers[i]);

	/* The original needs minutes to fill a larger wheel. */
	if (case_size > 10000)
		return;
	REQUIRE(!cl_event_wheel_init(&wheel));
	for (size_t i = 0; i < case_size; i++)
		REQUIRE(!cl_event_wheel_reg(&wheel, i, base_time_stamp + i * 1000, nullptr,
					    nullptr));
	time_case("wheel register", reschedule_wheel_keys);
	cl_event_wheel_destroy(&wheel);
}

/* Submits `count` bursts of `case_size` jobs, and waits for each burst to complete. */
static void run_bursts(long count, bool to_pool)
{
	while (count--) {
		pending_jobs = (long)case_size;
		for (size_t i = 0; i < case_size; i++)
			REQUIRE(!(to_pool ? cl_thread_pool_signal(&pool)
					  : cl_disp_post(handle, MESSAGE_ID, nullptr, nullptr,
							 nullptr)));
		sem_wait(&all_done);
	}
}

static void run_dispatcher_bursts(long count)
{
	run_bursts(count, false);
}

static void run_pool_bursts(long count)
{
	run_bursts(count, true);
}

static void time_dispatcher(void)
{
	cl_dispatcher_t dispatcher;
	double start;

	REQUIRE(!cl_disp_init(&dispatcher, 2, "bench"));
	handle = cl_disp_register(&dispatcher, MESSAGE_ID, receive_message, nullptr);
	case_size = 1;
	time_case("dispatcher round trip", run_dispatcher_bursts);
	for (case_size = 10; case_size <= 100000; case_size *= 100)
		time_case("dispatcher burst", run_dispatcher_bursts);

	/* The kernel accounts the CPU time of other threads up to one tick late. */
	usleep(10000);
	start = bench_get_time_ns(CLOCK_PROCESS_CPUTIME_ID);
	usleep(200000);
	bench_report_result("processor time while idle for 0.2 s",
			    (bench_get_time_ns(CLOCK_PROCESS_CPUTIME_ID) - start) / 1e3, "us");

	case_size = 16;
	job_ns = 200000;
	time_case("dispatcher burst of 0.2 ms jobs", run_dispatcher_bursts);
	job_ns = 0;
	cl_disp_unregister(handle);
	cl_disp_shutdown(&dispatcher);
	cl_disp_destroy(&dispatcher);
}

static void time_pool(void)
{
	REQUIRE(!cl_thread_pool_init(&pool, 2, run_job, nullptr, "bench"));
	case_size = 1;
	time_case("thread pool round trip", run_pool_bursts);
	case_size = 1000;
	time_case("thread pool burst", run_pool_bursts);
	cl_thread_pool_destroy(&pool);
}

static cl_event_t ping, pong;

static void reply_to_pings(void *count)
{
	for (intptr_t i = 0; i < (intptr_t)count; i++) {
		cl_event_wait_on(&ping, EVENT_NO_TIMEOUT, FALSE);
		cl_event_signal(&pong);
	}
}

static void run_event_round_trips(long count)
{
	cl_thread_t thread;

	REQUIRE(!cl_thread_init(&thread, reply_to_pings, (void *)(intptr_t)count, nullptr));
	while (count--) {
		cl_event_signal(&ping);
		cl_event_wait_on(&pong, EVENT_NO_TIMEOUT, FALSE);
	}
	cl_thread_destroy(&thread);
}

static void event_signal_and_poll(long count)
{
	while (count--) {
		cl_event_signal(&ping);
		cl_event_wait_on(&ping, 0, FALSE);
	}
}

static void increment_atomic_counter(long count)
{
	static atomic32_t counter;

	while (count--)
		cl_atomic_inc(&counter);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	require_library_loaded_from("libosmcomp.so.5", argv[1]);
	REQUIRE(!complib_init_v2());
	REQUIRE(!sem_init(&all_done, 0, 0));
	REQUIRE(!cl_event_init(&ping, FALSE));
	REQUIRE(!cl_event_init(&pong, FALSE));
	base_time_stamp = cl_get_time_stamp() + HOUR_MS * UINT64_C(1000);
	case_size = 4;
	time_deadlines();
	for (case_size = 10000; case_size <= ARRAY_SIZE(timers); case_size *= 10)
		time_deadlines();
	time_dispatcher();
	time_pool();
	bench_measure_time("event round trip", run_event_round_trips);
	bench_measure_time("event signal and poll", event_signal_and_poll);
	bench_measure_time("cl_atomic_inc", increment_atomic_counter);
	complib_exit();
	return 0;
}
