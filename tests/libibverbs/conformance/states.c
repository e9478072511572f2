/* QP states (10.3.1) and the attributes of each transition (11.2.5.2). */
#include "groups.h"
#include "qp_pair.h"

static int init_qp_a_attr(struct qp_pair *pair, enum ibv_qp_state state, struct ibv_qp_attr *attr)
{
	return init_transition_attr(attr, pair->qp_a->qp_type, state, &pair->b->address,
				    pair->qp_b->qp_num);
}

static void transition_checks_required_and_disallowed_attributes(void **state)
{
	struct qp_pair *pair = *state;
	int disallowed_mask = pair->qp_a->qp_type == IBV_QPT_UD ? IBV_QP_DEST_QPN : IBV_QP_QKEY;

	for (enum ibv_qp_state next_state = IBV_QPS_INIT; next_state <= IBV_QPS_RTS; next_state++) {
		struct ibv_qp_attr attr;
		int mask = init_qp_a_attr(pair, next_state, &attr);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1)
			if (mask & bit)
				assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask & ~bit),
						 EINVAL);
		assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask | disallowed_mask), EINVAL);
		assert_int_equal(get_qp_state(pair->qp_a), next_state - 1);
		assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask), 0);
		assert_int_equal(get_qp_state(pair->qp_a), next_state);
	}
}

static void states_cannot_be_skipped(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_attr attr;

	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_RTR, &attr)),
			 EINVAL);
	assert_int_equal(
		ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_INIT, &attr)), 0);
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_RTS, &attr)),
			 EINVAL);
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_ERR), 0);
	assert_int_equal(
		ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_INIT, &attr)),
		EINVAL);
}

static void values_out_of_range_are_rejected(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_attr attr;
	int mask = init_qp_a_attr(pair, IBV_QPS_INIT, &attr);

	attr.port_num = 2;
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask), EINVAL);
	assert_int_equal(
		ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_INIT, &attr)), 0);
	mask = init_qp_a_attr(pair, IBV_QPS_RTR, &attr);
	attr.path_mtu = IBV_MTU_4096 + 1;
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask), EINVAL);
	init_qp_a_attr(pair, IBV_QPS_RTR, &attr);
	attr.ah_attr.grh.sgid_index = 63;
	assert_int_not_equal(ibv_modify_qp(pair->qp_a, &attr, mask), 0);
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, init_qp_a_attr(pair, IBV_QPS_RTR, &attr)),
			 0);
	mask = init_qp_a_attr(pair, IBV_QPS_RTS, &attr);
	attr.timeout = 32;
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask), EINVAL);
	init_qp_a_attr(pair, IBV_QPS_RTS, &attr);
	attr.max_rd_atomic = 255;
	assert_int_equal(ibv_modify_qp(pair->qp_a, &attr, mask), EINVAL);
}

static void query_qp_returns_the_modified_attributes(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_attr expected, actual;
	struct ibv_qp_init_attr init_attr;

	qp_pair_connect(pair, (struct attr_overrides){ .sq_psn = 5, .rq_psn = 6 },
			(struct attr_overrides){});
	init_qp_a_attr(pair, IBV_QPS_RTS, &expected);
	assert_int_equal(ibv_query_qp(pair->qp_a, &actual, (IBV_QP_DEST_QPN << 1) - 1, &init_attr),
			 0);
	assert_int_equal(actual.sq_psn, 5);
	assert_int_equal(actual.rq_psn, 6);
	assert_int_equal(actual.dest_qp_num, expected.dest_qp_num);
	assert_int_equal(actual.path_mtu, expected.path_mtu);
	assert_int_equal(actual.qp_access_flags, expected.qp_access_flags);
	assert_int_equal(actual.timeout, expected.timeout);
	assert_int_equal(actual.retry_cnt, expected.retry_cnt);
	assert_int_equal(actual.min_rnr_timer, expected.min_rnr_timer);
	assert_int_equal(actual.max_dest_rd_atomic, expected.max_dest_rd_atomic);
	assert_memory_equal(&actual.ah_attr.grh.dgid, &expected.ah_attr.grh.dgid,
			    sizeof(union ibv_gid));
	assert_true(actual.cap.max_send_wr >= 64);
	assert_true(init_attr.cap.max_recv_sge >= 4);
	assert_ptr_equal(init_attr.send_cq, pair->a->cq);
}

static void posting_in_an_invalid_state_fails(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(try_post_recv(pair->qp_a, 0, endpoint_make_sge(pair->a, 0, 8)), EINVAL);
	assert_int_equal(try_post_send(pair->qp_a, build_send_wr(pair, IBV_WR_SEND, nullptr)),
			 EINVAL);
	qp_pair_connect(pair, (struct attr_overrides){ .last_state = IBV_QPS_RTR },
			(struct attr_overrides){ .last_state = IBV_QPS_INIT });
	qp_pair_post_recv(pair, 8);
	assert_int_equal(try_post_send(pair->qp_a, build_send_wr(pair, IBV_WR_SEND, nullptr)),
			 EINVAL);
}

static void error_flushes_both_queues_in_order(void **state)
{
	struct qp_pair *pair = *state;

	for (int i = 0; i < 3; i++) {
		struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND, nullptr);

		wr.wr_id = i;
		wr.send_flags = 0;
		post_send(pair->qp_a, wr);
	}
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_ERR), 0);
	for (int i = 0; i < 3; i++)
		assert_int_equal(expect_completion(pair->a->cq, i, IBV_WC_WR_FLUSH_ERR).qp_num,
				 pair->qp_a->qp_num);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_RESET), 0);
	connect_qp_with_overrides(pair->qp_b, &pair->a->address, pair->qp_a->qp_num,
				  (struct attr_overrides){ .rq_psn = 0x900000 });
	for (int i = 0; i < 3; i++)
		assert_int_equal(try_post_recv(pair->qp_b, i, endpoint_make_sge(pair->b, 0, 8)), 0);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_ERR), 0);
	for (int i = 0; i < 3; i++)
		expect_completion(pair->b->cq, i, IBV_WC_WR_FLUSH_ERR);
}

static void requests_posted_in_error_are_flushed(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_ERR), 0);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_ERR), 0);
	if (!is_requirement_enforced("does not flush every WR posted in ERR (10.3.1.7)"))
		return;
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_WR_FLUSH_ERR);
	qp_pair_post_recv(pair, 8);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_WR_FLUSH_ERR);
}

static void reset_discards_requests_and_allows_a_new_connection(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(try_post_recv(pair->qp_b, 99, endpoint_make_sge(pair->b, 0, 8)), 0);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 5000);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_RESET), 0);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_RESET), 0);
	expect_empty_cq(pair->b->cq);
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	qp_pair_post_recv(pair, 8);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
}

static void first_request_in_rtr_raises_an_event(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, (struct attr_overrides){},
			(struct attr_overrides){ .last_state = IBV_QPS_RTR });
	for (int i = 0; i < 2; i++) {
		qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	}
	if (is_requirement_enforced("raises no event when communication is established (11.6.3.1)"))
		expect_event(pair->b->context, IBV_EVENT_COMM_EST, pair->qp_b);
	assert_false(is_readable(pair->b->context->async_fd));
}

static void sqd_defers_new_requests(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_attr sqd_attr = { IBV_QPS_SQD, .en_sqd_async_notify = 1 };

	assert_int_equal(
		ibv_modify_qp(pair->qp_a, &sqd_attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
	expect_event(pair->a->context, IBV_EVENT_SQ_DRAINED, pair->qp_a);
	qp_pair_post_recv(pair, 8);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_empty_cq(pair->b->cq);
	expect_empty_cq(pair->a->cq);
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_RTS), 0);
	if (is_requirement_enforced("does not resume sending after SQD (10.3.1.5)"))
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
}

static void sqd_completes_a_message_in_progress(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_attr sqd_attr = { IBV_QPS_SQD, .en_sqd_async_notify = 1 };

	if (!is_requirement_enforced(
		    "never finishes draining a message that it must retry (10.3.1.5)"))
		return;
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	assert_int_equal(
		ibv_modify_qp(pair->qp_a, &sqd_attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY), 0);
	assert_false(is_readable(pair->a->context->async_fd));
	qp_pair_post_recv(pair, 8);
	expect_event(pair->a->context, IBV_EVENT_SQ_DRAINED, pair->qp_a);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
}

static void uc_qp_in_sqe_still_receives(void **state)
{
	struct qp_pair *pair = *state;
	struct qp_pair reversed = { pair->b, pair->a, pair->qp_b, pair->qp_a };
	struct ibv_sge invalid_sge = endpoint_make_sge(pair->a, ENDPOINT_BUFFER_SIZE - 1, 2);

	qp_pair_post_recv(&reversed, 8);
	post_send(pair->qp_a, build_send_wr(pair, IBV_WR_SEND, &invalid_sge));
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_LOC_PROT_ERR);
	if (!is_requirement_enforced("has no SQE state (10.3.1.6)"))
		return;
	assert_int_equal(get_qp_state(pair->qp_a), IBV_QPS_SQE);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_WR_FLUSH_ERR);
	qp_pair_post_send(&reversed, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(set_qp_state(pair->qp_a, IBV_QPS_RTS), 0);
	qp_pair_post_recv(pair, 8);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
}

int run_state_tests(void)
{
	const struct CMUnitTest tests[] = {
		unconnected_qp_pair_test(RC, transition_checks_required_and_disallowed_attributes),
		unconnected_qp_pair_test(UC, transition_checks_required_and_disallowed_attributes),
		unconnected_qp_pair_test(UD, transition_checks_required_and_disallowed_attributes),
		unconnected_qp_pair_test(RC, states_cannot_be_skipped),
		unconnected_qp_pair_test(RC, values_out_of_range_are_rejected),
		unconnected_qp_pair_test(RC, query_qp_returns_the_modified_attributes),
		unconnected_qp_pair_test(RC, posting_in_an_invalid_state_fails),
		qp_pair_test(RC, error_flushes_both_queues_in_order),
		qp_pair_test(RC, requests_posted_in_error_are_flushed),
		qp_pair_test(RC, reset_discards_requests_and_allows_a_new_connection),
		unconnected_qp_pair_test(RC, first_request_in_rtr_raises_an_event),
		qp_pair_test(RC, sqd_defers_new_requests),
		qp_pair_test(RC, sqd_completes_a_message_in_progress),
		qp_pair_test(UC, uc_qp_in_sqe_still_receives),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
