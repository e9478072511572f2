/* The fabric's file: its size, and its independence of descriptors and file names. */
#include "peer_process.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROCESS_COUNT = 20, DOCKER_SHM_SIZE = 64 << 20 };

static uint32_t *qp_nums;
static int process_index;

static const char *get_file_path(void)
{
	static char path[160];

	snprintf(path, sizeof(path), "%s/fabric", get_fabric_path());
	return path;
}

static off_t get_allocated_size(void)
{
	struct stat status;

	assert_int_equal(stat(get_file_path(), &status), 0);
	return status.st_blocks * 512;
}

static void connect_to_all(int fd)
{
	struct endpoint *endpoint = endpoint_open("soft0");
	struct ibv_qp *qps[PROCESS_COUNT];

	for (int i = 0; i < PROCESS_COUNT; i++)
		qps[i] = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	qp_nums[process_index] = qps[0]->qp_num;
	sync_send(fd, 0);
	sync_receive(fd);
	for (int i = 0; i < PROCESS_COUNT; i++)
		connect_qp(qps[i], &endpoint->address, qp_nums[i]);
	sync_send(fd, 0);
	pause();
}

static void twenty_connected_processes_fit_in_64_mib(void **state)
{
	struct peer_process peers[PROCESS_COUNT];

	qp_nums = mmap(nullptr, sizeof(*qp_nums) * PROCESS_COUNT, PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (process_index = 0; process_index < PROCESS_COUNT; process_index++) {
		peers[process_index] = peer_start(connect_to_all);
		sync_receive(peers[process_index].fd);
	}
	for (int i = 0; i < PROCESS_COUNT; i++) {
		sync_send(peers[i].fd, 0);
		sync_receive(peers[i].fd);
	}
	assert_in_range(get_allocated_size(), DOCKER_SHM_SIZE / 2, DOCKER_SHM_SIZE);
	for (int i = 0; i < PROCESS_COUNT; i++)
		peer_kill(peers[i]);
	endpoint_close(endpoint_open("soft0"));
}

static void open_with_locked_memory(int fd)
{
	bool is_locked = !mlockall(MCL_CURRENT | MCL_FUTURE);

	endpoint_open("soft0");
	sync_send(fd, is_locked && !mlockall(MCL_CURRENT));
	pause();
}

static void mlockall_does_not_populate_the_file(void **state)
{
	struct peer_process peer;

	if (geteuid())
		skip();
	peer = peer_start(open_with_locked_memory);
	assert_true(sync_receive(peer.fd));
	assert_in_range(get_allocated_size(), 1, 2 << 20);
	peer_kill(peer);
	endpoint_close(endpoint_open("soft0"));
}

static void connect_without_descriptors(int fd)
{
	struct connection connection;

	endpoint_open("soft0");
	sync_send(fd, 0);
	sync_receive(fd);
	assert_int_equal(close_range(0, fd - 1, 0), 0);
	assert_int_equal(close_range(fd + 1, ~0U, 0), 0);
	connection = connection_open(fd, "soft0", IBV_QPT_RC);
	assert_true(connection.endpoint->context->async_fd > STDERR_FILENO);
	connection_exchange_messages(&connection, fd);
	_exit(0);
}

static void members_connect_after_the_directory_is_deleted(void **state)
{
	struct peer_process peer = peer_start(connect_without_descriptors);
	struct endpoint *member = endpoint_open("soft0");
	struct connection connection;

	sync_receive(peer.fd);
	assert_int_equal(unlink(get_file_path()), 0);
	assert_int_equal(rmdir(get_fabric_path()), 0);
	sync_send(peer.fd, 0);
	connection = connection_open(peer.fd, "soft0", IBV_QPT_RC);
	connection_exchange_messages(&connection, peer.fd);
	peer_finish(peer);
	connection_close(&connection);
	endpoint_close(member);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(twenty_connected_processes_fit_in_64_mib),
		cmocka_unit_test(mlockall_does_not_populate_the_file),
		cmocka_unit_test(members_connect_after_the_directory_is_deleted),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
