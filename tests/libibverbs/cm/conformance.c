/* Behaviour that the software connection manager shares with the kernel's on Soft-RoCE. */
#include "fixture.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

enum { NO_LISTENER = 8, CONSUMER_REJECT = 28, SIDR_UNSUPPORTED = 1, SIDR_REJECTED = 2 };
enum { DATAGRAM_QKEY = 0x01234567, GRH_SIZE = 40 };

static uint8_t pattern[256];

static void expect_private_data(const struct event_copy *copy, size_t size, size_t padded_size)
{
	uint8_t expected[256] = {};

	memcpy(expected, pattern, size);
	assert_int_equal(copy->event.param.conn.private_data_len, padded_size);
	assert_memory_equal(copy->data, expected, padded_size);
}

static void private_data_is_padded(void **state)
{
	struct cm_fixture *fixture = *state;
	struct event_copy copy =
		send_request(fixture, RDMA_PS_TCP, &(struct rdma_conn_param){ pattern, 5 });

	expect_private_data(&copy, 5, 56);
	assert_ptr_equal(copy.event.listen_id, fixture->listener);
	assert_int_equal(rdma_accept(fixture->server, &(struct rdma_conn_param){ pattern, 196 }),
			 0);
	copy = expect_event(fixture->client_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
	expect_private_data(&copy, 196, 196);
	copy = expect_event(fixture->server_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
	assert_int_equal(copy.event.param.conn.private_data_len, 0);
}

static void oversized_request_fails(void **state)
{
	struct cm_fixture *fixture = *state;

	prepare_client(fixture, RDMA_PS_TCP);
	assert_fails_with(rdma_connect(fixture->client, &(struct rdma_conn_param){ pattern, 57 }),
			  EINVAL);
}

static void oversized_accept_rejects(void **state)
{
	struct cm_fixture *fixture = *state;

	send_request(fixture, RDMA_PS_TCP, nullptr);
	assert_fails_with(rdma_accept(fixture->server, &(struct rdma_conn_param){ pattern, 197 }),
			  EINVAL);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

static void reject_delivers_private_data(void **state)
{
	struct cm_fixture *fixture = *state;
	struct event_copy copy =
		send_request(fixture, RDMA_PS_TCP, &(struct rdma_conn_param){ pattern, 56 });

	expect_private_data(&copy, 56, 56);
	assert_fails_with(rdma_reject(fixture->server, pattern, 149), EINVAL);
	assert_int_equal(rdma_reject(fixture->server, pattern, 100), 0);
	destroy_id(&fixture->server);
	copy = expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
	expect_private_data(&copy, 100, 148);
}

static void connect_without_listener(struct cm_fixture *fixture, enum rdma_port_space port_space)
{
	prepare_client(fixture, port_space);
	destroy_id(&fixture->listener);
	assert_int_equal(rdma_connect(fixture->client, &(struct rdma_conn_param){}), 0);
}

static void missing_listener_rejects(void **state)
{
	struct cm_fixture *fixture = *state;

	connect_without_listener(fixture, RDMA_PS_TCP);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, NO_LISTENER);
}

static void missing_datagram_listener_is_unreachable(void **state)
{
	struct cm_fixture *fixture = *state;

	connect_without_listener(fixture, RDMA_PS_UDP);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_UNREACHABLE, SIDR_UNSUPPORTED);
}

static void destroying_a_request_rejects(void **state)
{
	struct cm_fixture *fixture = *state;

	send_request(fixture, RDMA_PS_TCP, nullptr);
	destroy_id(&fixture->server);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

static void destroying_a_listener_rejects_unread_requests(void **state)
{
	struct cm_fixture *fixture = *state;

	prepare_client(fixture, RDMA_PS_TCP);
	assert_int_equal(rdma_connect(fixture->client, nullptr), 0);
	assert_true(is_readable(fixture->server_channel, TIMEOUT_MS));
	destroy_id(&fixture->listener);
	assert_false(is_readable(fixture->server_channel, 0));
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

static void destroying_a_client_with_an_unread_reply_rejects(void **state)
{
	struct cm_fixture *fixture = *state;

	send_request(fixture, RDMA_PS_TCP, nullptr);
	assert_int_equal(rdma_accept(fixture->server, nullptr), 0);
	assert_true(is_readable(fixture->client_channel, TIMEOUT_MS));
	assert_false(is_readable(fixture->server_channel, 50));
	destroy_id(&fixture->client);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_REJECTED, CONSUMER_REJECT);
}

static void parameters_reach_the_peer_and_the_qps(void **state)
{
	struct rdma_conn_param request = { .responder_resources = 0,
					   .initiator_depth = 4,
					   .retry_count = 5,
					   .rnr_retry_count = 6 };
	struct rdma_conn_param reply = { .responder_resources = 2,
					 .retry_count = 1,
					 .rnr_retry_count = 3 };
	struct cm_fixture *fixture = *state;
	struct rdma_conn_param param =
		send_request(fixture, RDMA_PS_TCP, &request).event.param.conn;
	struct ibv_qp_attr client, server;

	assert_int_equal(param.responder_resources, 4);
	assert_int_equal(param.initiator_depth, 0);
	assert_int_equal(param.retry_count, 5);
	assert_int_equal(param.rnr_retry_count, 6);
	assert_int_equal(param.qp_num, fixture->client->qp->qp_num);
	assert_int_equal(query_qp(fixture->client).qp_access_flags, 0);
	assert_int_equal(rdma_accept(fixture->server, &reply), 0);
	param = expect_event(fixture->client_channel, RDMA_CM_EVENT_ESTABLISHED, 0)
			.event.param.conn;
	assert_int_equal(param.responder_resources, 0);
	assert_int_equal(param.initiator_depth, 2);
	assert_int_equal(param.qp_num, fixture->server->qp->qp_num);
	client = query_qp(fixture->client);
	server = query_qp(fixture->server);
	assert_int_equal(client.retry_cnt, 5);
	assert_int_equal(server.retry_cnt, 5);
	assert_int_equal(client.rnr_retry, 3);
	assert_int_equal(server.rnr_retry, 6);
	assert_int_equal(client.timeout, 19);
	assert_int_equal(client.min_rnr_timer, 0);
	assert_int_equal(client.sq_psn, server.rq_psn);
	assert_int_equal(client.qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
	assert_int_equal(server.qp_access_flags, IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
							 IBV_ACCESS_REMOTE_ATOMIC);
}

static void connection_reports_addresses_and_transfers_data(void **state)
{
	struct cm_fixture *fixture = *state;

	establish_connection(fixture);
	assert_memory_equal(rdma_get_peer_addr(fixture->server),
			    rdma_get_local_addr(fixture->client), 8);
	assert_memory_equal(rdma_get_local_addr(fixture->server),
			    rdma_get_peer_addr(fixture->client), 8);
	assert_int_equal(fixture->client->route.num_paths, 1);
	assert_int_equal(fixture->server->route.num_paths, 1);
	transfer_message(fixture->client, fixture->server);
	transfer_message(fixture->server, fixture->client);
	assert_fails_with(rdma_notify(fixture->server, IBV_EVENT_COMM_EST), EISCONN);
}

static void notify_establishes_the_passive_side(void **state)
{
	struct cm_fixture *fixture = *state;

	send_request(fixture, RDMA_PS_TCP, nullptr);
	assert_int_equal(rdma_accept(fixture->server, nullptr), 0);
	assert_int_equal(rdma_notify(fixture->server, IBV_EVENT_COMM_EST), 0);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
}

static void disconnect_waits_for_the_peer(void **state)
{
	struct cm_fixture *fixture = *state;

	prepare_client(fixture, RDMA_PS_TCP);
	assert_fails_with(rdma_disconnect(fixture->client), EINVAL);
	destroy_id(&fixture->client);
	establish_connection(fixture);
	assert_int_equal(rdma_disconnect(fixture->client), 0);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_DISCONNECTED, 0);
	assert_int_equal(query_qp(fixture->server).qp_state, IBV_QPS_RTS);
	assert_false(is_readable(fixture->client_channel, 50));
	assert_int_equal(rdma_disconnect(fixture->server), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_DISCONNECTED, 0);
	assert_int_equal(rdma_disconnect(fixture->client), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_TIMEWAIT_EXIT, 0);
}

static void destroying_a_connected_id_disconnects(void **state)
{
	struct cm_fixture *fixture = *state;

	establish_connection(fixture);
	destroy_id(&fixture->server);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_DISCONNECTED, 0);
}

static void connect_and_pause(uint16_t port)
{
	struct rdma_cm_id *id = create_id(rdma_create_event_channel(), RDMA_PS_TCP);

	resolve_destination(id, make_address(get_host_ip(), port));
	assert_int_equal(rdma_connect(id, &(struct rdma_conn_param){ .qp_num = 1234 }), 0);
	expect_event(id->channel, RDMA_CM_EVENT_CONNECT_RESPONSE, 0);
	assert_int_equal(rdma_establish(id), 0);
	pause();
}

/* librdmacm would use the parent's device context in a child that does not execute a program. */
static void execute_client(void *port)
{
	char argument[8];

	snprintf(argument, sizeof(argument), "%u", *(uint16_t *)port);
	execl("/proc/self/exe", "cm_conformance", argument, nullptr);
	fail();
}

static void killed_peer_disconnects_and_frees_its_port(void **state)
{
	struct cm_fixture *fixture = *state;
	uint16_t port;
	pid_t pid;

	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, "0.0.0.0");
	port = get_local_port(fixture->listener);
	pid = start_child(execute_client, &port);
	fixture->server =
		expect_event(fixture->server_channel, RDMA_CM_EVENT_CONNECT_REQUEST, 0).event.id;
	create_qp(fixture->server);
	assert_int_equal(rdma_accept(fixture->server, nullptr), 0);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
	fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_bind_addr(fixture->client, rdma_get_peer_addr(fixture->server)), -1);
	kill_child(pid);
	expect_event(fixture->server_channel, RDMA_CM_EVENT_DISCONNECTED, 0);
	assert_int_equal(query_qp(fixture->server).qp_state, IBV_QPS_RTS);
	assert_int_equal(rdma_bind_addr(fixture->client, rdma_get_peer_addr(fixture->server)), 0);
}

static void send_datagram(struct rdma_cm_id *sender, struct rdma_ud_param *destination,
			  struct rdma_cm_id *receiver)
{
	uint8_t received[GRH_SIZE + sizeof(pattern)];
	struct ibv_mr *send_mr = rdma_reg_msgs(sender, pattern, sizeof(pattern));
	struct ibv_mr *recv_mr = rdma_reg_msgs(receiver, received, sizeof(received));
	struct ibv_ah *ah = ibv_create_ah(sender->pd, &destination->ah_attr);
	struct ibv_wc wc;

	assert_non_null(ah);
	assert_int_equal(destination->qkey, DATAGRAM_QKEY);
	assert_int_equal(rdma_post_recv(receiver, nullptr, received, sizeof(received), recv_mr), 0);
	assert_int_equal(rdma_post_ud_send(sender, nullptr, pattern, sizeof(pattern), send_mr, 0,
					   ah, destination->qp_num),
			 0);
	assert_int_equal(rdma_get_send_comp(sender, &wc), 1);
	assert_int_equal(rdma_get_recv_comp(receiver, &wc), 1);
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	assert_memory_equal(received + GRH_SIZE, pattern, sizeof(pattern));
	assert_int_equal(ibv_destroy_ah(ah), 0);
	assert_int_equal(rdma_dereg_mr(send_mr), 0);
	assert_int_equal(rdma_dereg_mr(recv_mr), 0);
}

static void datagram_service_is_resolved(void **state)
{
	struct cm_fixture *fixture = *state;
	struct event_copy copy =
		send_request(fixture, RDMA_PS_UDP, &(struct rdma_conn_param){ pattern, 7 });

	expect_private_data(&copy, 7, 180);
	assert_int_equal(rdma_accept(fixture->server, &(struct rdma_conn_param){ pattern, 9 }), 0);
	copy = expect_event(fixture->client_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
	expect_private_data(&copy, 9, 136);
	assert_int_equal(copy.event.param.ud.qp_num, fixture->server->qp->qp_num);
	send_datagram(fixture->client, &copy.event.param.ud, fixture->server);
	assert_false(is_readable(fixture->server_channel, 0));
}

static void datagram_reject_is_unreachable(void **state)
{
	struct cm_fixture *fixture = *state;

	send_request(fixture, RDMA_PS_UDP, &(struct rdma_conn_param){});
	assert_int_equal(rdma_reject(fixture->server, nullptr, 0), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_UNREACHABLE, SIDR_REJECTED);
}

static void skip_without_interface_address(void)
{
	if (!strcmp(get_host_ip(), "127.0.0.1"))
		skip();
}

static void multicast_join_reports_the_group(void **state)
{
	struct sockaddr_in group;
	struct cm_fixture *fixture = *state;
	struct rdma_ud_param param;

	skip_without_interface_address();
	memcpy(&group, make_address("239.1.2.3", 0), sizeof(group));
	fixture->client = create_id(fixture->client_channel, RDMA_PS_UDP);
	assert_fails_with(rdma_join_multicast(fixture->client, (struct sockaddr *)&group, nullptr),
			  EINVAL);
	assert_int_equal(rdma_bind_addr(fixture->client, make_address(get_host_ip(), 0)), 0);
	create_qp(fixture->client);
	assert_int_equal(rdma_join_multicast(fixture->client, (struct sockaddr *)&group, pattern),
			 0);
	param = expect_event(fixture->client_channel, RDMA_CM_EVENT_MULTICAST_JOIN, 0)
			.event.param.ud;
	assert_ptr_equal(param.private_data, pattern);
	assert_int_equal(param.qp_num, 0xffffff);
	assert_int_equal(param.qkey, DATAGRAM_QKEY);
	assert_true(param.ah_attr.is_global);
	assert_memory_equal(&param.ah_attr.grh.dgid.raw[13], "\1\2\3", 3);
	assert_int_equal(rdma_leave_multicast(fixture->client, (struct sockaddr *)&group), 0);
}

static void only_an_interface_address_selects_a_device(void **state)
{
	struct cm_fixture *fixture = *state;

	skip_without_interface_address();
	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, "0.0.0.0");
	assert_null(fixture->listener->verbs);
	fixture->server = create_listener(fixture->server_channel, RDMA_PS_TCP, "127.0.0.1");
	assert_null(fixture->server->verbs);
	fixture->client = create_listener(fixture->server_channel, RDMA_PS_TCP, get_host_ip());
	assert_non_null(fixture->client->verbs);
	assert_int_equal(fixture->client->port_num, 1);
}

static void conflicting_binds_fail(void **state)
{
	struct cm_fixture *fixture = *state;
	struct rdma_cm_id *id = fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	uint16_t port;

	skip_without_interface_address();
	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, get_host_ip());
	port = get_local_port(fixture->listener);
	assert_fails_with(rdma_bind_addr(id, make_address("198.51.100.77", 0)), EADDRNOTAVAIL);
	assert_fails_with(rdma_bind_addr(id, make_address(get_host_ip(), port)), EADDRINUSE);
	assert_fails_with(rdma_bind_addr(id, make_address("0.0.0.0", port)), EADDRNOTAVAIL);
	assert_fails_with(rdma_bind_addr(fixture->listener, make_address("0.0.0.0", 0)), EINVAL);
	fixture->server = create_id(fixture->server_channel, RDMA_PS_UDP);
	assert_int_equal(rdma_bind_addr(fixture->server, make_address(get_host_ip(), port)), 0);
	destroy_id(&fixture->listener);
	assert_int_equal(rdma_bind_addr(id, make_address(get_host_ip(), port)), 0);
}

static struct rdma_cm_id *bind_reusable_id(struct rdma_event_channel *channel, uint16_t port)
{
	struct rdma_cm_id *id = create_id(channel, RDMA_PS_TCP);

	assert_int_equal(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &(int){ 1 },
					 sizeof(int)),
			 0);
	assert_int_equal(rdma_bind_addr(id, make_address(get_host_ip(), port)), 0);
	return id;
}

static void reused_port_cannot_listen(void **state)
{
	struct cm_fixture *fixture = *state;

	fixture->listener = bind_reusable_id(fixture->server_channel, 0);
	fixture->client =
		bind_reusable_id(fixture->client_channel, get_local_port(fixture->listener));
	assert_fails_with(rdma_listen(fixture->listener, 0), EADDRINUSE);
	destroy_id(&fixture->client);
	assert_int_equal(rdma_listen(fixture->listener, 0), 0);
}

static void ack_timeout_option_reaches_the_qp(void **state)
{
	struct cm_fixture *fixture = *state;

	prepare_client(fixture, RDMA_PS_TCP);
	assert_int_equal(rdma_set_option(fixture->client, RDMA_OPTION_ID,
					 RDMA_OPTION_ID_ACK_TIMEOUT, &(uint8_t){ 14 }, 1),
			 0);
	connect_client(fixture);
	assert_int_equal(query_qp(fixture->client).timeout, 14);
}

static void migration_moves_unread_events(void **state)
{
	struct cm_fixture *fixture = *state;

	fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_resolve_addr(fixture->client, nullptr, make_address(get_host_ip(), 1),
					   TIMEOUT_MS),
			 0);
	assert_true(is_readable(fixture->client_channel, TIMEOUT_MS));
	assert_int_equal(rdma_migrate_id(fixture->client, fixture->server_channel), 0);
	assert_false(is_readable(fixture->client_channel, 0));
	expect_event(fixture->server_channel, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
	assert_false(is_readable(fixture->server_channel, 0));
}

static void nonblocking_channel_returns_eagain(void **state)
{
	struct cm_fixture *fixture = *state;
	struct rdma_cm_event *event;

	assert_int_equal(fcntl(fixture->client_channel->fd, F_SETFL, O_NONBLOCK), 0);
	assert_fails_with(rdma_get_cm_event(fixture->client_channel, &event), EAGAIN);
}

static struct rdma_cm_id *id_to_resolve;
static volatile sig_atomic_t signal_count;

/* The fifth signal causes an event, if `id_to_resolve` is set. */
static void count_signal(int signal_number)
{
	if (++signal_count == 5 && id_to_resolve)
		rdma_resolve_route(id_to_resolve, TIMEOUT_MS); // NOLINT(bugprone-signal-handler)
}

static int get_event_during_signals(struct rdma_event_channel *channel, int flags)
{
	struct sigaction action = { .sa_handler = count_signal, .sa_flags = flags };
	struct rdma_cm_event *event;
	int err;

	signal_count = 0;
	sigaction(SIGALRM, &action, nullptr);
	ualarm(10'000, 10'000);
	err = rdma_get_cm_event(channel, &event) ? errno : rdma_ack_cm_event(event);
	ualarm(0, 0);
	return err;
}

static void get_event_obeys_sa_restart(void **state)
{
	struct cm_fixture *fixture = *state;

	fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_resolve_addr(fixture->client, nullptr, make_address(get_host_ip(), 1),
					   TIMEOUT_MS),
			 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
	assert_int_equal(get_event_during_signals(fixture->client_channel, 0), EINTR);
	id_to_resolve = fixture->client;
	assert_int_equal(get_event_during_signals(fixture->client_channel, SA_RESTART), 0);
}

static void use_inherited_channel(void *channel)
{
	struct rdma_cm_id *id;

	assert_fails_with(rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP), EACCES);
	rdma_destroy_event_channel(channel);
	create_listener(rdma_create_event_channel(), RDMA_PS_TCP, "0.0.0.0");
}

static void forked_child_needs_a_new_channel(void **state)
{
	struct cm_fixture *fixture = *state;

	prepare_client(fixture, RDMA_PS_TCP);
	expect_child_success(start_child(use_inherited_channel, fixture->server_channel));
	connect_client(fixture);
}

static void transfer_on_new_channels(void *unused)
{
	struct cm_fixture *fixture;

	cm_fixture_setup((void **)&fixture);
	establish_connection(fixture);
	/* Soft-RoCE posts sends with write(), which the kernel denies on an inherited file. */
	if (strncmp(fixture->client->verbs->device->name, "rxe", 3) != 0)
		transfer_message(fixture->client, fixture->server);
	cm_fixture_teardown((void **)&fixture);
}

/* librdmacm gives the child the parent's device context and default PD. */
static void forked_child_connects_on_the_inherited_context(void **state)
{
	struct cm_fixture *fixture = *state;

	establish_connection(fixture);
	expect_child_success(start_child(transfer_on_new_channels, nullptr));
	transfer_message(fixture->client, fixture->server);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cm_test(private_data_is_padded),
		cm_test(oversized_request_fails),
		cm_test(oversized_accept_rejects),
		cm_test(reject_delivers_private_data),
		cm_test(missing_listener_rejects),
		cm_test(missing_datagram_listener_is_unreachable),
		cm_test(destroying_a_request_rejects),
		cm_test(destroying_a_listener_rejects_unread_requests),
		cm_test(destroying_a_client_with_an_unread_reply_rejects),
		cm_test(parameters_reach_the_peer_and_the_qps),
		cm_test(connection_reports_addresses_and_transfers_data),
		cm_test(notify_establishes_the_passive_side),
		cm_test(disconnect_waits_for_the_peer),
		cm_test(destroying_a_connected_id_disconnects),
		cm_test(killed_peer_disconnects_and_frees_its_port),
		cm_test(datagram_service_is_resolved),
		cm_test(datagram_reject_is_unreachable),
		cm_test(multicast_join_reports_the_group),
		cm_test(only_an_interface_address_selects_a_device),
		cm_test(conflicting_binds_fail),
		cm_test(reused_port_cannot_listen),
		cm_test(ack_timeout_option_reaches_the_qp),
		cm_test(migration_moves_unread_events),
		cm_test(nonblocking_channel_returns_eagain),
		cm_test(get_event_obeys_sa_restart),
		cm_test(forked_child_needs_a_new_channel),
		cm_test(forked_child_connects_on_the_inherited_context),
	};

	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = 255 - i;
	require_cm_device();
	if (argc > 1)
		connect_and_pause(strtoul(argv[1], nullptr, 10));
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
