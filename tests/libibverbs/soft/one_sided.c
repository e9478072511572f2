/* RDMA between processes: with the target idle, and where the kernel will not copy for us. */
#include "peer_process.h"

#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 40 };

static void write_read_and_add(const struct connection *connection)
{
	uint64_t *word = (uint64_t *)connection->memory, first;

	fill_pattern(connection->memory, CONNECTION_MEMORY_SIZE, 1);
	first = *word;
	connection_execute(connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE);
	memset(connection->memory, 0, CONNECTION_MEMORY_SIZE);
	connection_execute(connection, IBV_WR_RDMA_READ, CONNECTION_MEMORY_SIZE);
	assert_true(has_pattern(connection->memory, CONNECTION_MEMORY_SIZE, 1));
	for (uint64_t i = 0; i < 3; i++) {
		connection_execute(connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		assert_int_equal(*word, first + i);
	}
}

static void use_target(int fd, const char *device)
{
	struct connection connection = connection_open(fd, device, IBV_QPT_RC);

	write_read_and_add(&connection);
	sync_send(fd, 0);
	connection_close(&connection);
}

static void target_need_not_call_and_may_be_on_another_device(void **state)
{
	struct peer_process target = peer_start(run_passive_target);

	use_target(target.fd, "soft1");
	peer_finish(target);
}

static void (*apply_confinement)(void);

static void run_confined_requester(int fd)
{
	struct peer_process target = peer_start(run_passive_target);

	apply_confinement();
	use_target(target.fd, "soft0");
	peer_finish(target);
}

static void run_confined(void (*confine)(void))
{
	apply_confinement = confine;
	peer_finish(peer_start(run_confined_requester));
}

static void deny_writes(void)
{
	install_seccomp_rule(SYS_process_vm_writev, SECCOMP_RET_ERRNO | EPERM);
}

static void deny_both(void)
{
	deny_writes();
	install_seccomp_rule(SYS_process_vm_readv, SECCOMP_RET_ERRNO | ENOSYS);
}

static void kill_on_both(void)
{
	setenv("UNDERSTUDY_SOFT_RINGS_ONLY", "1", 1);
	install_seccomp_rule(SYS_userfaultfd, SECCOMP_RET_KILL_PROCESS);
	install_seccomp_rule(SYS_process_vm_writev, SECCOMP_RET_KILL_PROCESS);
	install_seccomp_rule(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
}

static void works_where_seccomp_denies_the_copy(void **state)
{
	run_confined(deny_writes);
	run_confined(deny_both);
	run_confined(kill_on_both);
}

/* The filter applies to this thread, and not to the progress thread, which already runs. */
static void post_long_write_without_copying(int unused)
{
	struct peer_process target = peer_start(run_passive_target);
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);

	install_seccomp_rule(SYS_process_vm_writev, SECCOMP_RET_KILL_PROCESS);
	assert_int_equal(ibv_req_notify_cq(connection.endpoint->cq, 0), 0);
	connection_post(&connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE);
	wait_until_readable(connection.endpoint->channel->fd);
	expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

static void post_send_only_queues_a_long_write(void **state)
{
	peer_finish(peer_start(post_long_write_without_copying));
}

static void exit_after_posting_writes_and_send(int fd)
{
	static struct connection connection;

	connection = connection_open(fd, "soft0", IBV_QPT_RC);
	fill_pattern(connection.memory, CONNECTION_MEMORY_SIZE, 1);
	sync_receive(fd);
	connection_post(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	for (int i = 0; i < 8; i++)
		connection_post(&connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE);
	connection_post(&connection, IBV_WR_SEND, 8);
}

static void requests_behind_a_long_write_survive_the_exit_of_their_sender(void **state)
{
	struct peer_process sender = peer_start(exit_after_posting_writes_and_send);
	struct connection connection = connection_open(sender.fd, "soft0", IBV_QPT_RC);

	fill_pattern(connection.memory, sizeof(uint64_t), 1);
	connection_post_recv(&connection);
	sync_send(sender.fd, 0);
	peer_finish(sender);
	expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_true(has_pattern(connection.memory, CONNECTION_MEMORY_SIZE, 1));
	connection_close(&connection);
}

static int outer_fd;

static void serve_outer(int fd)
{
	run_passive_target(outer_fd);
}

static void use_outer(int fd)
{
	use_target(outer_fd, "soft0");
}

/* A user namespace is what lets anyone have the other kind. It keeps our uid. */
static bool unshare_pids(void)
{
	uid_t uid = geteuid();
	FILE *map;

	if (!unshare(CLONE_NEWPID))
		return true;
	if (unshare(CLONE_NEWUSER | CLONE_NEWPID) || !(map = fopen("/proc/self/uid_map", "w")))
		return false;
	fprintf(map, "%u %u 1", uid, uid);
	return !fclose(map);
}

static void (*namespace_body)(int fd);

static void run_in_pid_namespace(int fd)
{
	bool possible = unshare_pids();

	sync_send(fd, possible);
	if (possible && sync_receive(fd))
		peer_finish(peer_start(namespace_body));
	/* LeakSanitizer could start no thread now. */
	_exit(0);
}

/* The two get the same process and thread ids, so each one's guess at the other is itself. */
static void works_between_pid_namespaces(void **state)
{
	struct peer_process peers[2];
	bool possible = true;
	int ends[2];

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	for (int i = 0; i < 2; i++) {
		outer_fd = ends[i];
		namespace_body = i ? use_outer : serve_outer;
		peers[i] = peer_start(run_in_pid_namespace);
		close(ends[i]);
		possible &= sync_receive(peers[i].fd);
	}
	for (int i = 0; i < 2 && possible; i++)
		sync_send(peers[i].fd, true);
	for (int i = 0; i < 2; i++)
		peer_finish(peers[i]);
	if (!possible)
		skip();
}

/* TSan would see the progress thread's writes to the buffer as racing with these reads, as is the
 * point. */
__attribute__((no_sanitize("thread"))) static bool
is_complete_at_last_byte(const volatile uint8_t *bytes, uint8_t value)
{
	time_t deadline = time(nullptr) + TIMEOUT_S;

	while (__atomic_load_n(&bytes[CONNECTION_MEMORY_SIZE - 2], __ATOMIC_ACQUIRE) != value)
		assert_true(time(nullptr) < deadline);
	for (size_t at = CONNECTION_MEMORY_SIZE - 2; at--;)
		if (bytes[at] != value)
			return false;
	return true;
}

static void poll_last_byte(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);

	for (int round = 1; round <= ROUNDS; round++) {
		assert_true(is_complete_at_last_byte(connection.memory, round));
		get_qp_state(connection.qp);
		sync_send(fd, round);
	}
	sync_receive(fd);
	connection_close(&connection);
}

static void write_rounds(int unused)
{
	struct peer_process target = peer_start(poll_last_byte);
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);

	for (int round = 1; round <= ROUNDS; round++) {
		memset(connection.memory, round, CONNECTION_MEMORY_SIZE);
		connection_post(&connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE - 1);
		assert_int_equal(sync_receive(target.fd), round);
		expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	}
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

/* While the data moves, neither program is in a verb. */
static void last_byte_is_written_last(void **state)
{
	peer_finish(peer_start(write_rounds));
	setenv("UNDERSTUDY_SOFT_RINGS_ONLY", "1", 1);
	peer_finish(peer_start(write_rounds));
	unsetenv("UNDERSTUDY_SOFT_RINGS_ONLY");
}

static void run_deregistering_target(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);

	sync_receive(fd);
	assert_int_equal(ibv_dereg_mr(connection.mr), 0);
	connection.mr = nullptr;
	memset(connection.memory, 0, CONNECTION_MEMORY_SIZE);
	sync_receive(fd);
	assert_true(is_zero(connection.memory, CONNECTION_MEMORY_SIZE));
	connection_close(&connection);
}

static void nothing_is_written_after_deregistration(void **state)
{
	for (int round = 0; round < 5; round++) {
		struct peer_process target = peer_start(run_deregistering_target);
		struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);
		struct ibv_wc wc;

		memset(connection.memory, 1, CONNECTION_MEMORY_SIZE);
		sync_send(target.fd, 0);
		do {
			connection_post(&connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE);
			wc = wait_for_completion(connection.endpoint->cq);
		} while (!wc.status);
		assert_int_equal(wc.status, IBV_WC_REM_ACCESS_ERR);
		sync_send(target.fd, 0);
		peer_finish(target);
		connection_close(&connection);
	}
}

static void *write_until_error(void *argument)
{
	const struct connection *connection = argument;

	do
		connection_post(connection, IBV_WR_RDMA_WRITE, CONNECTION_MEMORY_SIZE);
	while (!wait_for_completion(connection->endpoint->cq).status);
	return nullptr;
}

static ssize_t block_at_exit(void *fd, const char *data, size_t size)
{
	sync_send((intptr_t)fd, 0);
	sync_receive((intptr_t)fd);
	return size;
}

/* Streams are flushed after the library's destructor has run. */
static void exit_while_writing(int fd)
{
	static struct connection connection;
	pthread_t thread;

	connection = connection_open(fd, "soft0", IBV_QPT_RC);
	memset(connection.memory, 1, CONNECTION_MEMORY_SIZE);
	fputc(0, fopencookie((void *)(intptr_t)fd, "w",
			     (cookie_io_functions_t){ .write = block_at_exit }));
	assert_int_equal(pthread_create(&thread, nullptr, write_until_error, &connection), 0);
	usleep(5000);
}

static void deregistration_waits_for_a_writer_that_is_exiting(void **state)
{
	for (int round = 0; round < 10; round++) {
		struct peer_process writer = peer_start(exit_while_writing);
		struct connection connection = connection_open(writer.fd, "soft0", IBV_QPT_RC);

		sync_receive(writer.fd);
		assert_int_equal(ibv_dereg_mr(connection.mr), 0);
		connection.mr = nullptr;
		connection.memory[CONNECTION_MEMORY_SIZE - 1] = 0;
		sync_send(writer.fd, 0);
		peer_finish(writer);
		assert_int_equal(connection.memory[CONNECTION_MEMORY_SIZE - 1], 0);
		connection_close(&connection);
	}
}

/* The first try of the write is dropped, amid datagrams that find no receive. */
static void retry_does_not_overtake_the_first_try(void **state)
{
	struct qp_pair *pair = *state, *datagrams;
	void *other = (void *)IBV_QPT_UD;

	qp_pair_setup(&other);
	datagrams = other;
	connect_qp_with_overrides(pair->qp_a, &pair->b->address, pair->qp_b->qp_num,
				  (struct attr_overrides){ .timeout = 14 });
	qp_pair_post_recv(datagrams, 100);
	qp_pair_post_send(datagrams, IBV_WR_SEND, 1);
	qp_pair_post_send(datagrams, IBV_WR_SEND, 1);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	qp_pair_post_send(datagrams, IBV_WR_SEND, 1);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	qp_pair_post_recv(datagrams, 100);
	connect_qp_with_overrides(pair->qp_b, &pair->a->address, pair->qp_a->qp_num,
				  (struct attr_overrides){});
	qp_pair_post_recv(pair, 8);
	usleep(200000);
	qp_pair_post_recv(datagrams, 100);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	qp_pair_teardown(&other);
}

/* As under a debugger: the timeout is a millisecond, and nothing fails. */
static void stopped_target_only_delays(void **state)
{
	struct peer_process target = peer_start(run_passive_target);
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);

	peer_stop(target);
	connection_post(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	usleep(100000);
	expect_empty_cq(connection.endpoint->cq);
	kill(target.pid, SIGCONT);
	expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(target_need_not_call_and_may_be_on_another_device),
		cmocka_unit_test(works_where_seccomp_denies_the_copy),
		cmocka_unit_test(post_send_only_queues_a_long_write),
		cmocka_unit_test(requests_behind_a_long_write_survive_the_exit_of_their_sender),
		cmocka_unit_test(works_between_pid_namespaces),
		cmocka_unit_test(last_byte_is_written_last),
		cmocka_unit_test(nothing_is_written_after_deregistration),
		cmocka_unit_test(deregistration_waits_for_a_writer_that_is_exiting),
		unconnected_qp_pair_test(RC, retry_does_not_overtake_the_first_try),
		cmocka_unit_test(stopped_target_only_delays),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
