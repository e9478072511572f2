/* Mistakes that the device rejects as an adapter does, and what it says about them. */
#include "peer_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Ends stderr_capture_begin(). */
static void expect_explanation(const char *expected)
{
	char *output = stderr_capture_end();

	if (!strstr(output, expected))
		fail_msg("\"%s\" is not in \"%s\"", expected, output);
	assert_null(strstr(output, "dmesg"));
	free(output);
}

static void expect_rejected_wr(struct ibv_qp *qp, struct ibv_send_wr wr, int err,
			       const char *explanation)
{
	stderr_capture_begin();
	assert_int_equal(try_post_send(qp, wr), err);
	expect_explanation(explanation);
}

static void rejected_wr_names_the_member(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sg_list[33] = { endpoint_make_sge(pair->a, 0, 2000) };
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, sg_list);

	expect_rejected_wr(pair->qp_a, wr, EINVAL, "qp_state RESET");
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	wr.send_flags = IBV_SEND_INLINE;
	expect_rejected_wr(pair->qp_a, wr, EINVAL,
			   "2000 bytes of inline data exceed max_inline_data");
	wr.send_flags = 0;
	wr.num_sge = ARRAY_SIZE(sg_list);
	expect_rejected_wr(pair->qp_a, wr, EINVAL, "num_sge 33 exceeds max_send_sge");
	wr.num_sge = 0;
	stderr_capture_begin();
	while (!try_post_send(pair->qp_a, wr))
		continue;
	expect_explanation("the send queue is full: max_send_wr is");
}

static void datagram_to_lid_0_is_explained(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(ibv_destroy_ah(pair->ah), 0);
	pair->ah = ibv_create_ah(pair->a->pd, &(struct ibv_ah_attr){ .port_num = TEST_PORT });
	stderr_capture_begin();
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_explanation("ah_attr.dlid 0");
}

static void only_the_unmapped_part_of_an_mr_fails(void **state)
{
	struct qp_pair *pair = *state;
	size_t page_size = getpagesize();
	char *memory = mmap(nullptr, 2 * page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, memory, 2 * page_size, 0);
	struct ibv_sge sge = { (uintptr_t)memory + page_size, 8, mr->lkey };

	assert_int_equal(munmap(memory, page_size), 0);
	post_send(pair->qp_a, build_send_wr(pair, IBV_WR_RDMA_WRITE, &sge));
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	sge.addr -= page_size;
	stderr_capture_begin();
	post_send(pair->qp_a, build_send_wr(pair, IBV_WR_RDMA_WRITE, &sge));
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_LOC_PROT_ERR);
	expect_explanation("munmap()");
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(munmap(memory + page_size, page_size), 0);
}

/* IBTA volume 1, 9.7.5.1.4 */
static void duplicate_psn_is_acknowledged_and_not_executed(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, (struct attr_overrides){ .sq_psn = 9 },
			(struct attr_overrides){ .rq_psn = 10 });
	qp_pair_post_recv(pair, 8);
	for (uint32_t length = 1; length <= 2; length++) {
		qp_pair_post_send(pair, IBV_WR_SEND, length);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	}
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len, 2);
}

static void set_rd_atomic_limits(struct ibv_qp *qp, uint8_t max_rd_atomic,
				 uint8_t max_dest_rd_atomic)
{
	struct ibv_qp_attr attr = { IBV_QPS_SQD, .max_rd_atomic = max_rd_atomic,
				    .max_dest_rd_atomic = max_dest_rd_atomic };

	assert_int_equal(set_qp_state(qp, IBV_QPS_SQD), 0);
	assert_int_equal(
		ibv_modify_qp(qp, &attr,
			      IBV_QP_STATE | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC),
		0);
	assert_int_equal(set_qp_state(qp, IBV_QPS_RTS), 0);
}

static void post_two_reads(const struct qp_pair *pair)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr first = build_send_wr(pair, IBV_WR_RDMA_READ, &sge), second = first;

	first.next = &second;
	post_send(pair->qp_a, first);
}

static void max_rd_atomic_limits_outstanding_reads(void **state)
{
	struct qp_pair *pair = *state;

	set_rd_atomic_limits(pair->qp_b, 1, 1);
	set_rd_atomic_limits(pair->qp_a, 0, 1);
	stderr_capture_begin();
	post_two_reads(pair);
	expect_explanation("max_rd_atomic is 0");
	expect_empty_cq(pair->a->cq);
	set_rd_atomic_limits(pair->qp_a, 1, 1);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	set_rd_atomic_limits(pair->qp_a, 2, 1);
	post_two_reads(pair);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_REM_INV_REQ_ERR);
}

static void set_controlled_qkey(int fd)
{
	struct ibv_qp *qp = endpoint_create_qp(endpoint_open("soft0"), IBV_QPT_UD, nullptr);
	struct ibv_qp_attr attr = { IBV_QPS_INIT, .qkey = 0x80010000, .port_num = TEST_PORT };

	assert_int_equal(setuid(geteuid() ?: 65534), 0);
	assert_int_equal(
		ibv_modify_qp(qp, &attr,
			      IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY),
		EPERM);
	_exit(0);
}

static void controlled_qkey_requires_cap_net_raw(void **state)
{
	peer_finish(peer_start(set_controlled_qkey));
}

/* librdmacm's XRC examples depend on both. */
static void xrc_receive_qp_keeps_its_pd_and_inline_capacity_is_rounded_up(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_RESERVED - 1, -1, O_CREAT };
	struct ibv_qp_init_attr_ex attr = { .send_cq = endpoint->cq,
					    .qp_type = IBV_QPT_XRC_RECV,
					    .comp_mask =
						    IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD,
					    .pd = endpoint->pd,
					    .xrcd = ibv_open_xrcd(endpoint->context, &domain) };
	struct ibv_qp *qp = ibv_create_qp_ex(endpoint->context, &attr);

	assert_ptr_equal(qp->pd, endpoint->pd);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	attr.qp_type = IBV_QPT_XRC_SEND;
	assert_int_equal(ibv_destroy_qp(ibv_create_qp_ex(endpoint->context, &attr)), 0);
	assert_int_equal(attr.cap.max_inline_data, sizeof(struct ibv_sge));
	assert_int_equal(ibv_close_xrcd(attr.xrcd), 0);
}

static int setup_roce_pair(void **state)
{
	setenv("UNDERSTUDY_SOFT_LINK", "roce", 1);
	qp_pair_setup(state);
	return unsetenv("UNDERSTUDY_SOFT_LINK");
}

static void roce_requires_a_grh_and_matching_gids(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_ah_attr address = pair->b->address;

	address.is_global = 0;
	assert_null(ibv_create_ah(pair->a->pd, &address));
	address.is_global = 1;
	address.grh.sgid_index = 63;
	assert_null(ibv_create_ah(pair->a->pd, &address));
	/* Adjacent entries are the same GID as RoCE v1 and v2. */
	address.grh.sgid_index = pair->b->address.grh.sgid_index ^ 1;
	connect_qp_with_overrides(pair->qp_a, &address, pair->qp_b->qp_num,
				  (struct attr_overrides){ .timeout = 1 });
	connect_qp(pair->qp_b, &pair->a->address, pair->qp_a->qp_num);
	stderr_capture_begin();
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	expect_explanation("grh.sgid_index");
}

/* The values are MLX5_CQE_ROCE_L3_HEADER_TYPE_* of Linux's <linux/mlx5/device.h>. */
static void roce_datagram_reports_its_header_type_in_sl(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_ah_attr address = pair->b->address;
	struct ibv_gid_entry entry;

	for (int index = 0; !ibv_query_gid_ex(pair->a->context, TEST_PORT, index, &entry, 0);
	     index++) {
		int ip_type = entry.gid.global.subnet_prefix || !entry.gid.raw[11] ? 1 : 2;

		address.grh.sgid_index = index;
		address.grh.dgid = entry.gid;
		assert_int_equal(ibv_destroy_ah(pair->ah), 0);
		pair->ah = ibv_create_ah(pair->a->pd, &address);
		qp_pair_post_recv(pair, 64);
		qp_pair_post_send(pair, IBV_WR_SEND, 8);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).sl,
				 entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? ip_type : 0);
	}
	assert_true(address.grh.sgid_index >= 3);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(controlled_qkey_requires_cap_net_raw),
		unconnected_qp_pair_test(RC, rejected_wr_names_the_member),
		qp_pair_test(UD, datagram_to_lid_0_is_explained),
		qp_pair_test(RC, only_the_unmapped_part_of_an_mr_fails),
		unconnected_qp_pair_test(RC, duplicate_psn_is_acknowledged_and_not_executed),
		qp_pair_test(RC, max_rd_atomic_limits_outstanding_reads),
		endpoint_test(xrc_receive_qp_keeps_its_pd_and_inline_capacity_is_rounded_up),
		cmocka_unit_test_prestate_setup_teardown(roce_requires_a_grh_and_matching_gids,
							 setup_roce_pair, qp_pair_teardown,
							 (void *)-IBV_QPT_RC),
		cmocka_unit_test_prestate_setup_teardown(
			roce_datagram_reports_its_header_type_in_sl, setup_roce_pair,
			qp_pair_teardown, (void *)IBV_QPT_UD),
	};

	use_private_fabric();
	setenv("UNDERSTUDY_EXPLAIN", "1", 1);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
