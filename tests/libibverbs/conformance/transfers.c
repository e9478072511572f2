/* Requests that succeed on connected QPs. */
#include "groups.h"
#include "qp_pair.h"

static const uint32_t sizes[] = { 0, 1, 7, 8, 72, 73, 1024, 1025, 16384, 16385, 50001 };

static void send_delivers_each_size(void **state)
{
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_wc wc;

		fill_pattern(pair->a->buffer, ENDPOINT_BUFFER_SIZE, i);
		qp_pair_post_recv(pair, ENDPOINT_BUFFER_SIZE);
		qp_pair_post_send(pair, IBV_WR_SEND, sizes[i]);
		wc = expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		assert_int_equal(wc.opcode, IBV_WC_SEND);
		assert_int_equal(wc.qp_num, pair->qp_a->qp_num);
		wc = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
		assert_int_equal(wc.opcode, IBV_WC_RECV);
		assert_int_equal(wc.byte_len, sizes[i]);
		assert_int_equal(wc.qp_num, pair->qp_b->qp_num);
		assert_false(wc.wc_flags & IBV_WC_WITH_IMM);
		assert_true(has_pattern(pair->b->buffer, sizes[i], i));
		assert_true(is_zero(pair->b->buffer + sizes[i], ENDPOINT_BUFFER_SIZE - sizes[i]));
	}
}

/* On UC, the responder can detect that a write is complete only by receiving a later send. */
static void write_is_visible_before_the_next_send(void **state)
{
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		fill_pattern(pair->a->buffer, ENDPOINT_BUFFER_SIZE, i);
		qp_pair_post_recv(pair, 1);
		qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, sizes[i]);
		qp_pair_post_send(pair, IBV_WR_SEND, 0);
		assert_int_equal(
			expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len, 0);
		assert_true(has_pattern(pair->b->buffer, sizes[i], i));
		assert_true(is_zero(pair->b->buffer + sizes[i], ENDPOINT_BUFFER_SIZE - sizes[i]));
		assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
				 IBV_WC_RDMA_WRITE);
		assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
				 IBV_WC_SEND);
	}
}

static void read_fetches_each_size(void **state)
{
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		struct ibv_wc wc;

		fill_pattern(pair->b->buffer, ENDPOINT_BUFFER_SIZE, i);
		qp_pair_post_send(pair, IBV_WR_RDMA_READ, sizes[i]);
		wc = expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		assert_int_equal(wc.opcode, IBV_WC_RDMA_READ);
		assert_int_equal(wc.byte_len, sizes[i]);
		assert_true(has_pattern(pair->a->buffer, sizes[i], i));
		assert_true(is_zero(pair->a->buffer + sizes[i], ENDPOINT_BUFFER_SIZE - sizes[i]));
	}
	expect_empty_cq(pair->b->cq);
}

static void immediate_data_is_delivered(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 20000);

	for (int is_write = 0; is_write <= 1; is_write++) {
		struct ibv_send_wr wr = build_send_wr(
			pair, is_write ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_SEND_WITH_IMM, &sge);
		struct ibv_wc wc;

		fill_pattern(pair->a->buffer, sge.length, is_write);
		wr.imm_data = htobe32(0x01020304);
		qp_pair_post_recv(pair, is_write ? 1 : sge.length);
		post_send(pair->qp_a, wr);
		wc = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
		assert_int_equal(wc.opcode, is_write ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV);
		assert_true(wc.wc_flags & IBV_WC_WITH_IMM);
		assert_int_equal(wc.imm_data, wr.imm_data);
		assert_int_equal(wc.byte_len, sge.length);
		assert_true(has_pattern(pair->b->buffer, sge.length, is_write));
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	}
}

static void inline_data_is_copied_by_post_send(void **state)
{
	struct qp_pair *pair = *state;
	uint8_t data[60];
	struct ibv_sge sg_list[] = { { (uintptr_t)data, 13 }, { (uintptr_t)data + 13, 47 } };
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND, sg_list);

	wr.num_sge = 2;
	wr.send_flags |= IBV_SEND_INLINE;
	fill_pattern(data, sizeof(data), 1);
	post_send(pair->qp_a, wr);
	fill_pattern(data, sizeof(data), 2);
	qp_pair_post_recv(pair, 100);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 sizeof(data));
	assert_true(has_pattern(pair->b->buffer, sizeof(data), 1));
}

static void sg_lists_gather_and_scatter(void **state)
{
	struct qp_pair *pair = *state;
	const uint8_t *a = pair->a->buffer, *b = pair->b->buffer;
	struct ibv_sge gather_list[] = { endpoint_make_sge(pair->a, 40000, 17000),
					 endpoint_make_sge(pair->a, 5, 3),
					 endpoint_make_sge(pair->a, 100, 2000) };
	struct ibv_sge scatter_list[] = { endpoint_make_sge(pair->b, 30000, 1),
					  endpoint_make_sge(pair->b, 0, 17002),
					  endpoint_make_sge(pair->b, 50000, 9000) };
	struct ibv_recv_wr *bad_wr,
		receive = { RECEIVE_ID, nullptr, scatter_list, ARRAY_SIZE(scatter_list) };
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND, gather_list);

	fill_pattern(pair->a->buffer, ENDPOINT_BUFFER_SIZE, 1);
	wr.num_sge = ARRAY_SIZE(gather_list);
	assert_int_equal(ibv_post_recv(pair->qp_b, &receive, &bad_wr), 0);
	post_send(pair->qp_a, wr);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 19003);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_int_equal(b[30000], a[40000]);
	assert_memory_equal(b, a + 40001, 16999);
	assert_memory_equal(b + 16999, a + 5, 3);
	assert_memory_equal(b + 50000, a + 100, 2000);

	fill_pattern(pair->b->buffer, ENDPOINT_BUFFER_SIZE, 2);
	wr.opcode = IBV_WR_RDMA_READ;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_memory_equal(a + 40000, b, 17000);
	assert_memory_equal(a + 5, b + 17000, 3);
	assert_memory_equal(a + 100, b + 17003, 2000);
}

static uint64_t execute_atomic(struct qp_pair *pair, enum ibv_wr_opcode opcode,
			       uint64_t compare_add, uint64_t swap)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr wr = build_send_wr(pair, opcode, &sge);

	wr.wr.atomic.compare_add = compare_add;
	wr.wr.atomic.swap = swap;
	post_send(pair->qp_a, wr);
	assert_int_equal(expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS).opcode,
			 opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
	return *(uint64_t *)pair->a->buffer;
}

static void atomics_return_the_old_value(void **state)
{
	struct qp_pair *pair = *state;
	uint64_t *target = (uint64_t *)pair->b->buffer;

	*target = 0xffffffff;
	assert_int_equal(execute_atomic(pair, IBV_WR_ATOMIC_FETCH_AND_ADD, 2, 0), 0xffffffff);
	assert_int_equal(execute_atomic(pair, IBV_WR_ATOMIC_CMP_AND_SWP, 1, 5), 0x100000001);
	assert_int_equal(execute_atomic(pair, IBV_WR_ATOMIC_CMP_AND_SWP, 0x100000001, 7),
			 0x100000001);
	assert_int_equal(*target, 7);
}

/* 10.8.3.3 */
static void fenced_send_transmits_the_result_of_the_read(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 20000);
	struct ibv_send_wr read = build_send_wr(pair, IBV_WR_RDMA_READ, &sge),
			   send = build_send_wr(pair, IBV_WR_SEND, &sge);

	fill_pattern(pair->b->buffer, sge.length, 1);
	send.send_flags |= IBV_SEND_FENCE;
	read.next = &send;
	assert_int_equal(try_post_recv(pair->qp_b, RECEIVE_ID,
				       endpoint_make_sge(pair->b, 30000, sge.length)),
			 0);
	post_send(pair->qp_a, read);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_true(has_pattern(pair->b->buffer + 30000, sge.length, 1));
}

static void only_signalled_requests_complete_and_in_order(void **state)
{
	static const enum ibv_wr_opcode opcodes[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE,
						      IBV_WR_RDMA_READ,
						      IBV_WR_ATOMIC_FETCH_AND_ADD };
	struct qp_pair *pair = *state;

	for (int i = 0; i < 48; i++) {
		struct ibv_sge sge = endpoint_make_sge(pair->a, 0, i % 4 == 3 ? 8 : 30000);
		struct ibv_send_wr wr = build_send_wr(pair, opcodes[i % 4], &sge);

		wr.wr_id = i;
		wr.send_flags = i % 3 == 2 ? IBV_SEND_SIGNALED : 0;
		if (wr.opcode == IBV_WR_SEND)
			assert_int_equal(try_post_recv(pair->qp_b, i,
						       endpoint_make_sge(pair->b, 0, sge.length)),
					 0);
		post_send(pair->qp_a, wr);
	}
	for (int i = 2; i < 48; i += 3)
		expect_completion(pair->a->cq, i, IBV_WC_SUCCESS);
	for (int i = 0; i < 48; i += 4)
		expect_completion(pair->b->cq, i, IBV_WC_SUCCESS);
	expect_empty_cq(pair->a->cq);
}

static void messages_wait_for_receives_and_keep_their_order(void **state)
{
	struct qp_pair *pair = *state;

	for (int i = 0; i < 20; i++)
		qp_pair_post_send(pair, IBV_WR_SEND, 1 + i * 2000);
	for (int i = 0; i < 20; i++) {
		qp_pair_post_recv(pair, ENDPOINT_BUFFER_SIZE);
		assert_int_equal(
			expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			1 + i * 2000);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	}
}

static void sequence_numbers_wrap(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_connect(pair, (struct attr_overrides){ .sq_psn = 0xfffffd },
			(struct attr_overrides){ .rq_psn = 0xfffffd });
	for (int i = 0; i < 4; i++) {
		qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 2000);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	}
}

static void region_is_addressed_from_its_iova(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr =
		ibv_reg_mr_iova(pair->b->pd, pair->b->buffer + 4096, 4096, 0x70000000, TEST_ACCESS);
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 16);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, &sge);

	assert_non_null(mr);
	fill_pattern(pair->a->buffer, sge.length, 1);
	wr.wr.rdma.remote_addr = 0x70000000 + 4080;
	wr.wr.rdma.rkey = mr->rkey;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_true(has_pattern(pair->b->buffer + 4096 + 4080, sge.length, 1));
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

/* C9-88 */
static void zero_length_write_ignores_the_rkey(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, nullptr);

	wr.wr.rdma.rkey = wr.wr.rdma.remote_addr = 0;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
}

int run_transfer_tests(void)
{
	const struct CMUnitTest tests[] = {
		qp_pair_test(RC, send_delivers_each_size),
		qp_pair_test(UC, send_delivers_each_size),
		qp_pair_test(RC, write_is_visible_before_the_next_send),
		qp_pair_test(UC, write_is_visible_before_the_next_send),
		qp_pair_test(RC, read_fetches_each_size),
		qp_pair_test(RC, immediate_data_is_delivered),
		qp_pair_test(UC, immediate_data_is_delivered),
		qp_pair_test(RC, inline_data_is_copied_by_post_send),
		qp_pair_test(RC, sg_lists_gather_and_scatter),
		qp_pair_test(RC, atomics_return_the_old_value),
		qp_pair_test(RC, fenced_send_transmits_the_result_of_the_read),
		qp_pair_test(RC, only_signalled_requests_complete_and_in_order),
		qp_pair_test(RC, messages_wait_for_receives_and_keep_their_order),
		unconnected_qp_pair_test(RC, sequence_numbers_wrap),
		qp_pair_test(RC, region_is_addressed_from_its_iova),
		qp_pair_test(RC, zero_length_write_ignores_the_rkey),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
