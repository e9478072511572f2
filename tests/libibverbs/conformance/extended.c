/* The ibv_wr functions and extended CQs, as specified by ibv_wr_post(3) and ibv_create_cq_ex(3). */
#include "groups.h"
#include "qp_pair.h"

#include <time.h>

enum {
	SEND_OPS = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM,
	ALL_OPS = (IBV_QP_EX_WITH_SEND_WITH_INV << 1) - 1,
};

/* Replaces A's QP with an extended QP, and connects the pair. */
static struct ibv_qp_ex *create_extended_qp(struct qp_pair *pair, uint64_t send_ops_flags)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = pair->a->cq,
		.recv_cq = pair->a->cq,
		.cap = { 16, 16, 2, 2, 64 },
		.qp_type = pair->qp_a->qp_type,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = pair->a->pd,
		.send_ops_flags = send_ops_flags,
	};
	struct ibv_qp_ex *qp;

	assert_null(ibv_qp_to_qp_ex(pair->qp_a));
	assert_int_equal(ibv_destroy_qp(pair->qp_a), 0);
	assert_non_null(pair->qp_a = ibv_create_qp_ex(pair->a->context, &attr));
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	assert_non_null(qp = ibv_qp_to_qp_ex(pair->qp_a));
	qp->wr_id = SEND_ID;
	qp->wr_flags = IBV_SEND_SIGNALED;
	return qp;
}

static void set_local_sge(struct ibv_qp_ex *qp, const struct qp_pair *pair, size_t offset)
{
	ibv_wr_set_sge(qp, pair->a->mr->lkey, (uintptr_t)pair->a->buffer + offset, 8);
}

static void batch_posts_each_operation_in_order(void **state)
{
	static const enum ibv_wc_opcode expected_opcodes[] = { IBV_WC_RDMA_WRITE, IBV_WC_FETCH_ADD,
							       IBV_WC_COMP_SWAP, IBV_WC_RDMA_READ,
							       IBV_WC_RDMA_WRITE };
	struct qp_pair *pair = *state;
	struct ibv_qp_ex *qp = create_extended_qp(pair, ALL_OPS);
	uint64_t *local = (uint64_t *)pair->a->buffer, remote = (uintptr_t)pair->b->buffer;
	uint32_t rkey = pair->b->mr->rkey;

	local[0] = 40;
	qp_pair_post_recv(pair, 8);
	ibv_wr_start(qp);
	ibv_wr_rdma_write(qp, rkey, remote);
	set_local_sge(qp, pair, 0);
	ibv_wr_atomic_fetch_add(qp, rkey, remote, 2);
	set_local_sge(qp, pair, 8);
	ibv_wr_atomic_cmp_swp(qp, rkey, remote, 42, 99);
	set_local_sge(qp, pair, 16);
	ibv_wr_rdma_read(qp, rkey, remote);
	set_local_sge(qp, pair, 24);
	ibv_wr_rdma_write_imm(qp, rkey, remote + 8, 5);
	set_local_sge(qp, pair, 0);
	assert_int_equal(ibv_wr_complete(qp), 0);
	for (size_t i = 0; i < ARRAY_SIZE(expected_opcodes); i++)
		assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
				 expected_opcodes[i]);
	assert_memory_equal(local, ((uint64_t[]){ 40, 40, 42, 99 }), 32);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).imm_data, 5);
}

static void inline_data_list_is_concatenated(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_ex *qp = create_extended_qp(pair, SEND_OPS);
	size_t payload_offset = pair->qp_a->qp_type == IBV_QPT_UD ? GRH_SIZE : 0;

	if (!is_requirement_enforced("does not count the length of an inline list"))
		return;
	qp_pair_post_recv(pair, 100);
	ibv_wr_start(qp);
	ibv_wr_send_imm(qp, 9);
	if (payload_offset)
		ibv_wr_set_ud_addr(qp, pair->ah, pair->qp_b->qp_num, TEST_QKEY);
	ibv_wr_set_inline_data_list(qp, 2,
				    (struct ibv_data_buf[]){ { "under", 5 }, { "study", 6 } });
	assert_int_equal(ibv_wr_complete(qp), 0);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 payload_offset + 11);
	assert_string_equal((char *)pair->b->buffer + payload_offset, "understudy");
}

static void aborted_or_invalid_batch_posts_nothing(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_ex *qp = create_extended_qp(pair, SEND_OPS);

	qp_pair_post_recv(pair, 100);
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	set_local_sge(qp, pair, 0);
	ibv_wr_abort(qp);
	ibv_wr_start(qp);
	ibv_wr_send(qp);
	set_local_sge(qp, pair, 0);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data(qp, pair->a->buffer, 10000);
	assert_int_not_equal(ibv_wr_complete(qp), 0);
	qp_pair_post_send(pair, IBV_WR_SEND, 3);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len, 3);
}

static void batch_binds_and_invalidates(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_ex *qp = create_extended_qp(pair, ALL_OPS);
	struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, pair->a->buffer, 64, IBV_ACCESS_MW_BIND);
	struct ibv_mw *mw = ibv_alloc_mw(pair->a->pd, IBV_MW_TYPE_2);

	assert_non_null(mr);
	assert_non_null(mw);
	ibv_wr_start(qp);
	ibv_wr_bind_mw(
		qp, mw, ibv_inc_rkey(mw->rkey),
		&(struct ibv_mw_bind_info){ mr, (uintptr_t)mr->addr, 64, IBV_ACCESS_REMOTE_READ });
	ibv_wr_local_inv(qp, ibv_inc_rkey(mw->rkey));
	assert_int_equal(ibv_wr_complete(qp), 0);
	assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
			 IBV_WC_BIND_MW);
	assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
			 IBV_WC_LOCAL_INV);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(ibv_dealloc_mw(mw), 0);
}

static void extended_cq_returns_each_field(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_cq_init_attr_ex attr = { 8, .wc_flags = IBV_WC_STANDARD_FLAGS };
	struct ibv_cq_ex *cq = ibv_create_cq_ex(pair->b->context, &attr);
	struct ibv_poll_cq_attr poll_attr = {};
	struct endpoint endpoint = *pair->b;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 9);
	struct ibv_send_wr wr;
	time_t deadline = time(nullptr) + TIMEOUT_S;

	assert_non_null(endpoint.cq = ibv_cq_ex_to_cq(cq));
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_b = endpoint_create_qp(&endpoint, IBV_QPT_UD, nullptr);
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	assert_int_equal(ibv_start_poll(cq, &poll_attr), ENOENT);
	wr = build_send_wr(pair, IBV_WR_SEND_WITH_IMM, &sge);
	wr.imm_data = 6;
	qp_pair_post_recv(pair, 100);
	post_send(pair->qp_a, wr);
	while (ibv_start_poll(cq, &poll_attr))
		assert_true(time(nullptr) < deadline);
	assert_int_equal(cq->status, IBV_WC_SUCCESS);
	assert_int_equal(cq->wr_id, RECEIVE_ID);
	assert_int_equal(ibv_wc_read_opcode(cq), IBV_WC_RECV);
	assert_int_equal(ibv_wc_read_vendor_err(cq), 0);
	assert_int_equal(ibv_wc_read_byte_len(cq), GRH_SIZE + 9);
	assert_int_equal(ibv_wc_read_imm_data(cq), 6);
	assert_int_equal(ibv_wc_read_qp_num(cq), pair->qp_b->qp_num);
	assert_int_equal(ibv_wc_read_src_qp(cq), pair->qp_a->qp_num);
	assert_int_equal(ibv_wc_read_slid(cq), pair->a->address.dlid);
	if (pair->a->address.dlid) /* RoCE has no SL */
		assert_int_equal(ibv_wc_read_sl(cq), 0);
	assert_int_equal(ibv_wc_read_dlid_path_bits(cq), 0);
	assert_true(ibv_wc_read_wc_flags(cq) & IBV_WC_WITH_IMM);
	assert_int_equal(ibv_next_poll(cq), ENOENT);
	ibv_end_poll(cq);
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_b = nullptr;
	assert_int_equal(ibv_destroy_cq(endpoint.cq), 0);
}

int run_extended_tests(void)
{
	const struct CMUnitTest tests[] = {
		unconnected_qp_pair_test(RC, batch_posts_each_operation_in_order),
		unconnected_qp_pair_test(RC, inline_data_list_is_concatenated),
		unconnected_qp_pair_test(UD, inline_data_list_is_concatenated),
		unconnected_qp_pair_test(RC, aborted_or_invalid_batch_posts_nothing),
		unconnected_qp_pair_test(RC, batch_binds_and_invalidates),
		unconnected_qp_pair_test(UD, extended_cq_returns_each_field),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
