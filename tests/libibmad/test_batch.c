/* mad_batch_query() on the libibumad mock. A response's data is its request's attribute modifier.
 */
#include "mock_umad.h"

#include <fcntl.h>
#include <infiniband/mad_batch.h>
#include <support/failing_malloc.h>
#include <support/support.h>

enum { MAX_REQUESTS = 100000, TIMEOUT_MS = 120000, SILENT_LID = 2, REDIRECT_LID = 0x321 };

static struct ibmad_port *port;
static struct mad_batch_request requests[MAX_REQUESTS];
static struct mad_batch_options options;
static struct umad_packet deferred_packets[8];
static size_t request_count, deferred_count, completed_count;
static int inflight_count, max_inflight_count;
static uint8_t attempt_counts[MAX_REQUESTS];
static uint64_t seed;

static uint32_t get_request_index(struct umad_packet *sent)
{
	return mad_get_field(sent->mad, 0, IB_MAD_ATTRMOD_F);
}

static void echo_modifier(struct umad_packet *sent)
{
	memcpy(sent->mad + IB_PC_DATA_OFFS + 4, sent->mad + MODIFIER_OFFSET, 4);
	mock_umad_post_response(sent);
}

static void track_and_echo(struct umad_packet *sent)
{
	inflight_count++;
	max_inflight_count = MAX(max_inflight_count, inflight_count);
	echo_modifier(sent);
}

static void count_completion(struct mad_batch_request *request, void *context)
{
	inflight_count--;
	++*(size_t *)context;
}

static int set_up_fixture(void **state)
{
	mock_umad_reset(state);
	mock_umad.on_send = track_and_echo;
	port = mock_umad_open_port();
	mad_rpc_set_timeout(port, TIMEOUT_MS);
	options = (struct mad_batch_options){ .on_completion = count_completion,
					      .context = &completed_count };
	request_count = deferred_count = completed_count = 0;
	inflight_count = max_inflight_count = 0;
	memset(attempt_counts, 0, sizeof(attempt_counts));
	seed = 1;
	return 0;
}

static int tear_down_fixture(void **state)
{
	mad_rpc_close_port(port);
	return 0;
}

/* Appends `count` requests, to LIDs 1 to `node_count` in turn. */
static void add_requests(int class, size_t count, int node_count)
{
	for (size_t i = 0; i < count; i++, request_count++)
		requests[request_count] =
			(struct mad_batch_request){ .dest.lid = 1 + (int)i % node_count,
						    .mgmt_class = class,
						    .attribute_id = 0x12,
						    .attribute_modifier = request_count };
}

static void run_batch(void)
{
	assert_int_equal(mad_batch_query(port, requests, request_count, &options), 0);
	assert_int_equal(completed_count, request_count);
}

static void assert_request_succeeded(size_t index)
{
	assert_int_equal(requests[index].error, 0);
	assert_memory_equal(requests[index].data + 4, &(uint32_t){ htonl(index) }, 4);
}

static void run_successful_batch(void)
{
	run_batch();
	for (size_t i = 0; i < request_count; i++)
		assert_request_succeeded(i);
}

static void record_and_echo(struct umad_packet *sent)
{
	deferred_packets[deferred_count] = *sent;
	memset(deferred_packets[deferred_count++].mad + TID_OFFSET, 0, 8);
	mock_umad_post_response(sent);
}

/* mad_transcripts compares the blocking calls' packets with the original's. */
static void packets_equal_those_of_the_blocking_calls(void **state)
{
	ib_portid_t by_lid = { .lid = 9, .sl = 3, .pkey_idx = 2 }, by_route = {};
	uint8_t data[3][IB_PC_DATA_SZ] = {};

	str2drpath(&by_route.drpath, "0,1,7", 0, 0);
	smp_mkey_set(port, 0x1122334455667788);
	mock_umad.on_send = record_and_echo;
	requests[0] = (struct mad_batch_request){ by_lid, IB_PERFORMANCE_CLASS, 0x1d, 0, 17 };
	requests[1] = (struct mad_batch_request){ by_lid, IB_SMI_CLASS, 0x15, 4 };
	requests[2] = (struct mad_batch_request){ by_route, IB_SMI_CLASS, 0x11 };
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(mad_batch_query(port, &requests[i], 1, nullptr), 0);
	assert_non_null(pma_query_via(data[0], &by_lid, 17, 0, 0x1d, port));
	assert_non_null(smp_query_via(data[1], &by_lid, 0x15, 4, 0, port));
	assert_non_null(smp_query_via(data[2], &by_route, 0x11, 0, 0, port));
	for (size_t i = 0; i < 3; i++) {
		assert_memory_equal(&deferred_packets[i], &deferred_packets[3 + i],
				    offsetof(struct umad_packet, mad) + IB_MAD_SIZE);
		assert_memory_equal(requests[i].data, data[i], IB_PC_DATA_SZ);
	}
}

static void the_default_window_is_64(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, MAX_REQUESTS, IB_MAX_UCAST_LID);
	run_successful_batch();
	assert_int_equal(max_inflight_count, 64);
	assert_int_equal(mock_umad.send_count, MAX_REQUESTS);
}

static void the_default_smp_window_is_4(void **state)
{
	add_requests(IB_SMI_CLASS, 300, 100);
	run_successful_batch();
	assert_int_equal(max_inflight_count, 4);
}

static void a_full_smp_window_does_not_delay_other_nodes(void **state)
{
	add_requests(IB_SMI_CLASS, 20, 20);
	add_requests(IB_PERFORMANCE_CLASS, 5, 5);
	for (size_t i = 20; i < request_count; i++)
		requests[i].dest.lid += 100;
	options.smp_window = 2;
	run_successful_batch();
	assert_int_equal(max_inflight_count, 2 + 5);
}

static void the_node_limit_applies_to_each_lid(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 300, 3);
	options.node_limit = 2;
	run_successful_batch();
	assert_int_equal(max_inflight_count, 3 * 2);
}

static void each_directed_route_is_a_node(void **state)
{
	static char *const routes[] = { "0", "0,1", "0,2", "0,1,2", "0,2,1" };

	add_requests(IB_SMI_DIRECT_CLASS, 50, 1);
	for (size_t i = 0; i < request_count; i++) {
		requests[i].dest.lid = 0;
		str2drpath(&requests[i].dest.drpath, routes[i % ARRAY_SIZE(routes)], 0, 0);
	}
	options.smp_window = 50;
	run_successful_batch();
	assert_int_equal(max_inflight_count, ARRAY_SIZE(routes));
}

static void respond_in_reverse_order(struct umad_packet *sent)
{
	deferred_packets[deferred_count++] = *sent;
	if (deferred_count == ARRAY_SIZE(deferred_packets))
		while (deferred_count)
			echo_modifier(&deferred_packets[--deferred_count]);
}

static void reordered_responses_reach_their_requests(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 80, 80);
	options.window = ARRAY_SIZE(deferred_packets);
	mock_umad.on_send = respond_in_reverse_order;
	run_successful_batch();
}

/* Posts a response to `sent` whose data would fail assert_request_succeeded(). */
static void post_stale_response(struct umad_packet sent)
{
	memset(sent.mad + IB_PC_DATA_OFFS, 0xee, IB_PC_DATA_SZ);
	mock_umad_post_response(&sent);
}

/* A duplicate or late response follows each result. The third attempt always succeeds. */
static void respond_randomly(struct umad_packet *sent)
{
	bool is_last_attempt = ++attempt_counts[get_request_index(sent)] == MAD_DEF_RETRIES;
	uint64_t action = is_last_attempt ? 0 : get_next_random(&seed) % 3;
	struct umad_packet original = *sent;

	if (action == 0) {
		echo_modifier(sent);
	} else if (action == 1) {
		mock_umad_post_timeout(sent);
	} else {
		mock_umad_set_redirect(sent, REDIRECT_LID);
		mock_umad_post_response(sent);
	}
	post_stale_response(original);
}

static void duplicate_and_late_responses_are_ignored(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 3000, 40);
	add_requests(IB_SMI_CLASS, 1000, 90);
	options.node_limit = 3;
	mock_umad.on_send = respond_randomly;
	run_successful_batch();
}

static void lose_first_attempts(struct umad_packet *sent)
{
	if (attempt_counts[get_request_index(sent)]++)
		echo_modifier(sent);
}

static void a_lost_response_is_retried_without_a_timeout_report(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 10, 10);
	options.timeout_ms = 1;
	mock_umad.on_send = lose_first_attempts;
	run_successful_batch();
	assert_int_equal(mock_umad.send_count, 2 * request_count);
}

static void time_out_silent_lid(struct umad_packet *sent)
{
	if (ntohs(sent->address.lid) == SILENT_LID)
		mock_umad_post_timeout(sent);
	else
		echo_modifier(sent);
}

static void a_node_is_abandoned_after_its_first_timeout(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 30, 3);
	mad_rpc_set_retries(port, 4);
	mock_umad.on_send = time_out_silent_lid;
	run_batch();
	assert_int_equal(mock_umad.send_count, 20 + 4);
	for (size_t i = 0; i < request_count; i++) {
		if (requests[i].dest.lid != SILENT_LID)
			assert_request_succeeded(i);
		else
			assert_int_equal(requests[i].error, i < 3 ? ETIMEDOUT : EHOSTUNREACH);
	}
}

static void redirect_lid_1(struct umad_packet *sent)
{
	if (ntohs(sent->address.lid) == 1)
		mock_umad_set_redirect(sent, REDIRECT_LID);
	echo_modifier(sent);
}

static void a_redirection_updates_the_destination(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 1, 1);
	mock_umad.on_send = redirect_lid_1;
	run_successful_batch();
	assert_int_equal(requests[0].dest.lid, REDIRECT_LID);
	assert_int_equal(requests[0].dest.qp, 0x123);
}

static void redirect_always(struct umad_packet *sent)
{
	mock_umad_set_redirect(sent, REDIRECT_LID);
	mock_umad_post_response(sent);
}

static void a_redirection_loop_fails_with_its_status(void **state)
{
	static const uint8_t zeros[IB_PC_DATA_SZ];

	add_requests(IB_PERFORMANCE_CLASS, 1, 1);
	mock_umad.on_send = redirect_always;
	run_batch();
	assert_int_equal(mock_umad.send_count, 17);
	assert_int_equal(requests[0].error, EIO);
	assert_int_equal(requests[0].mad_status, IB_MAD_STS_REDIRECT);
	assert_memory_equal(requests[0].data, zeros, sizeof(zeros));
}

static void an_invalid_request_fails_alone(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 7, 1);
	requests[0].mgmt_class = 0x1234;
	requests[1].dest.lid = 0;
	requests[2].dest.lid = 0x10001;
	requests[3].attribute_id = 0x10012;
	requests[4].port_select = 256;
	requests[5] = (struct mad_batch_request){ { .drpath.cnt = 64 }, IB_SMI_CLASS };
	stderr_capture_begin();
	run_batch();
	free(stderr_capture_end());
	for (size_t i = 0; i < 6; i++)
		assert_int_equal(requests[i].error, EINVAL);
	assert_request_succeeded(6);
}

static void invalid_arguments_fail_the_batch(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 1, 1);
	assert_int_equal(mad_batch_query(port, nullptr, 0, nullptr), 0);
	assert_int_equal(mad_batch_query(port, nullptr, 1, nullptr), -1);
	assert_int_equal(mad_batch_query(nullptr, requests, 1, nullptr), -1);
	options.window = MAD_BATCH_MAX_WINDOW + 1;
	assert_int_equal(mad_batch_query(port, requests, 1, &options), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(requests[0].error, EINVAL);
}

static void a_failed_send_fails_one_request(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 2, 1);
	mock_umad.fail_countdown = 1;
	run_batch();
	assert_int_equal(requests[0].error, ENETDOWN);
	assert_request_succeeded(1);
}

static void an_interrupted_read_is_repeated(void **state)
{
	add_requests(IB_PERFORMANCE_CLASS, 1, 1);
	mock_umad.fail_countdown = 2;
	run_successful_batch();
	assert_int_equal(mock_umad.fail_countdown, 0);
}

static void each_allocation_failure_is_reported(void **state)
{
	int result = -1;

	add_requests(IB_PERFORMANCE_CLASS, 2, 2);
	for (long allocation_count = 0; result; allocation_count++) {
		inject_alloc_failure(allocation_count);
		result = mad_batch_query(port, requests, request_count, nullptr);
		assert_int_equal(result, cancel_alloc_failure() ? -1 : 0);
		assert_int_equal(requests[1].error, result ? ENOMEM : 0);
	}
}

static void run_blocking_query(struct mad_batch_request *request, void *context)
{
	uint8_t data[IB_SMP_DATA_SIZE] = {};

	count_completion(request, context);
	assert_non_null(smp_query_via(data, &(ib_portid_t){ .lid = 5 }, 0x11, 77, 0, port));
	assert_int_equal(data[7], 77);
}

static void the_callback_can_use_the_port(void **state)
{
	add_requests(IB_SMI_CLASS, 40, 10);
	options.on_completion = run_blocking_query;
	run_successful_batch();
}

static void replace_descriptor(struct mad_batch_request *request, void *host_file)
{
	assert_true(dup2(fileno(host_file), mad_rpc_portid(port)) >= 0);
}

static void a_descriptor_that_the_callback_reuses_is_not_written(void **state)
{
	FILE *device_file = tmpfile(), *host_file = tmpfile();

	assert_non_null(device_file);
	assert_non_null(host_file);
	mad_rpc_close_port(port);
	mock_umad.next_fd = fcntl(fileno(device_file), F_DUPFD_CLOEXEC, 1000);
	port = mock_umad_open_port();
	mock_umad.next_fd = 0;
	add_requests(IB_SMI_CLASS, 4, 1);
	options = (struct mad_batch_options){ .window = 1,
					      .on_completion = replace_descriptor,
					      .context = host_file };
	assert_int_equal(mad_batch_query(port, requests, request_count, &options), 0);
	assert_int_equal(mock_umad.send_count, 1);
	assert_int_not_equal(requests[1].error, 0);
	close(mad_rpc_portid(port));
	mock_umad.open_port_count--;
	fclose(host_file);
	fclose(device_file);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up_fixture, tear_down_fixture)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(packets_equal_those_of_the_blocking_calls),
		TEST(the_default_window_is_64),
		TEST(the_default_smp_window_is_4),
		TEST(a_full_smp_window_does_not_delay_other_nodes),
		TEST(the_node_limit_applies_to_each_lid),
		TEST(each_directed_route_is_a_node),
		TEST(reordered_responses_reach_their_requests),
		TEST(duplicate_and_late_responses_are_ignored),
		TEST(a_lost_response_is_retried_without_a_timeout_report),
		TEST(a_node_is_abandoned_after_its_first_timeout),
		TEST(a_redirection_updates_the_destination),
		TEST(a_redirection_loop_fails_with_its_status),
		TEST(an_invalid_request_fails_alone),
		TEST(invalid_arguments_fail_the_batch),
		TEST(a_failed_send_fails_one_request),
		TEST(an_interrupted_read_is_repeated),
		TEST(each_allocation_failure_is_reported),
		TEST(the_callback_can_use_the_port),
		TEST(a_descriptor_that_the_callback_reuses_is_not_written),
	};

	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
