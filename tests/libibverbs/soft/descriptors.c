/* The program closes the library's descriptors, and reuses their numbers for its own files. */
#include "peer_process.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FD_LIMIT = 64 };

static char data_directory[] = "/tmp/understudy-descriptors-XXXXXX";
static bool is_library_fd[FD_LIMIT];

/* Opens soft0 and a completion channel, and records which descriptors that created. */
static struct ibv_comp_channel *open_channel(void)
{
	struct ibv_comp_channel *channel;

	for (int fd = 0; fd < FD_LIMIT; fd++)
		is_library_fd[fd] = fcntl(fd, F_GETFD) < 0;
	channel = ibv_create_comp_channel(open_device_by_name("soft0"));
	assert_non_null(channel);
	for (int fd = 0; fd < FD_LIMIT; fd++)
		is_library_fd[fd] &= fcntl(fd, F_GETFD) >= 0;
	assert_true(is_library_fd[channel->fd]);
	return channel;
}

static void replace_library_fds(int replacement_fd)
{
	for (int fd = 0; fd < FD_LIMIT; fd++)
		if (is_library_fd[fd])
			assert_int_equal(dup2(replacement_fd, fd), fd);
}

static void exit_with_directory_descriptors(int sync_fd)
{
	static struct ibv_comp_channel *volatile channel;

	channel = open_channel();
	assert_non_null(channel);
	replace_library_fds(open(data_directory, O_RDONLY | O_DIRECTORY));
	exit(EXIT_SUCCESS);
}

static void exit_deletes_no_file_of_the_program(void **state)
{
	int directory_fd;

	assert_non_null(mkdtemp(data_directory));
	directory_fd = open(data_directory, O_RDONLY | O_DIRECTORY);
	assert_true(directory_fd >= 0);
	assert_int_equal(mknodat(directory_fd, "data", S_IFREG | 0600, 0), 0);
	peer_finish(peer_start(exit_with_directory_descriptors));
	assert_int_equal(unlinkat(directory_fd, "data", 0), 0);
	assert_int_equal(rmdir(data_directory), 0);
	close(directory_fd);
}

static void use_device_with_file_descriptors(int sync_fd)
{
	struct ibv_comp_channel *channel = open_channel();
	struct ibv_context *context = channel->context;
	struct ibv_cq *cq = ibv_create_cq(context, 4, nullptr, channel, 0);
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC
	};
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);
	FILE *file = tmpfile();
	struct stat status;

	assert_non_null(qp);
	assert_non_null(file);
	connect_qp(qp, &(struct ibv_ah_attr){ .dlid = 1, .port_num = TEST_PORT }, qp->qp_num);
	replace_library_fds(fileno(file));
	/* The flushed receive raises a completion event. */
	assert_int_equal(ibv_req_notify_cq(cq, 0), 0);
	assert_int_equal(try_post_recv(qp, RECEIVE_ID, (struct ibv_sge){}), 0);
	assert_int_equal(set_qp_state(qp, IBV_QPS_ERR), 0);
	expect_completion(cq, RECEIVE_ID, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_int_equal(ibv_destroy_cq(cq), 0);
	assert_int_equal(ibv_destroy_comp_channel(channel), 0);
	assert_int_equal(ibv_close_device(context), 0);
	for (int fd = 0; fd < FD_LIMIT; fd++) {
		if (!is_library_fd[fd])
			continue;
		assert_int_equal(fstat(fd, &status), 0);
		assert_int_equal(status.st_size, 0);
	}
	fclose(file);
}

static void file_of_the_program_is_neither_written_nor_closed(void **state)
{
	peer_finish(peer_start(use_device_with_file_descriptors));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(exit_deletes_no_file_of_the_program),
		cmocka_unit_test(file_of_the_program_is_neither_written_nor_closed),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
