/* GIDs, P_Keys and neighbours. The expected values are those that the test configures. */
#include "guest.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/ether.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NO_VLAN = 0xffff, MAX_GID_ENTRIES = 16 };

/* Creates a second RDMA device on a veth pair, with a neighbour, a VLAN and a gateway route. */
static int create_veth_device(void **state)
{
	guest_run_commands(
		"ip netns add remote;"
		"ip link add veth0 address 02:00:00:00:00:01 type veth"
		" peer name veth1 address 02:00:00:00:00:02 netns remote;"
		"echo 0 >/proc/sys/net/ipv6/conf/veth0/accept_dad;"
		"ip link add veth0.7 link veth0 type vlan id 7;"
		"ip -batch - <<END\n"
		"addr add 198.51.100.1/24 dev veth0\n addr add 2001:db8::1/64 dev veth0 nodad\n"
		"addr add 203.0.113.1/24 dev veth0.7\n link set veth0 up\n link set veth0.7 up\n"
		"route add 198.18.0.0/15 via 198.51.100.2\n"
		"neigh add 203.0.113.9 lladdr 02:00:00:00:00:09 dev veth0.7\nEND\n"
		"ip -n remote -batch - <<END\n"
		"addr add 198.51.100.2/24 dev veth1\n addr add 2001:db8::2/64 dev veth1 nodad\n"
		"addr add fe80::2/64 dev veth1 nodad\n link set veth1 up\nEND\n"
		"rdma link add rxe_veth type rxe netdev veth0");
	assert_non_null(*state = open_device_by_name("rxe_veth"));
	return 0;
}

static int destroy_veth_device(void **state)
{
	ibv_close_device(*state);
	guest_run_commands("rdma link del rxe_veth; ip link del veth0; ip netns del remote");
	return 0;
}

static union ibv_gid parse_gid(const char *address)
{
	union ibv_gid gid;

	assert_int_equal(inet_pton(AF_INET6, address, &gid), 1);
	return gid;
}

/*
 * Polls until the presence of `address` equals `present`, and returns its GID index. The kernel
 * updates the GID table asynchronously.
 */
static int wait_for_gid(struct ibv_context *context, const char *address, bool present)
{
	union ibv_gid expected = parse_gid(address), gid;

	for (time_t deadline = time(nullptr) + TIMEOUT_S; time(nullptr) < deadline; usleep(10000)) {
		int index = 0;

		while (index < MAX_GID_ENTRIES && (ibv_query_gid(context, TEST_PORT, index, &gid) ||
						   memcmp(&gid, &expected, sizeof(gid)) != 0))
			index++;
		if ((index < MAX_GID_ENTRIES) == present)
			return index;
	}
	fail();
	return -1;
}

static void gid_table_matches_single_entry_queries(void **state)
{
	int index = wait_for_gid(*state, "::ffff:203.0.113.1", true), match_count = 0;
	/* Exceeds the maximum size of one ioctl attribute, which the original rejects. */
	static struct ibv_gid_entry table[4096];
	ssize_t count = ibv_query_gid_table(*state, table, ARRAY_SIZE(table), 0);
	struct ibv_gid_entry entry;
	union ibv_gid gid;

	assert_in_range(count, 4, MAX_GID_ENTRIES);
	for (ssize_t i = 0; i < count; i++) {
		assert_int_equal(ibv_query_gid_ex(*state, TEST_PORT, table[i].gid_index, &entry, 0),
				 0);
		assert_memory_equal(&entry, &table[i], sizeof(entry));
		assert_int_equal(entry.gid_type, IBV_GID_TYPE_ROCE_V2);
		match_count += (int)entry.gid_index == index &&
			       entry.ndev_ifindex == if_nametoindex("veth0.7");
	}
	assert_int_equal(match_count, 1);
	assert_int_equal(ibv_query_gid_table(*state, table, 1, 0), -EINVAL);
	assert_int_equal(ibv_query_gid_ex(*state, TEST_PORT, 100, &entry, 0), ENODATA);
	assert_int_equal(ibv_query_gid(*state, TEST_PORT, 100, &gid), 0);
	assert_false(gid.global.interface_id);
	assert_int_equal(ibv_query_gid(*state, TEST_PORT, 1 << 20, &gid), -1);
	assert_int_equal(errno, EINVAL);
}

/* `mac` is NULL if the destination is unreachable. */
static void expect_l2_address(struct ibv_context *context, const char *source,
			      const char *destination, const char *mac, uint16_t vlan)
{
	struct ibv_ah_attr attr = {
		.grh = { .dgid = parse_gid(destination),
			 .sgid_index = wait_for_gid(context, source, true) },
		.is_global = 1,
		.port_num = TEST_PORT,
	};
	uint8_t actual_mac[ETH_ALEN];
	uint16_t actual_vlan = 0;

	assert_int_equal(ibv_resolve_eth_l2_from_gid(context, &attr, actual_mac, &actual_vlan),
			 mac ? 0 : -EHOSTUNREACH);
	if (!mac)
		return;
	assert_memory_equal(actual_mac, ether_aton(mac), ETH_ALEN);
	assert_int_equal(actual_vlan, vlan);
	assert_int_equal(ibv_resolve_eth_l2_from_gid(context, &attr, actual_mac, nullptr), 0);
}

static void neighbours_and_gateways_are_resolved(void **state)
{
	expect_l2_address(*state, "::ffff:198.51.100.1", "::ffff:198.18.3.4", "2:0:0:0:0:2",
			  NO_VLAN);
	expect_l2_address(*state, "::ffff:198.51.100.1", "::ffff:198.51.100.2", "2:0:0:0:0:2",
			  NO_VLAN);
	expect_l2_address(*state, "::ffff:198.51.100.1", "::ffff:198.51.100.1", "2:0:0:0:0:1",
			  NO_VLAN);
	expect_l2_address(*state, "::ffff:203.0.113.1", "::ffff:203.0.113.9", "2:0:0:0:0:9", 7);
	expect_l2_address(*state, "2001:db8::1", "2001:db8::2", "2:0:0:0:0:2", NO_VLAN);
	expect_l2_address(*state, "::ffff:198.51.100.1", "::ffff:198.51.100.77", nullptr, 0);
	/* The original treats every link-local address as an EUI-64, and derives a wrong MAC. */
	expect_l2_address(*state, "fe80::ff:fe00:1", "fe80::2", "2:0:0:0:0:2", NO_VLAN);
}

static void multicast_and_eui64_gids_map_directly_to_a_mac(void **state)
{
	expect_l2_address(*state, "::ffff:198.51.100.1", "ff0e::ffff:239.129.2.3", "1:0:5e:1:2:3",
			  NO_VLAN);
	expect_l2_address(*state, "2001:db8::1", "ff02::1:203:405", "33:33:2:3:4:5", NO_VLAN);
	expect_l2_address(*state, "fe80::ff:fe00:1", "fe80::211:22ff:fe33:4455", "0:11:22:33:44:55",
			  NO_VLAN);
}

static void ah_from_wc_tracks_gid_table_changes(void **state)
{
	struct ibv_grh grh = {
		htonl(6 << 28 | 0x2e << 20 | 0x12345),
		.next_hdr = IPPROTO_UDP,
		.hop_limit = 9,
		.sgid = parse_gid("2001:db8::2"),
		.dgid = parse_gid("2001:db8::5"),
	};
	struct ibv_wc wc = { .wc_flags = IBV_WC_GRH, .sl = 3 };
	struct ibv_ah_attr attr;
	int gid_index;

	guest_run_commands("ip addr add 2001:db8::5/64 dev veth0 nodad");
	gid_index = wait_for_gid(*state, "2001:db8::5", true);
	assert_int_equal(ibv_init_ah_from_wc(*state, TEST_PORT, &wc, &grh, &attr), 0);
	assert_true(attr.is_global);
	assert_int_equal(attr.sl, 3);
	assert_int_equal(attr.grh.sgid_index, gid_index);
	assert_int_equal(attr.grh.hop_limit, 9);
	assert_int_equal(attr.grh.traffic_class, 0x2e);
	assert_int_equal(attr.grh.flow_label, 0x12345);
	assert_memory_equal(&attr.grh.dgid, &grh.sgid, sizeof(grh.sgid));

	guest_run_commands(
		"ip addr del 2001:db8::5/64 dev veth0; ip addr add 2001:db8::6/64 dev veth0 nodad");
	wait_for_gid(*state, "2001:db8::5", false);
	wait_for_gid(*state, "2001:db8::6", true);
	assert_int_equal(ibv_init_ah_from_wc(*state, TEST_PORT, &wc, &grh, &attr), -1);
	guest_run_commands("ip addr add 2001:db8::5/64 dev veth0 nodad");
	gid_index = wait_for_gid(*state, "2001:db8::5", true);
	assert_int_equal(ibv_init_ah_from_wc(*state, TEST_PORT, &wc, &grh, &attr), 0);
	assert_int_equal(attr.grh.sgid_index, gid_index);

	grh.next_hdr = IPPROTO_TCP;
	assert_true(ibv_init_ah_from_wc(*state, TEST_PORT, &wc, &grh, &attr));
	assert_int_equal(errno, EPROTONOSUPPORT);
	grh.dgid = parse_gid("ff02::1");
	assert_true(ibv_init_ah_from_wc(*state, TEST_PORT, &wc, &grh, &attr));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_init_ah_from_wc(*state, TEST_PORT, &(struct ibv_wc){ .slid = 4 },
					     nullptr, &attr),
			 0);
	assert_int_equal(attr.dlid, 4);
	assert_false(attr.is_global);
}

static void exchange_datagram(struct endpoint *endpoint, struct ibv_qp *qp, struct ibv_ah *ah,
			      struct ibv_wc *wc)
{
	struct ibv_sge recv_sge = endpoint_make_sge(endpoint, 0, 128),
		       send_sge = endpoint_make_sge(endpoint, 128, 8);
	struct ibv_recv_wr receive = { .sg_list = &recv_sge, .num_sge = 1 }, *bad_receive;
	struct ibv_send_wr *bad_send, send = {
		.sg_list = &send_sge,
		.num_sge = 1,
		.opcode = IBV_WR_SEND,
		.wr.ud = { ah, qp->qp_num, TEST_QKEY },
	};

	assert_non_null(ah);
	assert_int_equal(ibv_post_recv(qp, &receive, &bad_receive), 0);
	assert_int_equal(ibv_post_send(qp, &send, &bad_send), 0);
	*wc = wait_for_completion(endpoint->cq);
	assert_int_equal(wc->status, IBV_WC_SUCCESS);
	assert_int_equal(ibv_destroy_ah(ah), 0);
}

static void ah_from_wc_works_for_an_ipv4_datagram(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_UD, nullptr);
	struct ibv_wc wc;

	connect_qp(qp, &endpoint->address, 0);
	exchange_datagram(endpoint, qp, ibv_create_ah(endpoint->pd, &endpoint->address), &wc);
	exchange_datagram(
		endpoint, qp,
		ibv_create_ah_from_wc(endpoint->pd, &wc, (void *)endpoint->buffer, TEST_PORT), &wc);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void pkeys_are_read_and_their_files_closed(void **state)
{
	int fd_count = count_open_fds();
	struct ibv_context *context = open_device_by_name(get_test_device_name());
	__be16 pkey;

	for (int i = 0; i < 3; i++) {
		assert_int_equal(ibv_query_pkey(context, TEST_PORT, 0, &pkey), 0);
		assert_int_equal(pkey, 0xffff);
	}
	for (int index = -9; index < 9; index++)
		assert_int_equal(ibv_query_pkey(context, TEST_PORT, index, &pkey), index ? -1 : 0);
	assert_int_equal(ibv_query_pkey(context, 3, 0, &pkey), -1);
	assert_int_equal(errno, ENOENT);
	assert_int_equal(ibv_get_pkey_index(context, TEST_PORT, htons(0xffff)), 0);
	assert_int_equal(ibv_get_pkey_index(context, TEST_PORT, htons(0x8001)), -1);
	assert_int_equal(ibv_close_device(context), 0);
	assert_int_equal(count_open_fds(), fd_count);
}

static void pkey_descriptors_do_not_grow_with_the_context_count(void **state)
{
	enum { CONTEXT_COUNT = 40, FDS_PER_CONTEXT = 2, MAX_CACHED_FDS = 8 };
	struct ibv_context *contexts[CONTEXT_COUNT];
	int fd_count = count_open_fds();

	for (int i = 0; i < CONTEXT_COUNT; i++) {
		contexts[i] = open_device_by_name(get_test_device_name());
		for (int j = 0; j < 3; j++)
			assert_int_equal(ibv_query_pkey(contexts[i], TEST_PORT, 0, &(__be16){}), 0);
	}
	assert_in_range(count_open_fds() - fd_count - CONTEXT_COUNT * FDS_PER_CONTEXT, 0,
			MAX_CACHED_FDS);
	for (int i = 0; i < CONTEXT_COUNT; i++)
		assert_int_equal(ibv_close_device(contexts[i]), 0);
	assert_int_equal(count_open_fds(), fd_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(gid_table_matches_single_entry_queries),
		cmocka_unit_test(neighbours_and_gateways_are_resolved),
		cmocka_unit_test(multicast_and_eui64_gids_map_directly_to_a_mac),
		cmocka_unit_test(ah_from_wc_tracks_gid_table_changes),
		cmocka_unit_test(pkeys_are_read_and_their_files_closed),
		cmocka_unit_test(pkey_descriptors_do_not_grow_with_the_context_count),
	};
	const struct CMUnitTest rxe0_tests[] = { endpoint_test(
		ah_from_wc_works_for_an_ipv4_datagram) };

	require_expected_libibverbs();
	return cmocka_run_group_tests(tests, create_veth_device, destroy_veth_device) +
	       cmocka_run_group_tests(rxe0_tests, nullptr, nullptr);
}
