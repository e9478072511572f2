/* A stopped process, a missing receive or a long transfer delays only the QPs involved. */
#include "../soft/peer_process.h"
#include "groups.h"

#include <signal.h>
#include <unistd.h>

enum { DATAGRAM_COUNT = 1000 };

static void receive_one_datagram(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_UD);

	connection_post_recv(&connection);
	sync_send(fd, 0);
	sync_receive(fd);
	assert_int_equal(
		expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
		GRH_SIZE + 1);
	connection_close(&connection);
}

static struct connection connect_to_receiver(struct peer_process receiver)
{
	struct connection connection =
		connection_open(receiver.fd, get_test_device_name(), IBV_QPT_UD);

	sync_receive(receiver.fd);
	return connection;
}

static void resume_and_finish(struct peer_process peer)
{
	assert_int_equal(kill(peer.pid, SIGCONT), 0);
	sync_send(peer.fd, 0);
	peer_finish(peer);
}

static void datagrams_to_a_stopped_process_complete(void **state)
{
	struct peer_process receiver = peer_start(receive_one_datagram);
	struct connection connection = connect_to_receiver(receiver);

	peer_stop(receiver);
	for (int i = 0; i < DATAGRAM_COUNT; i++)
		connection_execute(&connection, IBV_WR_SEND, 1);
	resume_and_finish(receiver);
	connection_close(&connection);
}

static void datagram_outlives_its_sender(void **state)
{
	struct peer_process receiver = peer_start(receive_one_datagram);
	struct connection connection = connect_to_receiver(receiver);

	peer_stop(receiver);
	connection_post(&connection, IBV_WR_SEND, 1);
	usleep(50'000);
	connection_close(&connection);
	resume_and_finish(receiver);
}

static void post_receive_late(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_UD);

	connection_post_recv(&connection);
	sync_send(fd, 0);
	sync_receive(fd);
	connection_post_recv(&connection);
	sync_send(fd, 0);
	assert_int_equal(
		expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
		GRH_SIZE + 1);
	assert_int_equal(
		expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
		GRH_SIZE + 3);
	connection_close(&connection);
}

static void excess_datagram_is_not_delivered_to_a_later_receive(void **state)
{
	for (int is_stopped = 0; is_stopped < 2; is_stopped++) {
		struct peer_process receiver = peer_start(post_receive_late);
		struct connection connection = connect_to_receiver(receiver);

		if (is_stopped)
			peer_stop(receiver);
		connection_execute(&connection, IBV_WR_SEND, 1);
		connection_execute(&connection, IBV_WR_SEND, 2);
		usleep(200'000);
		sync_send(receiver.fd, 0);
		assert_int_equal(kill(receiver.pid, SIGCONT), 0);
		sync_receive(receiver.fd);
		connection_execute(&connection, IBV_WR_SEND, 3);
		peer_finish(receiver);
		connection_close(&connection);
	}
}

static void qp_without_a_receive_does_not_block_another(void **state)
{
	struct qp_pair *blocked = *state;
	void *other = (void *)IBV_QPT_RC;

	qp_pair_setup(&other);
	qp_pair_post_send(blocked, IBV_WR_SEND, ENDPOINT_BUFFER_SIZE);
	for (int i = 0; i < 100; i++) {
		qp_pair_post_recv(other, 8);
		qp_pair_post_send(other, IBV_WR_SEND, 8);
		expect_completion(((struct qp_pair *)other)->a->cq, SEND_ID, IBV_WC_SUCCESS);
		expect_completion(((struct qp_pair *)other)->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	}
	qp_pair_post_recv(blocked, ENDPOINT_BUFFER_SIZE);
	expect_completion(blocked->a->cq, SEND_ID, IBV_WC_SUCCESS);
	qp_pair_teardown(&other);
}

static void write_until_error(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);

	memset(connection.memory, 1, CONNECTION_MEMORY_SIZE);
	connection_execute(&connection, IBV_WR_RDMA_WRITE, 8);
	sync_send(fd, 0);
	do
		connection_post(&connection, IBV_WR_RDMA_WRITE, 4096);
	while (!wait_for_completion(connection.endpoint->cq).status);
	connection_close(&connection);
}

static void mr_is_deregistered_while_its_writer_is_stopped(void **state)
{
	for (int round = 0; round < 5; round++) {
		struct peer_process writer = peer_start(write_until_error);
		struct connection connection =
			connection_open(writer.fd, get_test_device_name(), IBV_QPT_RC);

		sync_receive(writer.fd);
		usleep(1000);
		peer_stop(writer);
		assert_int_equal(ibv_dereg_mr(connection.mr), 0);
		connection.mr = nullptr;
		memset(connection.memory, 0, 4096);
		assert_int_equal(kill(writer.pid, SIGCONT), 0);
		peer_finish(writer);
		assert_true(is_zero(connection.memory, 4096));
		connection_close(&connection);
	}
}

int run_isolation_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(datagrams_to_a_stopped_process_complete),
		cmocka_unit_test(datagram_outlives_its_sender),
		cmocka_unit_test(excess_datagram_is_not_delivered_to_a_later_receive),
		qp_pair_test(RC, qp_without_a_receive_does_not_block_another),
		cmocka_unit_test(mr_is_deregistered_while_its_writer_is_stopped),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
