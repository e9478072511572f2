/* Requests that fail on connected QPs, by the classes of 9.9.2 and 9.9.3. */
#include "groups.h"
#include "qp_pair.h"

static const enum ibv_wr_opcode one_sided_opcodes[] = { IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
							IBV_WR_ATOMIC_FETCH_AND_ADD };
static const unsigned int required_access[] = { IBV_ACCESS_REMOTE_WRITE, IBV_ACCESS_REMOTE_READ,
						IBV_ACCESS_REMOTE_ATOMIC };
static const struct attr_overrides no_overrides, short_timeout = { .timeout = 10, .retry_cnt = 1 };

static void recreate_qps(struct qp_pair *pair, struct attr_overrides overrides_a,
			 struct attr_overrides overrides_b)
{
	assert_int_equal(ibv_destroy_qp(pair->qp_a), 0);
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_a = endpoint_create_qp(pair->a, IBV_QPT_RC, nullptr);
	pair->qp_b = endpoint_create_qp(pair->b, IBV_QPT_RC, nullptr);
	qp_pair_connect(pair, overrides_a, overrides_b);
}

/* Expects `status` on A, both QPs in ERR, B's buffer unmodified, and `event` on B. */
static void expect_rejection(struct qp_pair *pair, enum ibv_wc_status status,
			     enum ibv_event_type event)
{
	expect_completion(pair->a->cq, SEND_ID, status);
	wait_for_qp_state(pair->qp_a, IBV_QPS_ERR);
	wait_for_qp_state(pair->qp_b, IBV_QPS_ERR);
	assert_true(is_zero(pair->b->buffer, ENDPOINT_BUFFER_SIZE));
	if (is_requirement_enforced("raises no event when it rejects a request (11.6.3.2)"))
		expect_event(pair->b->context, event, pair->qp_b);
}

static void expect_remote_access_error(struct qp_pair *pair, enum ibv_wr_opcode opcode,
				       uint32_t rkey, ptrdiff_t offset)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr wr = build_send_wr(pair, opcode, &sge);

	fill_pattern(pair->a->buffer, 8, 1);
	wr.wr.rdma.remote_addr += offset;
	if (opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		wr.wr.atomic.rkey = rkey;
		wr.wr.atomic.compare_add = 1;
	} else {
		wr.wr.rdma.rkey = rkey;
	}
	post_send(pair->qp_a, wr);
	expect_rejection(pair, IBV_WC_REM_ACCESS_ERR, IBV_EVENT_QP_ACCESS_ERR);
	recreate_qps(pair, no_overrides, no_overrides);
}

static struct ibv_mr *register_mr(struct ibv_pd *pd, uint8_t *start, size_t size,
				  unsigned int access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, start, size, access);

	assert_non_null(mr);
	return mr;
}

static void wrong_or_stale_rkey_is_rejected(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr = register_mr(pair->b->pd, pair->b->buffer, 64, TEST_ACCESS);
	uint32_t stale_rkey = mr->rkey;

	assert_int_equal(ibv_dereg_mr(mr), 0);
	for (size_t i = 0; i < ARRAY_SIZE(one_sided_opcodes); i++) {
		expect_remote_access_error(pair, one_sided_opcodes[i], pair->b->mr->rkey ^ 1, 0);
		expect_remote_access_error(pair, one_sided_opcodes[i], stale_rkey, 0);
	}
}

static void range_outside_the_mr_is_rejected(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr = register_mr(pair->b->pd, pair->b->buffer + 64, 63, TEST_ACCESS);

	for (size_t i = 0; i < ARRAY_SIZE(one_sided_opcodes); i++) {
		expect_remote_access_error(pair, one_sided_opcodes[i], mr->rkey, 56);
		expect_remote_access_error(pair, one_sided_opcodes[i], mr->rkey, 120);
	}
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

static void mr_without_the_access_flag_is_rejected(void **state)
{
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(one_sided_opcodes); i++) {
		struct ibv_mr *mr = register_mr(pair->b->pd, pair->b->buffer, 64,
						TEST_ACCESS & ~required_access[i]);

		expect_remote_access_error(pair, one_sided_opcodes[i], mr->rkey, 0);
		assert_int_equal(ibv_dereg_mr(mr), 0);
	}
}

static void mr_of_another_pd_is_rejected(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_pd *pd = ibv_alloc_pd(pair->b->context);
	struct ibv_mr *mr = register_mr(pd, pair->b->buffer, 64, TEST_ACCESS);

	for (size_t i = 0; i < ARRAY_SIZE(one_sided_opcodes); i++)
		expect_remote_access_error(pair, one_sided_opcodes[i], mr->rkey, 0);
	assert_int_equal(ibv_dealloc_pd(pd), EBUSY);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(ibv_dealloc_pd(pd), 0);
}

static void operation_that_the_qp_does_not_allow_is_invalid(void **state)
{
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(one_sided_opcodes); i++) {
		recreate_qps(pair, no_overrides,
			     (struct attr_overrides){ .denied_access = required_access[i] });
		qp_pair_post_send(pair, one_sided_opcodes[i], 8);
		expect_rejection(pair, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR);
	}
}

static void read_without_responder_resources_is_invalid(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, no_overrides,
			(struct attr_overrides){ .no_responder_resources = true });
	qp_pair_post_send(pair, IBV_WR_RDMA_READ, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_REM_INV_REQ_ERR);
}

static void misaligned_atomic_is_invalid(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_ATOMIC_FETCH_AND_ADD, &sge);

	wr.wr.atomic.remote_addr += 4;
	wr.wr.atomic.compare_add = 1;
	if (!is_requirement_enforced("rejects a misaligned atomic operation in ibv_post_send"))
		return;
	post_send(pair->qp_a, wr);
	expect_rejection(pair, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR);
}

static void packet_longer_than_the_responders_mtu_is_invalid(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, no_overrides, (struct attr_overrides){ .path_mtu = IBV_MTU_256 });
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 256);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 257);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_REM_INV_REQ_ERR);
}

static void message_longer_than_the_receive_fails_on_both_qps(void **state)
{
	struct qp_pair *pair = *state;

	fill_pattern(pair->a->buffer, 101, 1);
	qp_pair_post_recv(pair, 100);
	qp_pair_post_recv(pair, 200);
	qp_pair_post_send(pair, IBV_WR_SEND, 101);
	expect_completion(pair->a->cq, SEND_ID,
			  is_requirement_enforced("reports an operation error for a short receive")
				  ? IBV_WC_REM_INV_REQ_ERR
				  : IBV_WC_REM_OP_ERR);
	expect_local_error(pair->b->cq, RECEIVE_ID, IBV_WC_LOC_LEN_ERR);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_WR_FLUSH_ERR);
	assert_true(is_zero(pair->b->buffer + 100, 100));
}

static void receive_into_read_only_mr_fails_on_both_qps(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr = register_mr(pair->b->pd, pair->b->buffer, 64, 0);

	fill_pattern(pair->a->buffer, 8, 1);
	assert_int_equal(try_post_recv(pair->qp_b, RECEIVE_ID,
				       (struct ibv_sge){ (uintptr_t)mr->addr, 64, mr->lkey }),
			 0);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_REM_OP_ERR);
	expect_local_error(pair->b->cq, RECEIVE_ID, IBV_WC_LOC_PROT_ERR);
	assert_true(is_zero(pair->b->buffer, 64));
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

/*
 * Posts an unsignalled WR with `invalid_sge` between two valid WRs. The first succeeds, the invalid
 * one completes with an error, and the last is flushed.
 */
static void expect_local_protection_error(struct qp_pair *pair, enum ibv_wr_opcode opcode,
					  struct ibv_sge invalid_sge)
{
	struct ibv_sge valid_sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr first = build_send_wr(pair, IBV_WR_ATOMIC_FETCH_AND_ADD, &valid_sge),
			   last = first;
	struct ibv_send_wr failing = build_send_wr(pair, opcode, &invalid_sge);

	failing.wr_id = 1;
	failing.send_flags = 0;
	failing.next = &last;
	first.next = &failing;
	post_send(pair->qp_a, first);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_local_error(pair->a->cq, 1, IBV_WC_LOC_PROT_ERR);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_WR_FLUSH_ERR);
	assert_int_equal(get_qp_state(pair->qp_b), IBV_QPS_RTS);
	recreate_qps(pair, no_overrides, no_overrides);
}

static void local_keys_are_checked(void **state)
{
	struct qp_pair *pair = *state;
	uint64_t start = (uintptr_t)pair->a->buffer;
	struct ibv_mr *read_only_mr = register_mr(pair->a->pd, pair->a->buffer, 64, 0);
	struct ibv_mr *other_pd_mr = register_mr(pair->b->pd, pair->a->buffer, 64, TEST_ACCESS);

	expect_local_protection_error(pair, IBV_WR_RDMA_WRITE,
				      (struct ibv_sge){ start, 8, read_only_mr->lkey ^ 1 });
	expect_local_protection_error(pair, IBV_WR_RDMA_WRITE,
				      (struct ibv_sge){ start + 1, 64, read_only_mr->lkey });
	expect_local_protection_error(pair, IBV_WR_RDMA_WRITE,
				      (struct ibv_sge){ start, 8, other_pd_mr->lkey });
	expect_local_protection_error(pair, IBV_WR_RDMA_READ,
				      (struct ibv_sge){ start, 8, read_only_mr->lkey });
	assert_int_equal(ibv_dereg_mr(read_only_mr), 0);
	assert_int_equal(ibv_dereg_mr(other_pd_mr), 0);
}

static void missing_receive_exhausts_rnr_retries(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, (struct attr_overrides){ .limit_rnr_retries = true },
			(struct attr_overrides){ .min_rnr_timer = 1 });
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_RNR_RETRY_EXC_ERR);
	wait_for_qp_state(pair->qp_a, IBV_QPS_ERR);
	assert_int_equal(get_qp_state(pair->qp_b), IBV_QPS_RTS);
}

static void expect_timeout(struct qp_pair *pair)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr first = { SEND_ID,
				     nullptr,
				     &sge,
				     1,
				     IBV_WR_RDMA_WRITE,
				     IBV_SEND_SIGNALED,
				     .wr.rdma = { (uintptr_t)pair->b->buffer, pair->b->mr->rkey } },
			   second = first;

	fill_pattern(pair->a->buffer, 8, 1);
	first.next = &second;
	post_send(pair->qp_a, first);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_WR_FLUSH_ERR);
	assert_true(is_zero(pair->b->buffer, 8));
}

static void responder_in_the_wrong_state_times_out(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, short_timeout, (struct attr_overrides){ .last_state = IBV_QPS_INIT });
	expect_timeout(pair);
	recreate_qps(pair, short_timeout, no_overrides);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_ERR), 0);
	expect_timeout(pair);
}

static void destroyed_responder_times_out(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, short_timeout, no_overrides);
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_b = nullptr;
	expect_timeout(pair);
}

static void wrong_starting_psn_times_out(void **state)
{
	struct qp_pair *pair = *state;
	struct attr_overrides mismatched_psn = short_timeout;

	mismatched_psn.sq_psn = 1000;
	qp_pair_connect(pair, mismatched_psn, no_overrides);
	expect_timeout(pair);
}

static void request_is_retried_until_the_responder_is_ready(void **state)
{
	struct qp_pair *pair = *state;

	connect_qp_with_overrides(pair->qp_a, &pair->b->address, pair->qp_b->qp_num, no_overrides);
	fill_pattern(pair->a->buffer, 40000, 1);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 40000);
	connect_qp_with_overrides(pair->qp_b, &pair->a->address, pair->qp_a->qp_num, no_overrides);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_true(has_pattern(pair->b->buffer, 40000, 1));
}

/* 9.8.2: the requester gets no NAK, and the responder processes the next message. */
static void uc_responder_drops_an_invalid_request(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, &sge);

	fill_pattern(pair->a->buffer, 8, 1);
	wr.wr.rdma.rkey ^= 1;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	qp_pair_post_recv(pair, 8);
	qp_pair_post_send(pair, IBV_WR_SEND, 0);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_true(is_zero(pair->b->buffer, 8));
}

static void uc_rejects_reads_and_atomics(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);

	if (!is_requirement_enforced("posts any opcode (11.4.1.1)"))
		return;
	assert_int_equal(try_post_send(pair->qp_a, build_send_wr(pair, IBV_WR_RDMA_READ, &sge)),
			 EINVAL);
	assert_int_equal(
		try_post_send(pair->qp_a, build_send_wr(pair, IBV_WR_ATOMIC_CMP_AND_SWP, &sge)),
		EINVAL);
}

int run_error_tests(void)
{
	const struct CMUnitTest tests[] = {
		qp_pair_test(RC, wrong_or_stale_rkey_is_rejected),
		qp_pair_test(RC, range_outside_the_mr_is_rejected),
		qp_pair_test(RC, mr_without_the_access_flag_is_rejected),
		qp_pair_test(RC, mr_of_another_pd_is_rejected),
		qp_pair_test(RC, operation_that_the_qp_does_not_allow_is_invalid),
		unconnected_qp_pair_test(RC, read_without_responder_resources_is_invalid),
		qp_pair_test(RC, misaligned_atomic_is_invalid),
		unconnected_qp_pair_test(RC, packet_longer_than_the_responders_mtu_is_invalid),
		qp_pair_test(RC, message_longer_than_the_receive_fails_on_both_qps),
		qp_pair_test(RC, receive_into_read_only_mr_fails_on_both_qps),
		qp_pair_test(RC, local_keys_are_checked),
		unconnected_qp_pair_test(RC, missing_receive_exhausts_rnr_retries),
		unconnected_qp_pair_test(RC, responder_in_the_wrong_state_times_out),
		unconnected_qp_pair_test(RC, destroyed_responder_times_out),
		unconnected_qp_pair_test(RC, wrong_starting_psn_times_out),
		unconnected_qp_pair_test(RC, request_is_retried_until_the_responder_is_ready),
		qp_pair_test(UC, uc_responder_drops_an_invalid_request),
		qp_pair_test(UC, uc_rejects_reads_and_atomics),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
