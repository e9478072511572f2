/* Failures that require a real kernel. Runs in the guest, on Soft-RoCE. */
#include "../kernel/guest.h"
#include "expect.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { NOBODY_ID = 65534, MEBIBYTE = 1 << 20 };

static void set_soft_limit(int resource, rlim_t soft)
{
	struct rlimit limits;

	assert_int_equal(getrlimit(resource, &limits), 0);
	limits.rlim_cur = soft;
	assert_int_equal(setrlimit(resource, &limits), 0);
}

static void set_effective_ids(uid_t id)
{
	assert_int_equal(seteuid(0), 0);
	assert_int_equal(setegid(id), 0);
	assert_int_equal(seteuid(id), 0);
}

static int restore_process_state(void **state)
{
	set_effective_ids(0);
	set_soft_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
	return endpoint_teardown(state);
}

#define guest_test(test) \
	cmocka_unit_test_setup_teardown(test, endpoint_setup, restore_process_state)

static void memlock_failure_reports_byte_counts(void **state)
{
	struct endpoint *endpoint = *state;
	char *memory = aligned_alloc(MEBIBYTE, 2 * MEBIBYTE);

	set_soft_limit(RLIMIT_MEMLOCK, MEBIBYTE);
	set_effective_ids(NOBODY_ID);
	expect_null(
		ibv_reg_mr(endpoint->pd, memory + 1, MEBIBYTE, TEST_ACCESS), ENOMEM,
		"the memlock limit is 1048576 bytes, 65536 are pinned already, and this call needs "
		"1052672 more; *ulimit -l*");
	expect_null(ibv_reg_mr(endpoint->pd, memory, 2 * MEBIBYTE, TEST_ACCESS), ENOMEM, NO_OUTPUT);
	set_soft_limit(RLIMIT_MEMLOCK, 0);
	expect_null(ibv_reg_mr(endpoint->pd, memory, 1, 0), EPERM,
		    "the memlock limit is 0 bytes,*");
	free(memory);
}

static void reg_mr_reports_arguments_that_the_kernel_rejects(void **state)
{
	struct endpoint *endpoint = *state;

	expect_null(ibv_reg_mr(endpoint->pd, endpoint->buffer, 64, IBV_ACCESS_ON_DEMAND), EINVAL,
		    "the device does not support on-demand paging;*");
	expect_null(ibv_reg_mr_iova(endpoint->pd, endpoint->buffer, 64, 1, 0), EINVAL,
		    "*different page offsets*");
	expect_null(ibv_reg_mr(endpoint->pd, endpoint->buffer, 0, 0), EINVAL, "length is 0;*");
	expect_null(ibv_reg_mr(endpoint->pd, endpoint->buffer, SIZE_MAX, 0), EINVAL,
		    "addr * overflows the address space;*");
}

static char *map_file(const char *path, int protection, off_t offset)
{
	int fd = open(path, protection & PROT_WRITE ? O_RDWR : O_RDONLY);
	char *memory = mmap(nullptr, 2 * getpagesize(), protection, MAP_SHARED, fd, offset);

	assert_true(memory != MAP_FAILED);
	close(fd);
	return memory;
}

static void reg_mr_reports_the_mapping_type(void **state)
{
	struct endpoint *endpoint = *state;
	size_t page = getpagesize();
	/* The guest's legacy VGA memory range. It is mapped, but never accessed. */
	char *memory = map_file("/dev/mem", PROT_READ | PROT_WRITE, 0xa0000);

	expect_null(ibv_reg_mr(endpoint->pd, memory, page, TEST_ACCESS), EFAULT,
		    "address %p (/dev/mem) is in a device mapping*peer-memory*", memory);
	guest_run_commands("echo short >'/dev/shm/a file'");
	memory = map_file("/dev/shm/a file", PROT_READ | PROT_WRITE, 0);
	expect_null(ibv_reg_mr(endpoint->pd, memory, 2 * page, TEST_ACCESS), EFAULT,
		    "address %p (/dev/shm/a file) is beyond the end of the mapped file;*",
		    memory + page);
	memory = map_file("/dev/shm/a file", PROT_READ, 0);
	expect_null(ibv_reg_mr(endpoint->pd, memory, page, IBV_ACCESS_REMOTE_READ), EFAULT,
		    "*is in a shared read-only mapping*");
}

static void invalid_qp_type_and_missing_capability_are_reported(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp_init_attr init = { nullptr, endpoint->cq,	  endpoint->cq,
					 nullptr, { 1, 1, 1, 1 }, IBV_QPT_RAW_PACKET };
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_UD, nullptr);
	struct ibv_qp_attr attr;
	int mask = prepare_transition(endpoint, qp, IBV_QPS_INIT, &attr);

	set_effective_ids(NOBODY_ID);
	expect_null(ibv_create_qp(endpoint->pd, &init), EPERM,
		    "a raw packet QP requires CAP_NET_RAW;*");
	init.qp_type = 0;
	expect_null(ibv_create_qp(endpoint->pd, &init), EINVAL, "qp_type is 0,*");
	attr.qkey = 0x80010000;
	expect_error(ibv_modify_qp(qp, &attr, mask), EPERM, "qkey 0x80010000 has bit 31 set*");
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

#define USABLE_GIDS \
	"(usable indexes: 0 (fe80::*, RoCE v2, rd0), 1 (::ffff:192.0.2.1, RoCE v2, rd0))"

static void roce_transition_lists_the_usable_gids(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	struct ibv_qp_attr attr;
	int mask = prepare_transition(endpoint, qp, IBV_QPS_RTR, &attr);

	attr.ah_attr.is_global = 0;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL,
		     "ah_attr.is_global is 0, and RoCE requires a GRH;*" USABLE_GIDS);
	attr.ah_attr = endpoint->address;
	attr.ah_attr.grh.sgid_index = 3;
	expect_error(ibv_modify_qp(qp, &attr, mask), ENODATA,
		     "ah_attr.grh.sgid_index is 3, and that entry of port 1's GID table is "
		     "empty;*" USABLE_GIDS);
	attr.ah_attr = attr.alt_ah_attr = endpoint->address;
	attr.alt_port_num = TEST_PORT;
	expect_error(ibv_modify_qp(qp, &attr, mask | IBV_QP_ALT_PATH), EINVAL,
		     "only InfiniBand supports alternate paths;*");
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static struct ibv_ah *create_ah(struct endpoint *endpoint, int sgid_index, const char *destination)
{
	struct ibv_ah_attr attr = endpoint->address;

	attr.grh.sgid_index = sgid_index;
	assert_int_equal(inet_pton(AF_INET6, destination, attr.grh.dgid.raw), 1);
	return ibv_create_ah(endpoint->pd, &attr);
}

/* The guest's interface is of type dummy, so no packet leaves the guest. */
static void create_ah_reports_unreachable_destinations(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_ah_attr attr = { .port_num = TEST_PORT };

	expect_null(ibv_create_ah(endpoint->pd, &attr), EINVAL,
		    "is_global is 0, and RoCE*" USABLE_GIDS);
	attr.port_num = 2;
	expect_null(ibv_create_ah(endpoint->pd, &attr), EINVAL, "port_num is 2, *only port 1;*");
	expect_null(create_ah(endpoint, 200, "::ffff:192.0.2.1"), ENODATA,
		    "grh.sgid_index is 200,*" USABLE_GIDS);
	expect_null(create_ah(endpoint, 1, "::"), EINVAL, "grh.dgid is all zeroes;*");
	expect_null(create_ah(endpoint, 0, "::ffff:192.0.2.1"), EINVAL,
		    "*one is IPv4 and the other IPv6;*");
	expect_null(create_ah(endpoint, 0, "2001:db8::1"), ENETUNREACH,
		    "*a link-local GID is not routable;*");
	guest_run_commands("ip link set rd0 arp on");
	expect_null(create_ah(endpoint, 1, "::ffff:192.0.2.77"), ETIMEDOUT,
		    "the destination ::ffff:192.0.2.77 is unreachable from GID index 1 "
		    "(::ffff:192.0.2.1, RoCE v2, rd0), because the route lookup or neighbour*");
	guest_run_commands("ip link set rd0 arp off");
}

static void create_ah_reports_a_port_that_is_down(void **state)
{
	struct ibv_gid_entry last_entry;
	struct endpoint *endpoint;

	guest_run_commands(
		"ip link add rd1 up type dummy; ip link set rd1 arp on;"
		"for n in 1 2 3 4 5 6 7 8 9; do echo addr add 198.51.100.$n/24 dev rd1; done |"
		"ip -batch -; rdma link add rxe1 type rxe netdev rd1");
	endpoint = endpoint_open("rxe1");
	assert_int_equal(ibv_query_gid_ex(endpoint->context, TEST_PORT, 9, &last_entry, 0), 0);
	expect_null(create_ah(endpoint, 10, "::ffff:198.51.100.1"), ENODATA, "*rd1) and 2 more)");
	guest_run_commands("ip link set rd1 carrier off");
	expect_null(create_ah(endpoint, 1, "::ffff:198.51.100.77"), ETIMEDOUT,
		    "*because the port is down;*");
	endpoint_close(endpoint);
	guest_run_commands("rdma link delete rxe1; ip link delete rd1");
}

static void l2_resolution_reports_the_empty_gid_entry(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_ah_attr attr = endpoint->address;
	uint8_t mac[ETHERNET_LL_SIZE];

	/*
	 * This errno comes from Understudy, not from the kernel, so the original library differs.
	 */
	if (getenv("VERBS_LIBDIR"))
		skip();
	expect_error(ibv_resolve_eth_l2_from_gid(endpoint->context, &attr, mac, nullptr), 0,
		     NO_OUTPUT);
	attr.is_global = 0;
	attr.grh.sgid_index = 5;
	expect_error(-ibv_resolve_eth_l2_from_gid(endpoint->context, &attr, mac, nullptr), EINVAL,
		     "grh.sgid_index is 5, and that entry*");
}

static void destroy_qp_reports_attached_multicast_groups(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_UD, nullptr);
	union ibv_gid attached_gid = { .raw = { 0xff, 0x0e, [15] = 1 } };
	union ibv_gid detached_gid = { .raw = { 0xff, 0x0e, [15] = 2 } };

	assert_int_equal(ibv_attach_mcast(qp, &attached_gid, 0), 0);
	assert_int_equal(ibv_attach_mcast(qp, &attached_gid, 0), 0);
	assert_int_equal(ibv_attach_mcast(qp, &detached_gid, 0), 0);
	assert_int_equal(ibv_detach_mcast(qp, &detached_gid, 0), 0);
	expect_error(ibv_destroy_qp(qp), EBUSY,
		     "*referenced by 1 multicast group (GID ff0e::1); detach*");
	assert_int_equal(ibv_detach_mcast(qp, &attached_gid, 0), 0);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void open_file_limit_is_reported(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_comp_channel *channel;
	int err;

	stderr_capture_begin();
	set_soft_limit(RLIMIT_NOFILE, 3);
	channel = ibv_create_comp_channel(endpoint->context);
	err = errno;
	set_soft_limit(RLIMIT_NOFILE, 1024);
	assert_outcome(__LINE__, EMFILE, channel ? 0 : err, "*RLIMIT_NOFILE of 3 open files;*");
}

static void queries_of_unused_entries_are_not_reported(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_gid_entry entry;

	expect_error(ibv_query_gid_ex(endpoint->context, TEST_PORT, 9, &entry, 0), ENODATA,
		     NO_OUTPUT);
	expect_error(ibv_get_pkey_index(endpoint->context, TEST_PORT, 0x1234), -1, NO_OUTPUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		guest_test(memlock_failure_reports_byte_counts),
		guest_test(reg_mr_reports_arguments_that_the_kernel_rejects),
		guest_test(reg_mr_reports_the_mapping_type),
		guest_test(invalid_qp_type_and_missing_capability_are_reported),
		guest_test(roce_transition_lists_the_usable_gids),
		guest_test(create_ah_reports_unreachable_destinations),
		guest_test(create_ah_reports_a_port_that_is_down),
		guest_test(l2_resolution_reports_the_empty_gid_entry),
		guest_test(destroy_qp_reports_attached_multicast_groups),
		guest_test(open_file_limit_is_reported),
		guest_test(queries_of_unused_entries_are_not_reported),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
