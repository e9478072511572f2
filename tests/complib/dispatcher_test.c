#include <complib/cl_dispatcher.h>

#include "common.h"

enum { MESSAGE_ID = 1, SENDER_COUNT = 3 };

static cl_dispatcher_t dispatcher;
static cl_disp_reg_handle_t handle;
static atomic_int completed_count, data_sum, repost_count;
static const char *_Atomic failed_condition;

/* cmocka cannot assert on other threads, so they record the text of a failed `condition`. */
#define CHECK_IN_THREAD(condition) ((condition) ? (void)0 : (void)(failed_condition = #condition))

static void assert_thread_checks_passed(void)
{
	assert_string_equal(failed_condition, "");
}

static void start_dispatcher(uint32_t thread_count, cl_pfn_msgrcv_cb_t receive)
{
	completed_count = data_sum = repost_count = 0;
	failed_condition = "";
	assert_int_equal(cl_disp_init(&dispatcher, thread_count, "test"), CL_SUCCESS);
	handle = cl_disp_register(&dispatcher, MESSAGE_ID, receive, &dispatcher);
	assert_non_null(handle);
}

static void count_completion(void *context, void *data)
{
	CHECK_IN_THREAD(context == &completed_count);
	completed_count++;
}

static cl_status_t post_message(cl_disp_reg_handle_t sender, intptr_t data)
{
	return cl_disp_post(sender, MESSAGE_ID, (void *)data, count_completion, &completed_count);
}

static void check_delivery_order(void *context, void *data)
{
	CHECK_IN_THREAD(context == &dispatcher);
	CHECK_IN_THREAD((intptr_t)data == exit_count);
	CHECK_IN_THREAD(completed_count == exit_count);
	exit_count++;
}

static void one_thread_delivers_in_order_and_completes_each(void **state)
{
	start_dispatcher(1, check_delivery_order);
	assert_null(cl_disp_register(&dispatcher, MESSAGE_ID, check_delivery_order, nullptr));
	assert_int_equal(cl_disp_post(handle, 999, nullptr, nullptr, nullptr), CL_NOT_FOUND);
	assert_int_equal(cl_disp_post(handle, CL_DISP_MSGID_NONE, nullptr, nullptr, nullptr),
			 CL_NOT_FOUND);
	for (int i = 0; i < 100000; i++)
		assert_int_equal(post_message(handle, i), CL_SUCCESS);
	cl_disp_unregister(handle);
	assert_true(completed_count == 100000);
	assert_thread_checks_passed();
	cl_disp_shutdown(&dispatcher);
	cl_disp_destroy(&dispatcher);
}

static void add_data_to_sum(void *context, void *data)
{
	data_sum += (int)(intptr_t)data;
}

/* Posts at three rates, to cover the workers' batch wait, spin wait and idle wait. */
static void post_at_varying_rates(void *unused)
{
	for (int round = 0; round < 30; round++) {
		cl_disp_reg_handle_t sender =
			cl_disp_register(&dispatcher, CL_DISP_MSGID_NONE, nullptr, nullptr);

		for (int i = 0; i < 100; i++) {
			CHECK_IN_THREAD(post_message(sender, i) == CL_SUCCESS);
			for (uint64_t deadline_us = get_time_us() + round % 3 * 25;
			     get_time_us() < deadline_us;)
				sched_yield();
		}
		cl_disp_unregister(sender);
	}
}

static void concurrent_messages_are_delivered_exactly_once(void **state)
{
	cl_thread_t senders[SENDER_COUNT];

	start_dispatcher(4, add_data_to_sum);
	for (int i = 0; i < SENDER_COUNT; i++)
		assert_int_equal(
			cl_thread_init(&senders[i], post_at_varying_rates, nullptr, nullptr),
			CL_SUCCESS);
	for (int i = 0; i < SENDER_COUNT; i++)
		cl_thread_destroy(&senders[i]);
	assert_int_equal(completed_count, SENDER_COUNT * 3000);
	assert_int_equal(data_sum, SENDER_COUNT * 30 * 4950);
	assert_thread_checks_passed();
	cl_disp_destroy(&dispatcher);
}

static void sleep_and_repost(void *context, void *data)
{
	entry_count++;
	usleep(2000);
	repost_count += post_message(handle, 0) == CL_SUCCESS;
	exit_count++;
}

static void shutdown_delivers_queued_messages_and_returns(void **state)
{
	start_dispatcher(4, sleep_and_repost);
	for (int i = 0; i < 50; i++)
		assert_int_equal(post_message(handle, 0), CL_SUCCESS);
	assert_true(wait_for_count(&entry_count, 8));
	cl_disp_shutdown(&dispatcher);
	assert_int_equal(entry_count, exit_count);
	assert_int_equal(exit_count, 50 + repost_count);
	assert_int_equal(completed_count, exit_count);
	assert_int_equal(post_message(handle, 0), CL_INVALID_STATE);
	cl_disp_unregister(handle);
	cl_disp_shutdown(&dispatcher);
	cl_disp_destroy(&dispatcher);
	assert_null(cl_disp_register(&dispatcher, MESSAGE_ID, nullptr, nullptr));
}

static void unregister_waits_and_a_stale_handle_is_rejected(void **state)
{
	cl_disp_reg_handle_t other_handle;

	start_dispatcher(2, sleep_and_repost);
	post_message(handle, 0);
	assert_true(wait_for_count(&entry_count, 2));
	cl_disp_unregister(handle);
	assert_int_equal(entry_count, exit_count);
	assert_int_equal(completed_count, exit_count);
	cl_disp_unregister(handle);
	cl_disp_unregister(CL_DISP_INVALID_HANDLE);
	assert_int_equal(post_message(handle, 0), CL_INVALID_STATE);
	assert_int_equal(post_message(CL_DISP_INVALID_HANDLE, 0), CL_INVALID_PARAMETER);

	other_handle = cl_disp_register(&dispatcher, CL_DISP_MSGID_NONE - 1, nullptr, nullptr);
	assert_int_equal(post_message(other_handle, 0), CL_NOT_FOUND);
	assert_int_equal(cl_disp_post(other_handle, CL_DISP_MSGID_NONE - 1, nullptr,
				      count_completion, &completed_count),
			 CL_SUCCESS);
	assert_non_null(cl_disp_register(&dispatcher, MESSAGE_ID, nullptr, nullptr));
	cl_disp_destroy(&dispatcher);
	assert_int_equal(completed_count, exit_count + 1);
}

static void wait_for_release(void *context, void *data)
{
	wait_for_count(&release_count, ++entry_count);
}

static void queue_status_reports_length_and_queueing_time(void **state)
{
	uint64_t waited_ms, start_us = get_time_us();
	uint32_t queued;

	start_dispatcher(1, wait_for_release);
	for (int i = 0; i < 5; i++)
		post_message(handle, 0);
	assert_true(wait_for_count(&entry_count, 1));
	cl_disp_get_queue_status(handle, &queued, nullptr);
	assert_int_equal(queued, 4);
	usleep(20000);
	release_count = 1;
	assert_true(wait_for_count(&entry_count, 2));
	cl_disp_get_queue_status(handle, &queued, &waited_ms);
	assert_int_equal(queued, 3);
	assert_in_range(waited_ms, 20, (get_time_us() - start_us) / 1000);
	release_count = 5;
	cl_disp_destroy(&dispatcher);
}

static void unregister_own_handle(void *context, void *data)
{
	wait_for_release(context, data);
	cl_disp_unregister(handle);
	cl_disp_shutdown(&dispatcher);
}

static void a_callback_may_unregister_and_shut_down(void **state)
{
	start_dispatcher(1, unregister_own_handle);
	for (int i = 0; i < 5; i++)
		post_message(handle, 0);
	release_count = 1;
	assert_true(wait_for_count(&completed_count, 5));
	assert_int_equal(entry_count, 1);
	cl_disp_destroy(&dispatcher);
}

/*
 * Polls until `handle` is being unregistered: posting to an id without a receiver then stops
 * returning CL_NOT_FOUND.
 */
static void wait_for_unregister_start(void *context, void *data)
{
	while (cl_disp_post(handle, CL_DISP_MSGID_NONE, nullptr, nullptr, nullptr) == CL_NOT_FOUND)
		usleep(200);
	usleep(2000);
	exit_count++;
}

static void unregister_other_handle(void *context, void *expected)
{
	wait_for_count(&release_count, 1);
	cl_disp_unregister(handle);
	CHECK_IN_THREAD(exit_count == (intptr_t)expected);
}

/* With one thread the callback cannot wait, so only `done` is called for the queued messages. */
static void unregister_in_a_callback_waits_only_with_a_second_worker(void **state)
{
	for (uint32_t thread_count = 1; thread_count <= 2; thread_count++) {
		intptr_t expected = thread_count == 1 ? 0 : 3;
		cl_disp_reg_handle_t other_handle;

		reset_counters(state);
		start_dispatcher(thread_count, wait_for_unregister_start);
		other_handle = cl_disp_register(&dispatcher, MESSAGE_ID + 1,
						unregister_other_handle, nullptr);
		cl_disp_post(other_handle, MESSAGE_ID + 1, (void *)expected, count_completion,
			     &completed_count);
		for (int i = 0; i < 3; i++)
			post_message(other_handle, 0);
		release_count = 1;
		assert_true(wait_for_count(&completed_count, 4));
		cl_disp_destroy(&dispatcher);
		assert_true(exit_count == expected);
		assert_thread_checks_passed();
	}
}

static void unregister_after_barrier(void *context, void *other_handle)
{
	entry_count++;
	wait_for_count(&entry_count, 2);
	cl_disp_unregister(other_handle);
	exit_count++;
}

static void two_callbacks_may_unregister_each_other(void **state)
{
	cl_disp_reg_handle_t other_handle;

	start_dispatcher(3, unregister_after_barrier);
	other_handle =
		cl_disp_register(&dispatcher, MESSAGE_ID + 1, unregister_after_barrier, nullptr);
	cl_disp_post(handle, MESSAGE_ID, other_handle, nullptr, nullptr);
	cl_disp_post(other_handle, MESSAGE_ID + 1, handle, nullptr, nullptr);
	assert_true(wait_for_count(&exit_count, 2));
	cl_disp_destroy(&dispatcher);
}

static void destroy_own_dispatcher(void *context, void *data)
{
	wait_for_release(context, data);
	cl_disp_destroy(&dispatcher);
}

static void a_callback_may_destroy_its_dispatcher(void **state)
{
	start_dispatcher(3, destroy_own_dispatcher);
	post_message(handle, 0);
	release_count = 1;
	assert_true(wait_for_count(&completed_count, 1));
}

TEST_MAIN(TEST(one_thread_delivers_in_order_and_completes_each),
	  TEST(concurrent_messages_are_delivered_exactly_once),
	  TEST(shutdown_delivers_queued_messages_and_returns),
	  TEST(unregister_waits_and_a_stale_handle_is_rejected),
	  TEST(queue_status_reports_length_and_queueing_time),
	  TEST(a_callback_may_unregister_and_shut_down),
	  TEST(unregister_in_a_callback_waits_only_with_a_second_worker),
	  TEST(two_callbacks_may_unregister_each_other),
	  TEST(a_callback_may_destroy_its_dispatcher))
