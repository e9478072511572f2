/* Behaviour that Soft-RoCE cannot show: loopback, AF_IB, and the emulation's own rules. */
#include "fixture.h"

#include <infiniband/ib.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

static void connect_to_listener(struct cm_fixture *fixture, struct sockaddr *destination)
{
	fixture->client = create_id(fixture->client_channel, fixture->listener->ps);
	resolve_destination(fixture->client, destination);
	connect_client(fixture);
	transfer_message(fixture->client, fixture->server);
	assert_int_equal(rdma_get_local_addr(fixture->server)->sa_family, destination->sa_family);
}

static void ipv6_wildcard_accepts_both_families(void **state)
{
	struct cm_fixture *fixture = *state;
	const char *ips[] = { "::1", "127.0.0.1", "127.1.2.3", "0.0.0.0" };

	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, "::");
	for (size_t i = 0; i < ARRAY_SIZE(ips); i++) {
		connect_to_listener(fixture,
				    make_address(ips[i], get_local_port(fixture->listener)));
		destroy_id(&fixture->client);
		destroy_id(&fixture->server);
	}
}

static void listener_accepts_only_its_address(void **state)
{
	struct cm_fixture *fixture = *state;

	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, "127.0.0.1");
	fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	resolve_destination(fixture->client,
			    make_address("127.0.0.2", get_local_port(fixture->listener)));
	assert_int_equal(rdma_connect(fixture->client, &(struct rdma_conn_param){}), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, 8);
}

static void family_only_listeners_share_a_port(void **state)
{
	struct cm_fixture *fixture = *state;
	struct sockaddr *address;

	fixture->listener = create_listener(fixture->server_channel, RDMA_PS_TCP, "0.0.0.0");
	address = make_address("::", get_local_port(fixture->listener));
	fixture->server = create_id(fixture->server_channel, RDMA_PS_TCP);
	assert_fails_with(rdma_bind_addr(fixture->server, address), EADDRNOTAVAIL);
	assert_int_equal(rdma_set_option(fixture->server, RDMA_OPTION_ID, RDMA_OPTION_ID_AFONLY,
					 &(int){ 1 }, sizeof(int)),
			 0);
	assert_int_equal(rdma_bind_addr(fixture->server, address), 0);
}

static void gid_selects_its_device(void **state)
{
	struct sockaddr_ib address = { AF_IB, 0xffff, .sib_sid = htobe64(RDMA_IB_IP_PS_TCP | 7471),
				       .sib_sid_mask = UINT64_MAX };
	struct cm_fixture *fixture = *state;
	struct ibv_context **contexts = rdma_get_devices(nullptr);

	assert_int_equal(ibv_query_gid(contexts[1], 1, 0, (union ibv_gid *)&address.sib_addr), 0);
	rdma_free_devices(contexts);
	fixture->listener = create_id(fixture->server_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_bind_addr(fixture->listener, (struct sockaddr *)&address), 0);
	assert_int_equal(rdma_listen(fixture->listener, 0), 0);
	connect_to_listener(fixture, (struct sockaddr *)&address);
	assert_string_equal(fixture->client->verbs->device->name, "soft1");
	assert_string_equal(fixture->server->verbs->device->name, "soft1");
}

static void request_waits_for_a_late_listener(void **state)
{
	struct cm_fixture *fixture = *state;

	fixture->listener = create_id(fixture->server_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_bind_addr(fixture->listener, make_address("0.0.0.0", 0)), 0);
	prepare_client(fixture, RDMA_PS_TCP);
	assert_int_equal(rdma_connect(fixture->client, nullptr), 0);
	assert_int_equal(rdma_listen(fixture->listener, 0), 0);
	fixture->server =
		expect_event(fixture->server_channel, RDMA_CM_EVENT_CONNECT_REQUEST, 0).event.id;
}

static void requests_beyond_the_backlog_arrive_in_order(void **state)
{
	struct cm_fixture *fixture = *state;
	struct rdma_cm_id *clients[100];

	fixture->listener = create_id(fixture->server_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_listen(fixture->listener, 1), 0);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		clients[i] = create_id(fixture->client_channel, RDMA_PS_TCP);
		resolve_destination(clients[i],
				    make_address("127.0.0.1", get_local_port(fixture->listener)));
	}
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++)
		assert_int_equal(rdma_connect(clients[i], &(struct rdma_conn_param){ .qp_num = i }),
				 0);
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		struct rdma_cm_event event =
			expect_event(fixture->server_channel, RDMA_CM_EVENT_CONNECT_REQUEST, 0)
				.event;

		assert_int_equal(event.param.conn.qp_num, i);
		destroy_id(&event.id);
		destroy_id(&clients[i]);
	}
}

static void *receive_one_event(void *channel)
{
	struct rdma_cm_event *event;

	return (void *)(intptr_t)(rdma_get_cm_event(channel, &event) || rdma_ack_cm_event(event));
}

static void each_event_wakes_a_waiter(void **state)
{
	struct cm_fixture *fixture = *state;
	struct rdma_cm_id *ids[4];
	pthread_t threads[ARRAY_SIZE(ids)];
	void *result;

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ids[i] = create_id(fixture->client_channel, RDMA_PS_TCP);
		assert_int_equal(pthread_create(&threads[i], nullptr, receive_one_event,
						fixture->client_channel),
				 0);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_int_equal(rdma_resolve_addr(ids[i], nullptr, make_address("127.0.0.1", 1),
						   TIMEOUT_MS),
				 0);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		assert_int_equal(pthread_join(threads[i], &result), 0);
		assert_null(result);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		destroy_id(&ids[i]);
}

static void each_event_is_an_edge(void **state)
{
	struct cm_fixture *fixture = *state;
	struct epoll_event event = { EPOLLIN | EPOLLET };
	int epoll_fd = epoll_create1(0);

	assert_int_equal(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fixture->client_channel->fd, &event),
			 0);
	fixture->client = create_id(fixture->client_channel, RDMA_PS_TCP);
	fixture->server = create_id(fixture->client_channel, RDMA_PS_TCP);
	assert_int_equal(rdma_resolve_addr(fixture->client, nullptr, make_address("127.0.0.1", 1),
					   TIMEOUT_MS),
			 0);
	assert_int_equal(epoll_wait(epoll_fd, &event, 1, TIMEOUT_MS), 1);
	assert_int_equal(rdma_resolve_addr(fixture->server, nullptr, make_address("127.0.0.1", 1),
					   TIMEOUT_MS),
			 0);
	assert_int_equal(epoll_wait(epoll_fd, &event, 1, TIMEOUT_MS), 1);
	close(epoll_fd);
}

static void closing_a_channel_frees_its_ports(void **state)
{
	struct cm_fixture *fixture = *state;
	struct rdma_event_channel *channel = rdma_create_event_channel();
	uint16_t port = get_local_port(create_listener(channel, RDMA_PS_TCP, "0.0.0.0"));

	fixture->server = create_id(fixture->server_channel, RDMA_PS_TCP);
	rdma_destroy_event_channel(channel);
	assert_int_equal(rdma_bind_addr(fixture->server, make_address("0.0.0.0", port)), 0);
}

static void unanswered_disconnect_times_out(void **state)
{
	struct cm_fixture *fixture = *state;

	establish_connection(fixture);
	assert_int_equal(rdma_disconnect(fixture->client), 0);
	assert_true(is_readable(fixture->client_channel, 3 * TIMEOUT_MS));
	expect_event(fixture->client_channel, RDMA_CM_EVENT_DISCONNECTED, -ETIMEDOUT);
}

/* With an argument, runs the test that takes 69 s. */
int main(int argc, char **argv)
{
	const struct CMUnitTest long_tests[] = { cm_test(unanswered_disconnect_times_out) };
	const struct CMUnitTest tests[] = {
		cm_test(ipv6_wildcard_accepts_both_families),
		cm_test(listener_accepts_only_its_address),
		cm_test(family_only_listeners_share_a_port),
		cm_test(gid_selects_its_device),
		cm_test(request_waits_for_a_late_listener),
		cm_test(requests_beyond_the_backlog_arrive_in_order),
		cm_test(each_event_wakes_a_waiter),
		cm_test(each_event_is_an_edge),
		cm_test(closing_a_channel_frees_its_ports),
	};

	require_cm_device();
	return argc > 1 ? cmocka_run_group_tests(long_tests, nullptr, nullptr)
			: cmocka_run_group_tests(tests, nullptr, nullptr);
}
