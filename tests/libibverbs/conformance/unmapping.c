/* After registered memory is unmapped, a request reaches the registered pages or fails. */
#include "../soft/peer_process.h"
#include "groups.h"

#include <sys/mman.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 4096, NEW_BYTE = 0x22 };

static enum ibv_wr_opcode opcode;
static int new_protection;

static void run_target(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);
	uint8_t *memory = connection.memory;

	connection_post_recv(&connection);
	assert_ptr_equal(mmap(memory, CONNECTION_MEMORY_SIZE, new_protection,
			      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
			 memory);
	if (new_protection) {
		memset(memory, NEW_BYTE, MESSAGE_SIZE);
		/* A new MR at the same address must not make the old one valid again. */
		assert_non_null(ibv_reg_mr(connection.endpoint->pd, memory, CONNECTION_MEMORY_SIZE,
					   TEST_ACCESS));
	}
	sync_send(fd, 0);
	sync_receive(fd);
	for (int i = 0; i < MESSAGE_SIZE && new_protection; i++)
		assert_int_equal(memory[i], NEW_BYTE);
	_exit(0);
}

static void access_replaced_mapping(enum ibv_wr_opcode selected_opcode, int protection)
{
	struct peer_process target;
	struct connection connection;
	enum ibv_wc_status status;

	opcode = selected_opcode;
	new_protection = protection;
	target = peer_start(run_target);
	connection = connection_open(target.fd, get_test_device_name(), IBV_QPT_RC);
	sync_receive(target.fd);
	connection_post(&connection, opcode,
			opcode == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : MESSAGE_SIZE);
	status = wait_for_completion(connection.endpoint->cq).status;
	if (status)
		assert_int_equal(status,
				 opcode == IBV_WR_SEND ? IBV_WC_REM_OP_ERR : IBV_WC_REM_ACCESS_ERR);
	assert_true(is_zero(connection.memory, MESSAGE_SIZE));
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

static void new_mapping_is_neither_written_nor_read(void **state)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						      IBV_WR_SEND, IBV_WR_ATOMIC_FETCH_AND_ADD };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		access_replaced_mapping(opcodes[i], PROT_READ | PROT_WRITE);
		access_replaced_mapping(opcodes[i], PROT_NONE);
	}
}

static void run_protected_target(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);

	assert_int_equal(mprotect(connection.memory, CONNECTION_MEMORY_SIZE, PROT_NONE), 0);
	sync_send(fd, 0);
	sync_receive(fd);
	connection_close(&connection);
}

static void protected_memory_does_not_crash_its_owner(void **state)
{
	struct peer_process target = peer_start(run_protected_target);
	struct connection connection =
		connection_open(target.fd, get_test_device_name(), IBV_QPT_RC);
	enum ibv_wc_status status;

	sync_receive(target.fd);
	connection_post(&connection, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	status = wait_for_completion(connection.endpoint->cq).status;
	if (status)
		assert_int_equal(status, IBV_WC_REM_ACCESS_ERR);
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
}

int run_unmapping_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(new_mapping_is_neither_written_nor_read),
		cmocka_unit_test(protected_memory_does_not_crash_its_owner),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
