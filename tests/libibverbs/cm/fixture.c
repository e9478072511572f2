#include "fixture.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void require_cm_device(void)
{
	const char *expected = getenv("CM_DEVICE");
	int device_count = 0;
	struct ibv_context **contexts = rdma_get_devices(&device_count);

	require_library_loaded_from("libibverbs.so.1", getenv("OUR_LIBDIR"));
	if (!expected || !device_count || strcmp(contexts[0]->device->name, expected) != 0) {
		fprintf(stderr, "librdmacm's first device is not CM_DEVICE\n");
		exit(1);
	}
	rdma_free_devices(contexts);
}

int cm_fixture_setup(void **state)
{
	struct cm_fixture *fixture = *state = calloc(1, sizeof(*fixture));

	assert_non_null(fixture);
	fixture->client_channel = rdma_create_event_channel();
	assert_non_null(fixture->client_channel);
	fixture->server_channel = rdma_create_event_channel();
	assert_non_null(fixture->server_channel);
	return 0;
}

int cm_fixture_teardown(void **state)
{
	struct cm_fixture *fixture = *state;

	destroy_id(&fixture->client);
	destroy_id(&fixture->server);
	destroy_id(&fixture->listener);
	rdma_destroy_event_channel(fixture->client_channel);
	rdma_destroy_event_channel(fixture->server_channel);
	free(fixture);
	return 0;
}

struct sockaddr *make_address(const char *ip, uint16_t port)
{
	static thread_local struct sockaddr_in6 addresses[4];
	static thread_local unsigned int call_count;
	struct sockaddr_in6 *ipv6 = &addresses[call_count++ % ARRAY_SIZE(addresses)];
	struct sockaddr_in ipv4 = { AF_INET, htons(port) };

	*ipv6 = (struct sockaddr_in6){ AF_INET6, htons(port) };
	if (inet_pton(AF_INET, ip, &ipv4.sin_addr))
		memcpy(ipv6, &ipv4, sizeof(ipv4));
	else
		assert_int_equal(inet_pton(AF_INET6, ip, &ipv6->sin6_addr), 1);
	return (struct sockaddr *)ipv6;
}

const char *get_host_ip(void)
{
	static char ip[INET_ADDRSTRLEN];
	struct ifaddrs *interfaces;

	if (*ip)
		return ip;
	assert_int_equal(getifaddrs(&interfaces), 0);
	for (struct ifaddrs *entry = interfaces; entry && !*ip; entry = entry->ifa_next)
		if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
		    (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == IFF_UP)
			inet_ntop(AF_INET, &((struct sockaddr_in *)entry->ifa_addr)->sin_addr, ip,
				  sizeof(ip));
	freeifaddrs(interfaces);
	return *ip ? ip : "127.0.0.1";
}

uint16_t get_local_port(struct rdma_cm_id *id)
{
	return ntohs(rdma_get_src_port(id));
}

struct rdma_cm_id *create_id(struct rdma_event_channel *channel, enum rdma_port_space port_space)
{
	struct rdma_cm_id *id = nullptr;

	assert_int_equal(rdma_create_id(channel, &id, nullptr, port_space), 0);
	return id;
}

void destroy_id(struct rdma_cm_id **id)
{
	if (*id && (*id)->qp)
		rdma_destroy_qp(*id);
	if (*id)
		assert_int_equal(rdma_destroy_id(*id), 0);
	*id = nullptr;
}

void create_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = { .cap = { 4, 4, 1, 1 },
					 .qp_type = id->qp_type,
					 .sq_sig_all = 1 };

	assert_int_equal(rdma_create_qp(id, nullptr, &attr), 0);
}

struct ibv_qp_attr query_qp(struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	assert_int_equal(ibv_query_qp(id->qp, &attr, IBV_QP_STATE, &init_attr), 0);
	return attr;
}

bool is_readable(struct rdma_event_channel *channel, int timeout_ms)
{
	return poll(&(struct pollfd){ channel->fd, POLLIN }, 1, timeout_ms) == 1;
}

struct event_copy read_event(struct rdma_event_channel *channel)
{
	struct event_copy copy = {};
	struct rdma_cm_event *event;

	assert_true(is_readable(channel, TIMEOUT_MS));
	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	copy.event = *event;
	if (event->param.conn.private_data_len)
		memcpy(copy.data, event->param.conn.private_data,
		       event->param.conn.private_data_len);
	assert_int_equal(rdma_ack_cm_event(event), 0);
	return copy;
}

struct event_copy expect_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type,
			       int status)
{
	struct event_copy copy = read_event(channel);

	assert_string_equal(rdma_event_str(copy.event.event), rdma_event_str(type));
	assert_int_equal(copy.event.status, status);
	return copy;
}

struct rdma_cm_id *create_listener(struct rdma_event_channel *channel,
				   enum rdma_port_space port_space, const char *ip)
{
	struct rdma_cm_id *id = create_id(channel, port_space);

	assert_int_equal(rdma_bind_addr(id, make_address(ip, 0)), 0);
	assert_int_equal(rdma_listen(id, 0), 0);
	return id;
}

void resolve_destination(struct rdma_cm_id *id, struct sockaddr *destination)
{
	assert_int_equal(rdma_resolve_addr(id, nullptr, destination, TIMEOUT_MS), 0);
	expect_event(id->channel, RDMA_CM_EVENT_ADDR_RESOLVED, 0);
	assert_int_equal(rdma_resolve_route(id, TIMEOUT_MS), 0);
	expect_event(id->channel, RDMA_CM_EVENT_ROUTE_RESOLVED, 0);
}

void prepare_client(struct cm_fixture *fixture, enum rdma_port_space port_space)
{
	if (!fixture->listener)
		fixture->listener = create_listener(fixture->server_channel, port_space, "0.0.0.0");
	fixture->client = create_id(fixture->client_channel, port_space);
	resolve_destination(fixture->client,
			    make_address(get_host_ip(), get_local_port(fixture->listener)));
	create_qp(fixture->client);
}

static struct event_copy deliver_request(struct cm_fixture *fixture, struct rdma_conn_param *param)
{
	struct event_copy request;

	assert_int_equal(rdma_connect(fixture->client, param), 0);
	request = expect_event(fixture->server_channel, RDMA_CM_EVENT_CONNECT_REQUEST, 0);
	fixture->server = request.event.id;
	create_qp(fixture->server);
	return request;
}

struct event_copy send_request(struct cm_fixture *fixture, enum rdma_port_space port_space,
			       struct rdma_conn_param *param)
{
	prepare_client(fixture, port_space);
	return deliver_request(fixture, param);
}

void connect_client(struct cm_fixture *fixture)
{
	if (!fixture->client->qp)
		create_qp(fixture->client);
	deliver_request(fixture, nullptr);
	assert_int_equal(rdma_accept(fixture->server, nullptr), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_ESTABLISHED, 0);
	expect_event(fixture->server->channel, RDMA_CM_EVENT_ESTABLISHED, 0);
}

void establish_connection(struct cm_fixture *fixture)
{
	prepare_client(fixture, RDMA_PS_TCP);
	connect_client(fixture);
}

void transfer_message(struct rdma_cm_id *sender, struct rdma_cm_id *receiver)
{
	char sent[] = "connection manager", received[sizeof(sent)] = {};
	struct ibv_mr *send_mr = rdma_reg_msgs(sender, sent, sizeof(sent));
	struct ibv_mr *recv_mr = rdma_reg_msgs(receiver, received, sizeof(received));
	struct ibv_wc wc;

	assert_non_null(send_mr);
	assert_non_null(recv_mr);
	assert_int_equal(rdma_post_recv(receiver, nullptr, received, sizeof(received), recv_mr), 0);
	assert_int_equal(rdma_post_send(sender, nullptr, sent, sizeof(sent), send_mr, 0), 0);
	assert_int_equal(rdma_get_send_comp(sender, &wc), 1);
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	assert_int_equal(rdma_get_recv_comp(receiver, &wc), 1);
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	assert_string_equal(received, sent);
	assert_int_equal(rdma_dereg_mr(send_mr), 0);
	assert_int_equal(rdma_dereg_mr(recv_mr), 0);
}

pid_t start_child(void (*function)(void *argument), void *argument)
{
	pid_t pid;

	fflush(nullptr);
	pid = fork();
	assert_true(pid >= 0);
	if (pid)
		return pid;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	function(argument);
	_exit(0);
}

void expect_child_success(pid_t pid)
{
	int status;

	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

void kill_child(pid_t pid)
{
	int status;

	assert_int_equal(kill(pid, SIGKILL), 0);
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(WTERMSIG(status), SIGKILL);
}
