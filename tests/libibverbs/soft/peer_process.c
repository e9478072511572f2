#include "peer_process.h"

#include <dirent.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

void use_private_fabric(void)
{
	char name[32];

	snprintf(name, sizeof(name), "test%d", getpid());
	setenv("UNDERSTUDY_SOFT_FABRIC", name, 1);
	setenv("UNDERSTUDY_SOFT_DEVICES", "2", 1);
	setenv("VERBS_DEVICE", "soft0", 1);
}

const char *get_fabric_path(void)
{
	static char path[128];

	snprintf(path, sizeof(path), "/dev/shm/understudy-soft2-%u-%s", geteuid(),
		 getenv("UNDERSTUDY_SOFT_FABRIC"));
	return path;
}

int count_files(const char *directory)
{
	DIR *listing = opendir(directory);
	int count = 0;

	for (struct dirent *entry; listing && (entry = readdir(listing));)
		count += *entry->d_name != '.';
	if (listing)
		closedir(listing);
	return count;
}

struct peer_process peer_start(void (*body)(int fd))
{
	int ends[2];
	pid_t pid;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	fflush(nullptr);
	pid = fork();
	assert_true(pid >= 0);
	close(ends[!pid]);
	if (pid)
		return (struct peer_process){ pid, ends[1] };
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	/* cmocka has replaced any handlers that the library installed. */
	signal(SIGSEGV, SIG_DFL);
	signal(SIGBUS, SIG_DFL);
	body(ends[0]);
	exit(0);
}

static void wait_for_exit(struct peer_process peer, int expected_status)
{
	int status;

	assert_int_equal(waitpid(peer.pid, &status, 0), peer.pid);
	close(peer.fd);
	assert_int_equal(status, expected_status);
}

void peer_finish(struct peer_process peer)
{
	wait_for_exit(peer, 0);
}

void peer_kill(struct peer_process peer)
{
	kill(peer.pid, SIGKILL);
	wait_for_exit(peer, W_EXITCODE(0, SIGKILL));
}

void peer_stop(struct peer_process peer)
{
	kill(peer.pid, SIGSTOP);
	assert_int_equal(waitpid(peer.pid, nullptr, WUNTRACED), peer.pid);
}

void install_seccomp_rule(long call, uint32_t action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
			       &(struct sock_fprog){ ARRAY_SIZE(code), code }),
			 0);
}

void sync_send(int fd, uint64_t value)
{
	assert_int_equal(send(fd, &value, sizeof(value), MSG_NOSIGNAL), sizeof(value));
}

uint64_t sync_receive(int fd)
{
	uint64_t value = 0;

	wait_until_readable(fd);
	assert_int_equal(read(fd, &value, sizeof(value)), sizeof(value));
	return value;
}

static uint64_t exchange_value(int fd, uint64_t value)
{
	sync_send(fd, value);
	return sync_receive(fd);
}

struct connection connection_open(int fd, const char *device, enum ibv_qp_type type)
{
	struct connection connection = { endpoint_open(device),
					 .memory = mmap(nullptr, CONNECTION_MEMORY_SIZE,
							PROT_READ | PROT_WRITE,
							MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) };
	struct ibv_ah_attr address = connection.endpoint->address;
	bool has_lid = address.dlid;

	connection.qp = endpoint_create_qp(connection.endpoint, type, nullptr);
	assert_non_null(connection.mr = ibv_reg_mr(connection.endpoint->pd, connection.memory,
						   CONNECTION_MEMORY_SIZE, TEST_ACCESS));
	address.is_global = !has_lid;
	address.dlid = exchange_value(fd, address.dlid);
	connection.peer_qpn = exchange_value(fd, connection.qp->qp_num);
	connection.peer_rkey = exchange_value(fd, connection.mr->rkey);
	connection.peer_memory = exchange_value(fd, (uintptr_t)connection.memory);
	/* Only the software device tells a slow peer from a dead one. */
	connect_qp_with_overrides(connection.qp, &address, connection.peer_qpn,
				  (struct attr_overrides){ .timeout = has_lid ? 8 : 0 });
	assert_non_null(connection.ah = ibv_create_ah(connection.endpoint->pd, &address));
	exchange_value(fd, 0);
	return connection;
}

void connection_close(struct connection *connection)
{
	assert_int_equal(ibv_destroy_qp(connection->qp), 0);
	assert_int_equal(connection->mr ? ibv_dereg_mr(connection->mr) : 0, 0);
	assert_int_equal(ibv_destroy_ah(connection->ah), 0);
	endpoint_close(connection->endpoint);
	assert_int_equal(munmap(connection->memory, CONNECTION_MEMORY_SIZE), 0);
}

struct ibv_sge connection_make_sge(const struct connection *connection, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)connection->memory, length, connection->mr->lkey };
}

void connection_post(const struct connection *connection, enum ibv_wr_opcode opcode,
		     uint32_t length)
{
	struct ibv_sge sge = connection_make_sge(connection, length);
	struct ibv_send_wr wr = { SEND_ID, nullptr, &sge, 1, opcode, IBV_SEND_SIGNALED };

	if (connection->qp->qp_type == IBV_QPT_UD)
		wr.wr.ud = (typeof(wr.wr.ud)){ connection->ah, connection->peer_qpn, TEST_QKEY };
	else if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr.wr.atomic = (typeof(wr.wr.atomic)){ connection->peer_memory, 1, 0,
						       connection->peer_rkey };
	else
		wr.wr.rdma = (typeof(wr.wr.rdma)){ connection->peer_memory, connection->peer_rkey };
	post_send(connection->qp, wr);
}

void connection_execute(const struct connection *connection, enum ibv_wr_opcode opcode,
			uint32_t length)
{
	connection_post(connection, opcode, length);
	expect_completion(connection->endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
}

void connection_post_recv(const struct connection *connection)
{
	struct ibv_sge sge = connection_make_sge(connection, CONNECTION_MEMORY_SIZE);

	assert_int_equal(try_post_recv(connection->qp, RECEIVE_ID, sge), 0);
}

void connection_exchange_messages(const struct connection *connection, int fd)
{
	connection_post_recv(connection);
	connection_execute(connection, IBV_WR_RDMA_WRITE, 8);
	exchange_value(fd, 0);
	connection_post(connection, IBV_WR_SEND, 8);
	for (int i = 0; i < 2; i++)
		assert_int_equal(wait_for_completion(connection->endpoint->cq).status,
				 IBV_WC_SUCCESS);
	exchange_value(fd, 0);
}

void run_passive_target(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);

	sync_receive(fd);
	connection_close(&connection);
}
