/* Thread safety: a shared port, unique transaction ids and thread-local text buffers. */
#include "mock_umad.h"

#include <infiniband/mad_batch.h>
#include <support/support.h>

#include <pthread.h>
#include <sched.h>

enum { THREAD_COUNT = 8, ROUNDS = 100, TIMEOUT_MS = 120000, IDS_PER_THREAD = 50000 };

static struct ibmad_port *port;
static atomic_int success_count;

static int set_up_fixture(void **state)
{
	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	mock_umad_reset(state);
	port = mock_umad_open_port();
	mad_rpc_set_timeout(port, TIMEOUT_MS);
	success_count = 0;
	return 0;
}

static int tear_down_fixture(void **state)
{
	mad_rpc_close_port(port);
	return 0;
}

static pthread_t start_thread(void *(*thread_function)(void *), intptr_t argument)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, nullptr, thread_function, (void *)argument), 0);
	return thread;
}

static void *join_thread(pthread_t thread)
{
	void *result;

	assert_int_equal(pthread_join(thread, &result), 0);
	return result;
}

static void run_threads(void *(*thread_function)(void *))
{
	pthread_t threads[THREAD_COUNT];

	for (int i = 0; i < THREAD_COUNT; i++)
		threads[i] = start_thread(thread_function, i);
	for (int i = 0; i < THREAD_COUNT; i++)
		join_thread(threads[i]);
}

static void wait_for_count(atomic_int *count, int expected)
{
	while (*count < expected)
		usleep(200);
}

/* Responds with the request's attribute modifier as the data. */
static void echo_modifier(struct umad_packet *sent)
{
	memcpy(sent->mad + IB_SMP_DATA_OFFS, sent->mad + MODIFIER_OFFSET, 4);
	mock_umad_post_response(sent);
}

static bool query_and_verify(uint32_t modifier, unsigned int timeout)
{
	uint32_t data[IB_SMP_DATA_SIZE / 4] = {};

	return smp_query_via(data, &(ib_portid_t){ .lid = 5 }, 0x11, modifier, timeout, port) &&
	       ntohl(data[0]) == modifier;
}

static void *run_queries(void *index)
{
	for (int round = 0; round < ROUNDS; round++)
		success_count += query_and_verify((intptr_t)index * ROUNDS + round, 0);
	return nullptr;
}

static pthread_mutex_t pending_lock = PTHREAD_MUTEX_INITIALIZER;
static struct umad_packet pending_requests[THREAD_COUNT];
static atomic_int pending_count;

/* Defers responses until every thread has a request in flight, then posts them in reverse. */
static void respond_in_reverse_order(struct umad_packet *sent)
{
	pthread_mutex_lock(&pending_lock);
	pending_requests[pending_count++] = *sent;
	if (pending_count == THREAD_COUNT)
		while (pending_count)
			echo_modifier(&pending_requests[--pending_count]);
	pthread_mutex_unlock(&pending_lock);
}

static void eight_concurrent_requests_each_get_their_response(void **state)
{
	mock_umad.on_send = respond_in_reverse_order;
	run_threads(run_queries);
	assert_int_equal(success_count, THREAD_COUNT * ROUNDS);
	assert_int_equal(mock_umad.send_count, THREAD_COUNT * ROUNDS);
}

static void time_out_first_attempts(struct umad_packet *sent)
{
	static thread_local bool is_first_attempt;

	is_first_attempt = !is_first_attempt;
	if (is_first_attempt)
		mock_umad_post_timeout(sent);
	else
		echo_modifier(sent);
	sched_yield();
}

static void each_thread_retries_its_own_timeouts(void **state)
{
	mock_umad.on_send = time_out_first_attempts;
	run_threads(run_queries);
	assert_int_equal(success_count, THREAD_COUNT * ROUNDS);
	assert_int_equal(mock_umad.send_count, 2 * THREAD_COUNT * ROUNDS);
}

static void loop_back_packet(struct umad_packet *sent)
{
	mock_umad_post_packet(sent);
}

static void *serve_requests(void *count)
{
	uint64_t umad[40];

	for (intptr_t i = 0; i < (intptr_t)count && mad_receive_via(umad, -1, port); i++) {
		uint8_t *mad = umad_get_mad(umad);

		memcpy(mad + IB_SMP_DATA_OFFS, mad + MODIFIER_OFFSET, 4);
		mad_respond_via(umad, nullptr, 0, port);
	}
	return nullptr;
}

static void servers_and_their_clients_share_a_port(void **state)
{
	pthread_t servers[2];

	mock_umad.on_send = loop_back_packet;
	for (int i = 0; i < 2; i++)
		servers[i] = start_thread(serve_requests, THREAD_COUNT * ROUNDS / 2);
	run_threads(run_queries);
	for (int i = 0; i < 2; i++)
		join_thread(servers[i]);
	assert_int_equal(success_count, THREAD_COUNT * ROUNDS);
}

static void defer_response(struct umad_packet *sent)
{
	pending_requests[0] = *sent;
	pending_count = 1;
}

static void *run_single_query(void *timeout)
{
	return (void *)(intptr_t)query_and_verify(7, (intptr_t)timeout);
}

/* The server thread becomes the port's reader, so a client blocks on its condition variable. */
static pthread_t start_reading_server(void)
{
	pthread_t server = start_thread(serve_requests, 1);

	mock_umad.on_send = defer_response;
	pending_count = 0;
	wait_for_count(&mock_umad.blocked_reader_count, 1);
	return server;
}

static void cancel_thread(pthread_t thread)
{
	pthread_cancel(thread);
	assert_ptr_equal(join_thread(thread), PTHREAD_CANCELED);
}

static void a_waiter_times_out_while_another_thread_reads(void **state)
{
	pthread_t server = start_reading_server();

	assert_false(query_and_verify(7, 20));
	assert_int_equal(errno, ETIMEDOUT);
	cancel_thread(server);
}

static void a_waiter_replaces_a_cancelled_reader(void **state)
{
	pthread_t server = start_reading_server(), client = start_thread(run_single_query, -1);

	wait_for_count(&pending_count, 1);
	cancel_thread(server);
	wait_for_count(&mock_umad.blocked_reader_count, 1);
	echo_modifier(&pending_requests[0]);
	assert_non_null(join_thread(client));
}

static void the_port_is_usable_after_a_waiter_is_cancelled(void **state)
{
	pthread_t server = start_reading_server(), client = start_thread(run_single_query, 0);

	wait_for_count(&pending_count, 1);
	cancel_thread(client);
	cancel_thread(server);
	mock_umad.on_send = echo_modifier;
	assert_true(query_and_verify(1, 0));
}

/* The port is intentionally not freed. This reference suppresses the leak checker's report. */
static struct ibmad_port *volatile closed_port;

static void pending_calls_fail_when_the_port_is_closed(void **state)
{
	pthread_t server = start_reading_server(), client = start_thread(run_single_query, 0);

	wait_for_count(&pending_count, 1);
	closed_port = port;
	mad_rpc_close_port(port);
	mock_umad_post_timeout(&pending_requests[0]);
	assert_null(join_thread(client));
	join_thread(server);
	assert_int_equal(mock_umad.send_count, 1);
	port = nullptr;
}

static uint32_t ids[THREAD_COUNT * IDS_PER_THREAD];

static void *allocate_transaction_ids(void *index)
{
	for (int i = 0; i < IDS_PER_THREAD; i++)
		ids[(intptr_t)index * IDS_PER_THREAD + i] = mad_trid();
	return nullptr;
}

static void transaction_ids_are_distinct(void **state)
{
	static bool seen[THREAD_COUNT * IDS_PER_THREAD];
	uint32_t first = mad_trid() + 1;

	run_threads(allocate_transaction_ids);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		assert_in_range(ids[i] - first, 0, ARRAY_SIZE(seen) - 1);
		assert_false(seen[ids[i] - first]);
		seen[ids[i] - first] = true;
	}
}

/* This must be the first test, since only the first mad_trid() call seeds the counter. */
static void transaction_ids_do_not_advance_the_random_sequence(void **state)
{
	long expected;

	srandom(7);
	expected = random();
	srandom(7);
	assert_in_range(mad_trid(), 1, UINT32_MAX);
	assert_int_equal(random(), expected);
}

static void *format_lid(void *lid)
{
	return portid2str(&(ib_portid_t){ .lid = (intptr_t)lid });
}

static void each_thread_has_its_own_address_text(void **state)
{
	const char *main_thread_text = format_lid((void *)11);

	join_thread(start_thread(format_lid, 22));
	assert_string_equal(main_thread_text, "Lid 11");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up_fixture, tear_down_fixture)

/* Returns the errno value of the batch. Each correct result increments success_count. */
static void *run_batch(void *index)
{
	struct mad_batch_request requests[ROUNDS];

	for (int i = 0; i < ROUNDS; i++)
		requests[i] = (struct mad_batch_request){
			{ .lid = 1 + i % 10 }, IB_SMI_CLASS, 0x11, (intptr_t)index * ROUNDS + i
		};
	if (mad_batch_query(port, requests, ROUNDS, nullptr))
		return (void *)(intptr_t)errno;
	for (int i = 0; i < ROUNDS; i++)
		success_count += !memcmp(requests[i].data,
					 &(uint32_t){ htonl(requests[i].attribute_modifier) }, 4);
	return nullptr;
}

static void *run_batch_or_queries(void *index)
{
	return (intptr_t)index % 2 ? run_batch(index) : run_queries(index);
}

static void echo_modifier_and_yield(struct umad_packet *sent)
{
	echo_modifier(sent);
	sched_yield();
}

static void batches_and_blocking_calls_share_a_port(void **state)
{
	mock_umad.on_send = echo_modifier_and_yield;
	run_threads(run_batch_or_queries);
	assert_int_equal(success_count, THREAD_COUNT * ROUNDS);
	assert_int_equal(mock_umad.send_count, THREAD_COUNT * ROUNDS);
}

static void keep_first_request(struct umad_packet *sent)
{
	if (mock_umad.send_count == 1)
		pending_requests[0] = *sent;
}

static void cancelled_batches_leave_the_port_usable(void **state)
{
	pthread_t reader, follower;

	mock_umad.on_send = keep_first_request;
	reader = start_thread(run_batch, 0);
	wait_for_count(&mock_umad.blocked_reader_count, 1);
	follower = start_thread(run_batch, 1);
	wait_for_count(&mock_umad.send_count, 2 * 4);
	cancel_thread(follower);
	cancel_thread(reader);
	mock_umad.on_send = echo_modifier;
	echo_modifier(&pending_requests[0]);
	assert_true(query_and_verify(7, 0));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(transaction_ids_do_not_advance_the_random_sequence),
		TEST(transaction_ids_are_distinct),
		TEST(each_thread_has_its_own_address_text),
		TEST(eight_concurrent_requests_each_get_their_response),
		TEST(each_thread_retries_its_own_timeouts),
		TEST(servers_and_their_clients_share_a_port),
		TEST(a_waiter_times_out_while_another_thread_reads),
		TEST(a_waiter_replaces_a_cancelled_reader),
		TEST(the_port_is_usable_after_a_waiter_is_cancelled),
		TEST(pending_calls_fail_when_the_port_is_closed),
		TEST(batches_and_blocking_calls_share_a_port),
		TEST(cancelled_batches_leave_the_port_usable),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
