/* `understudy soft`: the status of a fabric, and the failures that it injects. */
#include "peer_process.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

[[gnu::format(printf, 1, 2)]] static int run_command(const char *format, ...)
{
	char command[512];
	va_list args;
	int status;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	// NOLINTNEXTLINE(cert-env33-c, *-command-processor): the command is a constant of this test
	status = system(command);
	return WEXITSTATUS(status);
}

#define expect_status(filter, ...)                                                    \
	assert_int_equal(run_command("understudy soft status --json | jq -e '" filter \
				     "'" __VA_OPT__(, ) __VA_ARGS__),                 \
			 0)

static void empty_fabric_has_a_status_and_accepts_no_failure(void **state)
{
	expect_status(".processes == []");
	assert_int_equal(run_command("understudy soft set-port soft0 down"), 1);
	assert_int_equal(run_command("understudy soft set-port mlx5_0 down"), 2);
	assert_int_equal(run_command("understudy soft fail-qp 0x1000000"), 2);
}

static void status_lists_processes_qps_and_counters(void **state)
{
	struct qp_pair *pair = *state;

	/* The path MTU is 1024, and the data counters are in units of 4 bytes. */
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 4000);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_status(".processes[0].pid == %d", getpid());
	expect_status(
		".qps[0] | [.qp_num, .type, .state, .dest_qp_num] == [%u, \"RC\", \"RTS\", %u]",
		pair->qp_a->qp_num, pair->qp_b->qp_num);
	expect_status(".ports[0] | [.port_xmit_packets, .port_xmit_data, .port_rcv_packets, "
		      ".port_rcv_data] == [4, 1000, 4, 1000]");
	assert_int_equal(run_command("understudy soft status | grep -E '%#x .* RC +RTS +%#x'",
				     pair->qp_a->qp_num, pair->qp_b->qp_num),
			 0);
}

static void failed_qp_raises_an_event_and_flushes(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_post_recv(pair, 8);
	assert_int_equal(run_command("understudy soft fail-qp %u", pair->qp_b->qp_num + 1), 1);
	assert_int_equal(run_command("understudy soft fail-qp %#x", pair->qp_b->qp_num), 0);
	expect_event(pair->b->context, IBV_EVENT_QP_FATAL, pair->qp_b);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(get_qp_state(pair->qp_a), IBV_QPS_RTS);
}

static void set_port_and_expect(struct ibv_context *context, const char *argument,
				enum ibv_event_type event_type, enum ibv_port_state port_state)
{
	struct ibv_async_event event;
	struct ibv_port_attr port;

	assert_int_equal(run_command("understudy soft set-port soft0 %s", argument), 0);
	wait_until_readable(context->async_fd);
	assert_int_equal(ibv_get_async_event(context, &event), 0);
	ibv_ack_async_event(&event);
	assert_int_equal(event.event_type, event_type);
	assert_int_equal(event.element.port_num, TEST_PORT);
	assert_int_equal(ibv_query_port(context, TEST_PORT, &port), 0);
	assert_int_equal(port.state, port_state);
}

static void requests_time_out_while_the_port_is_down(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, (struct attr_overrides){ .timeout = 1 }, (struct attr_overrides){});
	set_port_and_expect(pair->a->context, "down", IBV_EVENT_PORT_ERR, IBV_PORT_DOWN);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	set_port_and_expect(pair->a->context, "up", IBV_EVENT_PORT_ACTIVE, IBV_PORT_ACTIVE);
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_RESET), 0);
	connect_qp(pair->qp_a, &pair->b->address, pair->qp_b->qp_num);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_status(".ports[0].link_downed == 1");
}

/* The ring holds only a part of such a message. */
enum { LONG_MESSAGE_SIZE = 128 << 10, MESSAGE_COUNT = 3 };

/* Makes what progress is possible, each time that the test asks for it. */
static void poll_on_request(const struct connection *connection, int fd)
{
	for (sync_send(fd, 0); sync_receive(fd); sync_send(fd, 0))
		for (int i = 0; i < 100; i++)
			assert_int_equal(ibv_poll_cq(connection->endpoint->cq, 0, nullptr), 0);
}

static int connection_fd;

static void run_uc_sender(int fd)
{
	struct connection connection = connection_open(connection_fd, "soft1", IBV_QPT_UC);

	sync_receive(fd);
	for (int i = 0; i < MESSAGE_COUNT; i++) {
		struct ibv_sge sge = connection_make_sge(&connection, LONG_MESSAGE_SIZE);

		sge.addr += (size_t)i * LONG_MESSAGE_SIZE;
		memset((void *)(uintptr_t)sge.addr, i + 1, sge.length);
		post_send(connection.qp, (struct ibv_send_wr){ 0, nullptr, &sge, 1, IBV_WR_SEND });
	}
	poll_on_request(&connection, fd);
	sync_receive(fd);
	connection_close(&connection);
}

static void run_uc_receiver(int fd)
{
	struct connection connection = connection_open(connection_fd, "soft0", IBV_QPT_UC);

	connection_post_recv(&connection);
	poll_on_request(&connection, fd);
	expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(connection.memory[0], connection.memory[LONG_MESSAGE_SIZE - 1]);
	connection_close(&connection);
}

static void step_peer(struct peer_process peer)
{
	assert_int_equal(kill(peer.pid, SIGCONT), 0);
	sync_send(peer.fd, true);
	sync_receive(peer.fd);
	peer_stop(peer);
}

static void release_peer(struct peer_process peer)
{
	assert_int_equal(kill(peer.pid, SIGCONT), 0);
	sync_send(peer.fd, false);
}

/* The end of the first message and the start of the second are lost. */
static void port_flap_does_not_splice_uc_messages(void **state)
{
	struct peer_process sender, receiver;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	connection_fd = ends[0];
	sender = peer_start(run_uc_sender);
	connection_fd = ends[1];
	receiver = peer_start(run_uc_receiver);
	sync_receive(receiver.fd);
	peer_stop(receiver);
	sync_send(sender.fd, 0);
	sync_receive(sender.fd);
	peer_stop(sender);
	step_peer(receiver);
	assert_int_equal(run_command("understudy soft set-port soft0 down"), 0);
	step_peer(sender);
	step_peer(receiver);
	assert_int_equal(run_command("understudy soft set-port soft0 up"), 0);
	release_peer(sender);
	release_peer(receiver);
	peer_finish(receiver);
	sync_send(sender.fd, 0);
	peer_finish(sender);
	close(ends[0]);
	close(ends[1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(empty_fabric_has_a_status_and_accepts_no_failure),
		qp_pair_test(RC, status_lists_processes_qps_and_counters),
		qp_pair_test(RC, failed_qp_raises_an_event_and_flushes),
		unconnected_qp_pair_test(RC, requests_time_out_while_the_port_is_down),
		cmocka_unit_test(port_flap_does_not_splice_uc_messages),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
