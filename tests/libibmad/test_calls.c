/* RPC calls on the libibumad mock, in cases where Understudy differs from the reference. */
#include "mock_umad.h"

#include <fcntl.h>
#include <support/failing_malloc.h>
#include <support/support.h>
#include <unistd.h>

static struct ibmad_port *port;
static ib_portid_t dest;
static uint8_t data[1024];

static int set_up_fixture(void **state)
{
	mock_umad_reset(state);
	port = mock_umad_open_port();
	dest = (ib_portid_t){ .lid = 5 };
	memset(data, 0, sizeof(data));
	return 0;
}

static int tear_down_fixture(void **state)
{
	mad_rpc_close_port(port);
	return mock_umad.open_port_count;
}

static bool query_node_info(void)
{
	return smp_query_via(data, &dest, IB_ATTR_NODE_INFO, 0, 20, port);
}

static void an_unresponsive_peer_is_retried_and_times_out(void **state)
{
	mock_umad.on_send = mock_umad_post_timeout;
	mad_rpc_set_retries(port, 4);
	assert_false(query_node_info());
	assert_int_equal(errno, ETIMEDOUT);
	assert_int_equal(mock_umad.send_count, 4);
}

/* The offsets are those of rdma-core 66. */
static void the_sa_key_is_sent_as_sm_key(void **state)
{
	static const uint8_t key[] = { 1, 2, 3, 4, 5, 6, 7, 8 }, zeros[sizeof(key)];
	uint8_t sent[IB_MAD_SIZE];

	assert_int_equal(sa_key_get(port), 0);
	smp_mkey_set(port, 0x99);
	sa_key_set(port, 0x0102030405060708);
	assert_int_equal(sa_key_get(port), 0x0102030405060708);
	assert_int_equal(smp_mkey_get(port), 0x99);
	madrpc_save_mad(sent, sizeof(sent));
	assert_int_equal(ib_node_query_via(port, 1, &dest, data), 0);
	assert_memory_equal(sent + 36, key, sizeof(key));
	assert_memory_equal(sent + 24, zeros, sizeof(zeros));
}

static void drop_packet(struct umad_packet *sent)
{
}

static void unmatched_responses_do_not_extend_the_timeout(void **state)
{
	mock_umad.on_send = drop_packet;
	mock_umad.repeated_packet =
		&(struct umad_packet){ .length = IB_MAD_SIZE, .mad[METHOD_OFFSET] = 0x81 };
	assert_false(query_node_info());
	assert_int_equal(errno, ETIMEDOUT);
}

/* Posts a request and a response of another class with the same TID, then the real response. */
static void post_mismatches_then_response(struct umad_packet *sent)
{
	struct umad_packet mismatch = *sent;

	mismatch.mad[64] = 'Q';
	mock_umad_post_packet(&mismatch);
	mismatch.mad[CLASS_OFFSET] = IB_PERFORMANCE_CLASS;
	mock_umad_post_response(&mismatch);
	sent->mad[64] = 'R';
	mock_umad_post_response(sent);
}

static void only_a_response_of_the_same_class_matches(void **state)
{
	uint8_t *request;

	mock_umad.on_send = post_mismatches_then_response;
	assert_true(query_node_info());
	assert_int_equal(data[0], 'R');

	/* The received request is queued, and the response of the other class was dropped. */
	request = mad_receive_via(nullptr, 1, port);
	assert_non_null(request);
	assert_int_equal(request[umad_size() + 64], 'Q');
	assert_null(mad_receive_via(request, 1, port));
	mad_free(request);
}

static void a_call_queues_the_response_to_an_earlier_send(void **state)
{
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET };
	uint64_t umad[40];

	assert_int_equal(mad_send_via(&rpc, &dest, nullptr, nullptr, port), 0);
	assert_true(query_node_info());
	assert_non_null(mad_receive_via(umad, 1, port));
	assert_int_equal((uint32_t)mad_get_field64(umad_get_mad(umad), 0, IB_MAD_TRID_F), rpc.trid);
}

static void respond_without_response_bit(struct umad_packet *sent)
{
	bool trap = sent->mad[METHOD_OFFSET] == IB_MAD_METHOD_TRAP;

	sent->mad[METHOD_OFFSET] = trap ? IB_MAD_METHOD_TRAP_REPRESS : IB_MAD_METHOD_SEND;
	sent->mad[MODIFIER_OFFSET + 3] |= !trap;
	mock_umad_post_packet(sent);
}

static void trap_repress_and_baseboard_send_are_responses(void **state)
{
	mock_umad.on_send = respond_without_response_bit;
	assert_non_null(bm_call_via(data, &dest, &(ib_bm_call_t){ IB_MAD_METHOD_TRAP }, port));
	assert_non_null(bm_call_via(data, &dest, &(ib_bm_call_t){ IB_MAD_METHOD_GET }, port));
}

static void flood_with_requests(struct umad_packet *sent)
{
	struct umad_packet request = { .length = IB_MAD_SIZE,
				       .mad[METHOD_OFFSET] = IB_MAD_METHOD_GET };

	for (int i = 0; i < 1100; i++) {
		mad_set_field(request.mad, 0, IB_MAD_ATTRMOD_F, i);
		mock_umad_post_packet(&request);
	}
	mock_umad_post_response(sent);
}

static void the_newest_1024_requests_are_queued(void **state)
{
	void *umad = mad_alloc();

	mock_umad.on_send = flood_with_requests;
	assert_non_null(smp_query_via(data, &dest, IB_ATTR_NODE_INFO, 0, 60000, port));
	for (int i = 1100 - 1024; i < 1090; i++) { /* the remainder are freed with the port */
		assert_non_null(mad_receive_via(umad, 1, port));
		assert_int_equal(mad_get_field(umad_get_mad(umad), 0, IB_MAD_ATTRMOD_F), i);
	}
	mad_free(umad);
}

static int redirect_lid;

static void respond_with_redirect(struct umad_packet *sent)
{
	mock_umad_set_redirect(sent, redirect_lid);
	mock_umad_post_response(sent);
}

static void a_redirection_loop_terminates(void **state)
{
	int status;

	mock_umad.on_send = respond_with_redirect;
	redirect_lid = 5;
	assert_null(cc_query_status_via(data, &dest, 1, 0, 0, &status, port, 0));
	assert_int_equal(errno, EIO);
	assert_int_equal(status, IB_MAD_STS_REDIRECT);
	assert_int_equal(mock_umad.send_count, 17);
}

static void a_gid_redirection_does_not_modify_the_destination(void **state)
{
	mock_umad.on_send = respond_with_redirect;
	redirect_lid = 0;
	assert_null(pma_query_via(data, &dest, 1, 0, IB_GSI_PORT_COUNTERS, port));
	assert_int_equal(dest.lid, 5);
}

static int response_length, rmpp_version;

static void respond_with_table(struct umad_packet *sent)
{
	for (int i = 24; i < response_length; i++)
		sent->mad[i] = i % 251;
	sent->mad[24] = rmpp_version;
	sent->mad[26] = IB_RMPP_FLAG_ACTIVE | IB_RMPP_FLAG_FIRST;
	sent->length = response_length;
	mock_umad_post_response(sent);
}

static bool get_table(int length, int data_size)
{
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS,
			 .method = IB_MAD_METHOD_GET_TABLE,
			 .dataoffs = IB_SA_DATA_OFFS,
			 .datasz = data_size };

	mock_umad.on_send = respond_with_table;
	response_length = length;
	memset(data, 0xff, sizeof(data));
	return mad_rpc_rmpp(port, &rpc, &dest, &(ib_rmpp_hdr_t){}, data);
}

static void a_multi_segment_response_is_reassembled(void **state)
{
	rmpp_version = 1;
	assert_true(get_table(856, 900));
	for (int i = 0; i < 800; i++)
		assert_int_equal(data[i], (IB_SA_DATA_OFFS + i) % 251);
	assert_int_equal(data[800], 0xff);
}

static void a_short_response_is_padded_with_zeros(void **state)
{
	static const uint8_t zeros[IB_SA_DATA_SIZE - 64];

	rmpp_version = 1;
	assert_true(get_table(IB_SA_DATA_OFFS + 64, IB_SA_DATA_SIZE));
	assert_memory_equal(data + 64, zeros, sizeof(zeros));
}

static void an_oversized_response_does_not_block_the_port(void **state)
{
	rmpp_version = 1;
	assert_false(get_table(856, 799));
	assert_int_equal(errno, ENOSPC);
	assert_true(get_table(IB_MAD_SIZE, IB_SA_DATA_SIZE));

	mock_umad_post_packet(&(struct umad_packet){ .length = 600 });
	mock_umad_post_packet(&(struct umad_packet){ .length = IB_MAD_SIZE });
	assert_null(mad_receive_via(nullptr, 1, port));
	assert_int_equal(errno, ENOSPC);
	assert_non_null(mad_receive_via(&(uint64_t[40]){}, 1, port));
}

static void allocation_failure_for_a_long_response_fails_one_call(void **state)
{
	rmpp_version = 1;
	inject_alloc_failure(0);
	assert_false(get_table(856, 900));
	assert_true(cancel_alloc_failure());
	assert_int_equal(errno, ENOMEM);
	assert_true(get_table(856, 900));
}

static void an_unknown_rmpp_version_is_rejected(void **state)
{
	rmpp_version = 2;
	assert_false(get_table(856, 900));
	assert_int_equal(errno, EPROTO);
}

static void data_outside_the_mad_is_rejected_or_truncated(void **state)
{
	static const int invalid_cases[][2] = {
		{ -1, 8 }, { 257, 0 }, { 64, -1 }, { 1 << 30, 1 << 30 }
	};
	uint8_t *exact_buffer = alloc_guarded_buffer(IB_PC_DATA_SZ);
	ib_rpc_t rpc = { .mgtclass = IB_PERFORMANCE_CLASS, .method = IB_MAD_METHOD_GET };

	for (size_t i = 0; i < ARRAY_SIZE(invalid_cases); i++) {
		rpc.dataoffs = invalid_cases[i][0];
		rpc.datasz = invalid_cases[i][1];
		assert_null(mad_rpc(port, &rpc, &dest, nullptr, data));
		assert_null(mad_rpc(port, &rpc, &dest, data, nullptr));
		assert_null(mad_rpc_rmpp(port, &rpc, &dest, nullptr, data));
		assert_int_equal(mad_send_via(&rpc, &dest, nullptr, data, port), -1);
		assert_int_equal(errno, EINVAL);
	}
	assert_int_equal(mock_umad.send_count, 0);

	rpc.dataoffs = IB_PC_DATA_OFFS;
	rpc.datasz = 100000;
	assert_non_null(mad_rpc(port, &rpc, &dest, exact_buffer, exact_buffer));
	assert_non_null(
		performance_reset_via(exact_buffer, &dest, 1, 0, 0, IB_GSI_PORT_COUNTERS, port));
	free_guarded_buffer(exact_buffer, IB_PC_DATA_SZ);
}

static struct umad_packet last_sent;

static void record_sent_packet(struct umad_packet *sent)
{
	last_sent = *sent;
}

static void a_response_preserves_pkey_index_and_transaction_id_zero(void **state)
{
	struct umad_packet request = { .length = IB_MAD_SIZE,
				       .address.pkey_index = 5,
				       .mad = { [CLASS_OFFSET] = IB_CC_CLASS,
						[METHOD_OFFSET] = 1 } };
	void *umad;

	mock_umad.on_send = record_sent_packet;
	mock_umad_post_packet(&request);
	umad = mad_receive_via(nullptr, 1, port);
	assert_int_equal(mad_respond_via(umad, nullptr, 0, port), 0);
	assert_int_equal(last_sent.address.pkey_index, 5);
	assert_int_equal(mad_get_field64(last_sent.mad, 0, IB_MAD_TRID_F), 0);
	assert_int_equal(mad_get_field64(last_sent.mad, 0, IB_CC_CCKEY_F), 0);
	assert_int_equal(mad_respond_via(umad, nullptr, 0, nullptr), -1);
	mad_free(umad);
}

static void malformed_addresses_send_no_query(void **state)
{
	static const struct {
		enum MAD_DEST dest_type;
		char *text;
	} invalid_cases[] = {
		{ IB_DEST_GUID, "0002c90300000051" },
		{ IB_DEST_GUID, "0x0002:c903:0000:0051" },
		{ IB_DEST_GUID, "0011750000701234" },
		{ IB_DEST_GUID, "-1" },
		{ IB_DEST_GUID, "0x10002c90300000051" },
		{ IB_DEST_GUID, "0" },
		{ IB_DEST_DRSLID, "33" },
		{ IB_DEST_DRSLID, "33x0,1" },
		{ IB_DEST_DRSLID, "65569 0,1" },
		{ IB_DEST_GID, "fe80::1 2" },
		{ IB_DEST_GID, "fe80:::1" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(invalid_cases); i++) {
		assert_int_equal(ib_resolve_portid_str_via(&dest, invalid_cases[i].text,
							   invalid_cases[i].dest_type, nullptr,
							   port),
				 -1);
		assert_int_equal(errno, EINVAL);
	}
	assert_int_equal(mock_umad.send_count, 0);
	assert_int_equal(ib_resolve_portid_str_via(&dest, "33 0,x", IB_DEST_DRSLID, nullptr, port),
			 -1);
	assert_int_equal(ib_resolve_portid_str_via(&dest, " fe80::1\r\n", IB_DEST_GID,
						   &(ib_portid_t){ .lid = 1 }, port),
			 0);
}

static void calls_without_an_open_port_fail(void **state)
{
	assert_int_equal(madrpc_portid(), -1);
	assert_int_equal(mad_class_agent(IB_SMI_CLASS), -1);
	assert_null(smp_query(data, &dest, IB_ATTR_NODE_INFO, 0, 0));
	assert_null(smp_query_via(data, &dest, IB_ATTR_NODE_INFO, 0, 0, nullptr));
	assert_null(mad_receive_via(nullptr, 1, nullptr));
	mad_rpc_set_timeout(nullptr, 7);
	mad_rpc_set_retries(nullptr, 7);
	smp_mkey_set(nullptr, 7);
	sa_key_set(nullptr, 7);
	assert_int_equal(mad_get_timeout(nullptr, 0), madrpc_def_timeout());
	assert_int_equal(mad_get_retries(nullptr), madrpc_set_retries(0));
	assert_int_equal(smp_mkey_get(nullptr), 0);
	assert_int_equal(sa_key_get(nullptr), 0);
	assert_int_equal(mad_rpc_portid(nullptr), -1);
	assert_int_equal(mad_rpc_class_agent(nullptr, IB_SMI_CLASS), -1);
	assert_int_equal(mock_umad.send_count, 0);
}

static void classes_out_of_range_are_rejected(void **state)
{
	for (int class = -1; class < 100000; class = 256 + class * 100 + 100) {
		assert_int_equal(mad_register_server_via(class, 0, nullptr, 0, port), -1);
		assert_int_equal(mad_rpc_class_agent(port, class), -1);
		assert_null(mad_rpc_open_port(nullptr, 0, &class, 1));
		assert_int_equal(errno, EINVAL);
	}
	assert_null(mad_rpc_open_port(nullptr, 0, nullptr, -1));
}

static void the_process_timeout_reads_back(void **state)
{
	assert_int_equal(madrpc_def_timeout(), MAD_DEF_TIMEOUT_MS);
	madrpc_set_timeout(250);
	assert_int_equal(madrpc_def_timeout(), 250);
	madrpc_set_timeout(MAD_DEF_TIMEOUT_MS);
}

static void an_open_reads_the_debug_level(void **state)
{
	setenv("LIBIBMAD_DEBUG_LEVEL", "2", 1);
	mad_rpc_close_port(mock_umad_open_port());
	unsetenv("LIBIBMAD_DEBUG_LEVEL");
	assert_int_equal(ibdebug, 2);
	ibdebug = 0;
}

/* Opens and closes a port and a port pair. Returns 0, or the errno value of a failure. */
static int open_port_and_pair(void)
{
	int classes[] = { IB_SMI_CLASS, IB_SA_CLASS };
	struct ibmad_port *single = mad_rpc_open_port(nullptr, 0, classes, 2);
	struct ibmad_ports_pair *pair =
		single ? mad_rpc_open_port2(nullptr, 0, classes, 2, 1) : nullptr;
	int err = pair ? 0 : errno;

	assert_true(pair || err);
	if (pair) {
		assert_true(mad_rpc_class_agent(pair->smi.port, IB_SMI_CLASS) >= 0);
		assert_true(mad_rpc_class_agent(pair->gsi.port, IB_SA_CLASS) >= 0);
		assert_int_equal(mad_rpc_class_agent(pair->gsi.port, IB_SMI_CLASS), -1);
	}
	mad_rpc_close_port2(pair);
	mad_rpc_close_port(single);
	assert_int_equal(mock_umad.open_port_count, 1);
	return err;
}

static void each_failure_within_an_open_is_an_error(void **state)
{
	int allocation_count = 0, call_count = 0, err;

	do {
		inject_alloc_failure(allocation_count++);
		err = open_port_and_pair();
		assert_int_equal(err, cancel_alloc_failure() ? ENOMEM : 0);
	} while (err);
	do {
		mock_umad.fail_countdown = ++call_count;
		err = open_port_and_pair();
		assert_int_equal(!err, mock_umad.fail_countdown);
	} while (err);
	assert_true(allocation_count > 4);
	assert_true(call_count > 9);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up_fixture, tear_down_fixture)

static void a_reused_descriptor_is_neither_written_nor_closed(void **state)
{
	FILE *device_file = tmpfile(), *host_file = tmpfile();
	int fd, open_port_count;
	ib_portid_t destination = { .lid = 1 };
	struct ibmad_port *reused_port;

	assert_non_null(device_file);
	assert_non_null(host_file);
	fd = fcntl(fileno(device_file), F_DUPFD_CLOEXEC, 1000);
	mock_umad.next_fd = fd;
	reused_port = mock_umad_open_port();
	mock_umad.next_fd = 0;
	open_port_count = mock_umad.open_port_count;
	assert_non_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, reused_port));
	assert_int_equal(dup2(fileno(host_file), fd), fd);
	assert_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, reused_port));
	assert_int_equal(mock_umad.send_count, 1);
	mad_rpc_close_port(reused_port);
	assert_int_equal(mock_umad.open_port_count, open_port_count);
	mock_umad.open_port_count--;
	close(fd);
	fclose(host_file);
	fclose(device_file);
}

/* The second query is validated by the descriptor's tag, which second_port's also has. */
static void a_descriptor_reused_by_another_port_is_not_written(void **state)
{
	FILE *first_file = tmpfile(), *second_file = tmpfile();
	ib_portid_t destination = { .lid = 1 };
	struct ibmad_port *first_port, *second_port;
	int fd;

	assert_non_null(first_file);
	assert_non_null(second_file);
	mock_umad.next_fd = fd = fcntl(fileno(first_file), F_DUPFD_CLOEXEC, 1000);
	first_port = mock_umad_open_port();
	assert_non_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, first_port));
	assert_non_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, first_port));
	assert_int_equal(dup2(fileno(second_file), fd), fd);
	second_port = mock_umad_open_port();
	mock_umad.next_fd = 0;
	assert_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, first_port));
	assert_non_null(smp_query_via(data, &destination, IB_ATTR_NODE_INFO, 0, 0, second_port));
	assert_int_equal(mock_umad.send_count, 3);
	mad_rpc_close_port(first_port);
	mad_rpc_close_port(second_port);
	mock_umad.open_port_count--;
	close(fd);
	fclose(second_file);
	fclose(first_file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_unresponsive_peer_is_retried_and_times_out),
		TEST(the_sa_key_is_sent_as_sm_key),
		TEST(unmatched_responses_do_not_extend_the_timeout),
		TEST(only_a_response_of_the_same_class_matches),
		TEST(a_call_queues_the_response_to_an_earlier_send),
		TEST(trap_repress_and_baseboard_send_are_responses),
		TEST(the_newest_1024_requests_are_queued),
		TEST(a_redirection_loop_terminates),
		TEST(a_gid_redirection_does_not_modify_the_destination),
		TEST(a_multi_segment_response_is_reassembled),
		TEST(a_short_response_is_padded_with_zeros),
		TEST(an_oversized_response_does_not_block_the_port),
		TEST(allocation_failure_for_a_long_response_fails_one_call),
		TEST(an_unknown_rmpp_version_is_rejected),
		TEST(data_outside_the_mad_is_rejected_or_truncated),
		TEST(a_response_preserves_pkey_index_and_transaction_id_zero),
		TEST(malformed_addresses_send_no_query),
		TEST(calls_without_an_open_port_fail),
		TEST(a_reused_descriptor_is_neither_written_nor_closed),
		TEST(a_descriptor_reused_by_another_port_is_not_written),
		TEST(classes_out_of_range_are_rejected),
		TEST(the_process_timeout_reads_back),
		TEST(an_open_reads_the_debug_level),
		TEST(each_failure_within_an_open_is_an_error),
	};

	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
