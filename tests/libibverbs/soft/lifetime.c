/* Processes that come, go, fork and die, and who may share a fabric. */
#include "peer_process.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static void killed_peer_fails_each_operation(void **state)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(opcodes); i++) {
		enum ibv_wr_opcode opcode = opcodes[i / 2];
		struct peer_process target = peer_start(run_passive_target);
		struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);

		connection_execute(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		/* Either it dies with our requests in its ring, or it is dead before them. */
		(i % 2 ? peer_stop : peer_kill)(target);
		if (i % 2)
			connection_post(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		assert_int_equal(ibv_req_notify_cq(connection.endpoint->cq, 0), 0);
		connection_post(&connection, opcode,
				opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : CONNECTION_MEMORY_SIZE);
		if (i % 2)
			peer_kill(target);
		wait_until_readable(connection.endpoint->channel->fd);
		expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
		if (i % 2)
			expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_WR_FLUSH_ERR);
		connection_close(&connection);
	}
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static void run_uc_target(int fd)
{
	connection_open(fd, "soft0", IBV_QPT_UC);
	pause();
}

static void unreliable_sends_to_a_killed_peer_complete(void **state)
{
	struct peer_process target = peer_start(run_uc_target);
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_UC);

	peer_stop(target);
	connection_post(&connection, IBV_WR_SEND, CONNECTION_MEMORY_SIZE);
	peer_kill(target);
	expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	connection_execute(&connection, IBV_WR_SEND, 8);
	connection_close(&connection);
}

static void receive_partial_message(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);

	assert_int_equal(try_post_recv(connection.qp, RECEIVE_ID,
				       connection_make_sge(&connection, CONNECTION_MEMORY_SIZE)),
			 0);
	sync_send(fd, 0);
	sync_receive(fd);
	/* The progress thread executes the packets that arrived while this process was stopped. */
	for (int elapsed_ms = 0; !__atomic_load_n(connection.memory, __ATOMIC_ACQUIRE);
	     elapsed_ms++) {
		assert_true(elapsed_ms < TIMEOUT_S * 1000);
		usleep(1000);
	}
	assert_int_equal(set_qp_state(connection.qp, IBV_QPS_ERR), 0);
	assert_false(connection.memory[CONNECTION_MEMORY_SIZE - 1]);
	expect_completion(connection.endpoint->cq, RECEIVE_ID, IBV_WC_WR_FLUSH_ERR);
	connection_close(&connection);
}

/* A stopped receiver lets only as much of the message go as fits in the ring. */
static void partially_written_receive_is_flushed_after_the_sender_resets(void **state)
{
	struct peer_process receiver = peer_start(receive_partial_message);
	struct connection connection = connection_open(receiver.fd, "soft0", IBV_QPT_RC);

	memset(connection.memory, 1, CONNECTION_MEMORY_SIZE);
	sync_receive(receiver.fd);
	peer_stop(receiver);
	connection_post(&connection, IBV_WR_SEND, CONNECTION_MEMORY_SIZE);
	assert_int_equal(set_qp_state(connection.qp, IBV_QPS_RESET), 0);
	sync_send(receiver.fd, 0);
	kill(receiver.pid, SIGCONT);
	peer_finish(receiver);
	connection_close(&connection);
}

static void open_and_close_forever(int fd)
{
	sync_send(fd, 0);
	for (;;) {
		void *pair = (void *)IBV_QPT_RC;

		qp_pair_setup(&pair);
		qp_pair_post_send(pair, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
		qp_pair_teardown(&pair);
	}
}

static void kills_at_any_moment_leave_nothing_behind(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20; round++) {
		struct peer_process processes[] = { peer_start(open_and_close_forever),
						    peer_start(open_and_close_forever) };

		for (size_t i = 0; i < ARRAY_SIZE(processes); i++) {
			sync_receive(processes[i].fd);
			usleep(get_next_random(&seed) % 5000);
			peer_kill(processes[i]);
		}
		assert_in_range(count_files(get_fabric_path()), 0, 5);
	}
	endpoint_close(endpoint_open("soft0"));
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static void open_and_wait(int fd)
{
	static struct endpoint *volatile open_endpoint;

	open_endpoint = endpoint_open("soft0");
	sync_send(fd, open_endpoint != nullptr);
	sync_receive(fd);
}

static void exit_with_the_device_open_removes_the_fabric(void **state)
{
	struct peer_process peer = peer_start(open_and_wait);

	sync_receive(peer.fd);
	assert_int_equal(access(get_fabric_path(), F_OK), 0);
	sync_send(peer.fd, 0);
	peer_finish(peer);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static void use_second_fabric(void)
{
	char name[64];

	snprintf(name, sizeof(name), "%s.second", getenv("UNDERSTUDY_SOFT_FABRIC"));
	setenv("UNDERSTUDY_SOFT_FABRIC", name, 1);
}

static void abandoned_fabric_is_removed_by_a_user_of_another(void **state)
{
	struct peer_process peer = peer_start(open_and_wait);

	sync_receive(peer.fd);
	peer_kill(peer);
	use_second_fabric();
	endpoint_close(endpoint_open("soft0"));
	use_private_fabric();
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static void expect_unreachable(struct peer_process target)
{
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);

	/* Both fabrics may allocate the same QP number, which would make this a loopback. */
	assert_int_equal(ibv_dereg_mr(connection.mr), 0);
	connection.mr =
		ibv_reg_mr(connection.endpoint->pd, connection.memory, CONNECTION_MEMORY_SIZE, 0);
	connection_post(&connection, IBV_WR_RDMA_WRITE, 8);
	assert_int_not_equal(wait_for_completion(connection.endpoint->cq).status, IBV_WC_SUCCESS);
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

static void run_target_on_second_fabric(int fd)
{
	use_second_fabric();
	run_passive_target(fd);
}

static void fabrics_are_separate(void **state)
{
	expect_unreachable(peer_start(run_target_on_second_fabric));
}

static void run_target_as_nobody(int fd)
{
	const char *root_fabric_path = get_fabric_path();

	sync_receive(fd);
	assert_int_equal(setresuid(NOBODY, NOBODY, NOBODY), 0);
	assert_null(opendir(root_fabric_path));
	assert_int_equal(errno, EACCES);
	run_passive_target(fd);
	/* LeakSanitizer cannot attach to a process that has changed its user. */
	_exit(0);
}

static void users_are_separate(void **state)
{
	struct endpoint *member;
	struct peer_process other;

	if (geteuid())
		skip();
	other = peer_start(run_target_as_nobody);
	member = endpoint_open("soft0");
	sync_send(other.fd, 0);
	expect_unreachable(other);
	endpoint_close(member);
}

static void expect_open_to_fail(int err)
{
	assert_null(open_device_by_name("soft0"));
	assert_int_equal(errno, err);
}

static void directory_that_others_could_enter_is_rejected(void **state)
{
	assert_int_equal(mkdir(get_fabric_path(), 0700), 0);
	assert_int_equal(chmod(get_fabric_path(), 0750), 0);
	expect_open_to_fail(EACCES);
	if (!chown(get_fabric_path(), NOBODY, -1) && geteuid() != NOBODY) {
		assert_int_equal(chmod(get_fabric_path(), 0700), 0);
		expect_open_to_fail(EACCES);
	}
	assert_int_equal(rmdir(get_fabric_path()), 0);
	assert_int_equal(symlink(".", get_fabric_path()), 0);
	expect_open_to_fail(EACCES);
	assert_int_equal(unlink(get_fabric_path()), 0);
	setenv("UNDERSTUDY_SOFT_FABRIC", "a/../b", 1);
	expect_open_to_fail(EINVAL);
	use_private_fabric();
}

/* A lock on its byte of the file is all that shows a node to be alive. */
static void full_fabric_rejects_another_process(void **state)
{
	struct flock all_slots = { .l_type = F_WRLCK, .l_len = 256 };
	char path[160];
	int fd;

	assert_int_equal(mkdir(get_fabric_path(), 0700), 0);
	snprintf(path, sizeof(path), "%s/fabric", get_fabric_path());
	fd = open(path, O_RDWR | O_CREAT, 0600);
	assert_int_equal(flock(fd, LOCK_SH), 0);
	assert_int_equal(fcntl(fd, F_OFD_SETLK, &all_slots), 0);
	expect_open_to_fail(EUSERS);
	close(fd);
	endpoint_close(endpoint_open("soft0"));
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static struct qp_pair *inherited;

/* New objects work on the inherited context and PD, but not with an inherited CQ. */
static void use_inherited_context(void)
{
	struct ibv_qp_init_attr attr = { .send_cq = inherited->a->cq,
					 .recv_cq = inherited->a->cq,
					 .qp_type = IBV_QPT_RC };
	struct ibv_pd *pd = ibv_alloc_pd(inherited->a->context);
	struct endpoint endpoint = *inherited->a;
	struct qp_pair pair = { &endpoint, &endpoint };

	assert_non_null(pd);
	assert_int_not_equal(pd->handle, endpoint.pd->handle);
	assert_null(ibv_create_qp(pd, &attr));
	assert_int_equal(errno, EIO);
	assert_non_null(endpoint.cq = ibv_create_cq(endpoint.context, 4, nullptr, nullptr, 0));
	assert_non_null(endpoint.mr =
				ibv_reg_mr(endpoint.pd, endpoint.mr->addr, endpoint.mr->length,
					   IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE));
	pair.qp_a = endpoint_create_qp(&endpoint, IBV_QPT_RC, nullptr);
	pair.qp_b = endpoint_create_qp(&endpoint, IBV_QPT_RC, nullptr);
	qp_pair_connect(&pair, (struct attr_overrides){}, (struct attr_overrides){});
	qp_pair_post_send(&pair, IBV_WR_RDMA_WRITE, 8);
	expect_completion(endpoint.cq, SEND_ID, IBV_WC_SUCCESS);
	/* The parent's async_fd must not receive this event. */
	for (int i = 0; i <= endpoint.cq->cqe; i++)
		qp_pair_post_send(&pair, IBV_WR_RDMA_WRITE, 8);
	expect_event(endpoint.context, IBV_EVENT_CQ_ERR, endpoint.cq);
	wait_until_readable(endpoint.context->async_fd);
}

/* An event of the parent waits on B's channel. */
static void use_inherited_channel(void)
{
	struct ibv_context *context = inherited->b->context;
	struct ibv_comp_channel *channel = ibv_create_comp_channel(context);
	struct ibv_cq *cq;
	void *cq_context;

	assert_non_null(channel);
	assert_non_null(cq = ibv_create_cq(context, 1, nullptr, channel, 0));
	assert_int_equal(ibv_destroy_cq(cq), 0);
	assert_int_equal(ibv_destroy_comp_channel(channel), 0);
	assert_null(ibv_create_cq(context, 1, nullptr, inherited->b->channel, 0));
	assert_int_equal(errno, EIO);
	assert_int_equal(ibv_get_cq_event(inherited->b->channel, &cq, &cq_context), -1);
	assert_int_equal(errno, EIO);
}

static void run_forked_child(int fd)
{
	struct ibv_wc wc;

	use_inherited_context();
	use_inherited_channel();
	assert_int_equal(
		try_post_send(inherited->qp_a, build_send_wr(inherited, IBV_WR_SEND, nullptr)),
		EINVAL);
	assert_int_equal(ibv_poll_cq(inherited->b->cq, 1, &wc), 1);
	assert_true(ibv_poll_cq(inherited->b->cq, 1, &wc) < 0);
	assert_int_equal(set_qp_state(inherited->qp_a, IBV_QPS_ERR), EIO);
	assert_true(ibv_poll_cq(inherited->a->cq, 1, &wc) < 0);
	qp_pair_teardown((void **)&inherited);
	run_passive_target(fd);
}

static void child_may_destroy_what_it_inherits_and_open_its_own(void **state)
{
	struct peer_process child;
	struct connection connection;

	inherited = *state;
	assert_int_equal(ibv_req_notify_cq(inherited->b->cq, 0), 0);
	for (int round = 0; round < 2; round++) {
		qp_pair_post_recv(inherited, 8);
		qp_pair_post_send(inherited, IBV_WR_SEND, 8);
		expect_completion(inherited->a->cq, SEND_ID, IBV_WC_SUCCESS);
		if (!round) {
			child = peer_start(run_forked_child);
			connection = connection_open(child.fd, "soft0", IBV_QPT_RC);
			connection_execute(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
			sync_send(child.fd, 0);
			peer_finish(child);
			connection_close(&connection);
		}
		expect_completion(inherited->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	}
	assert_true(is_readable(inherited->b->channel->fd));
	assert_false(is_readable(inherited->a->context->async_fd));
}

static void run_target_with_child(int fd)
{
	char byte;

	connection_open(fd, "soft0", IBV_QPT_RC);
	if (!fork()) {
		sync_send(fd, 0);
		_exit(read(fd, &byte, 1));
	}
	pause();
}

static void child_does_not_keep_its_dead_parent_on_the_fabric(void **state)
{
	struct peer_process target = peer_start(run_target_with_child);
	struct connection connection = connection_open(target.fd, "soft0", IBV_QPT_RC);
	int child_fd = dup(target.fd);

	sync_receive(target.fd);
	peer_kill(target);
	connection_post(&connection, IBV_WR_RDMA_WRITE, 8);
	expect_completion(connection.endpoint->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	connection_close(&connection);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
	close(child_fd);
}

static long long get_cpu_time_ns(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	assert_int_equal(clock_getcpuclockid(pid, &clock), 0);
	assert_int_equal(clock_gettime(clock, &time), 0);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void execute_then_idle(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);

	connection_execute(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	sync_send(fd, 0);
	pause();
}

/* Not a nanosecond, in a stretch longer than any of the library's timers. */
static void idle_process_uses_no_processor_time(void **state)
{
	struct peer_process peer = peer_start(execute_then_idle);
	struct connection connection = connection_open(peer.fd, "soft0", IBV_QPT_RC);
	time_t deadline = time(nullptr) + TIMEOUT_S;
	long long before;

	sync_receive(peer.fd);
	connection_execute(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	do {
		assert_true(time(nullptr) < deadline);
		before = get_cpu_time_ns(peer.pid);
		usleep(300000);
	} while (get_cpu_time_ns(peer.pid) != before);
	peer_kill(peer);
	connection_close(&connection);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(killed_peer_fails_each_operation),
		cmocka_unit_test(unreliable_sends_to_a_killed_peer_complete),
		cmocka_unit_test(partially_written_receive_is_flushed_after_the_sender_resets),
		cmocka_unit_test(kills_at_any_moment_leave_nothing_behind),
		cmocka_unit_test(exit_with_the_device_open_removes_the_fabric),
		cmocka_unit_test(abandoned_fabric_is_removed_by_a_user_of_another),
		cmocka_unit_test(fabrics_are_separate),
		cmocka_unit_test(full_fabric_rejects_another_process),
		cmocka_unit_test(users_are_separate),
		cmocka_unit_test(directory_that_others_could_enter_is_rejected),
		qp_pair_test(RC, child_may_destroy_what_it_inherits_and_open_its_own),
		cmocka_unit_test(child_does_not_keep_its_dead_parent_on_the_fabric),
		cmocka_unit_test(idle_process_uses_no_processor_time),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
