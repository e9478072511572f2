/* Memory windows (10.6.7). B binds them to its buffer, and A accesses them. */
#include "groups.h"
#include "qp_pair.h"

enum { WINDOW_OFFSET = 128, WINDOW_LENGTH = 64, BIND_ID = 0xb1d };

struct window {
	struct qp_pair *pair;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	uint32_t rkey;
};

static struct window window_alloc(struct qp_pair *pair, enum ibv_mw_type type,
				  unsigned int mr_access)
{
	struct window window = { pair, ibv_reg_mr(pair->b->pd, pair->b->buffer, 1024, mr_access),
				 ibv_alloc_mw(pair->b->pd, type) };

	assert_non_null(window.mr);
	assert_non_null(window.mw);
	window.rkey = window.mw->rkey;
	return window;
}

static void window_free(struct window *window)
{
	assert_int_equal(ibv_dealloc_mw(window->mw), 0);
	assert_int_equal(ibv_dereg_mr(window->mr), 0);
}

static void window_bind(struct window *window, struct ibv_qp *qp, uint64_t length,
			unsigned int access, enum ibv_wc_status status)
{
	struct ibv_mw_bind_info bind_info = { window->mr,
					      (uintptr_t)window->mr->addr + WINDOW_OFFSET, length,
					      access };
	struct ibv_wc wc;

	if (window->mw->type == IBV_MW_TYPE_1) {
		assert_int_equal(
			ibv_bind_mw(qp, window->mw,
				    &(struct ibv_mw_bind){ BIND_ID, IBV_SEND_SIGNALED, bind_info }),
			0);
		window->rkey = window->mw->rkey;
	} else {
		window->rkey = ibv_inc_rkey(window->rkey);
		post_send(qp, (struct ibv_send_wr){
				      BIND_ID, .opcode = IBV_WR_BIND_MW, IBV_SEND_SIGNALED,
				      .bind_mw = { window->mw, window->rkey, bind_info } });
	}
	wc = expect_completion(window->pair->b->cq, BIND_ID, status);
	window->mw->rkey = window->rkey;
	assert_true(status || wc.opcode == IBV_WC_BIND_MW);
}

static struct window window_alloc_bound(struct qp_pair *pair, enum ibv_mw_type type)
{
	struct window window =
		window_alloc(pair, type, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);

	window_bind(&window, pair->qp_b, WINDOW_LENGTH, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);
	return window;
}

static void expect_remote_access(const struct qp_pair *pair, uint32_t rkey,
				 enum ibv_wr_opcode opcode, size_t offset,
				 enum ibv_wc_status status)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, WINDOW_LENGTH);
	struct ibv_send_wr wr = build_send_wr(pair, opcode, &sge);

	wr.wr.rdma.remote_addr += offset;
	wr.wr.rdma.rkey = rkey;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, status);
}

static void window_allows_access_only_to_its_range(void **state)
{
	struct qp_pair *pair = *state;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_1);

	fill_pattern(pair->a->buffer, WINDOW_LENGTH, 1);
	expect_remote_access(pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET, IBV_WC_SUCCESS);
	assert_true(has_pattern(pair->b->buffer + WINDOW_OFFSET, WINDOW_LENGTH, 1));
	assert_int_not_equal(ibv_dereg_mr(window.mr), 0);
	if (is_requirement_enforced(
		    "checks a window's rkey against the bounds of the MR (10.6.7.2)"))
		expect_remote_access(pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET + 1,
				     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void window_enforces_its_access_flags(void **state)
{
	struct window window = window_alloc_bound(*state, IBV_MW_TYPE_2);

	expect_remote_access(*state, window.rkey, IBV_WR_RDMA_READ, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void rebinding_invalidates_the_old_rkey(void **state)
{
	struct qp_pair *pair = *state;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_1);
	uint32_t old_rkey = window.rkey;

	window_bind(&window, pair->qp_b, WINDOW_LENGTH, IBV_ACCESS_REMOTE_READ, IBV_WC_SUCCESS);
	expect_remote_access(pair, window.rkey, IBV_WR_RDMA_READ, WINDOW_OFFSET, IBV_WC_SUCCESS);
	expect_remote_access(pair, old_rkey, IBV_WR_RDMA_READ, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void zero_length_bind_unbinds_the_window(void **state)
{
	struct qp_pair *pair = *state;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_1);

	window_bind(&window, pair->qp_b, 0, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);
	expect_remote_access(pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void local_invalidation_allows_rebinding(void **state)
{
	struct qp_pair *pair = *state;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_2);
	uint32_t old_rkey = window.rkey;

	post_send(pair->qp_b,
		  (struct ibv_send_wr){ 1, .opcode = IBV_WR_LOCAL_INV, IBV_SEND_SIGNALED,
					.invalidate_rkey = old_rkey });
	assert_int_equal(expect_completion(pair->b->cq, 1, IBV_WC_SUCCESS).opcode,
			 IBV_WC_LOCAL_INV);
	window_bind(&window, pair->qp_b, WINDOW_LENGTH, IBV_ACCESS_REMOTE_WRITE, IBV_WC_SUCCESS);
	expect_remote_access(pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET, IBV_WC_SUCCESS);
	expect_remote_access(pair, old_rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void send_with_invalidate_invalidates_the_rkey(void **state)
{
	struct qp_pair *pair = *state;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_2);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND_WITH_INV, nullptr);
	struct ibv_wc wc;

	wr.invalidate_rkey = window.rkey;
	qp_pair_post_recv(pair, 8);
	post_send(pair->qp_a, wr);
	wc = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	if (is_requirement_enforced("reports an invalidation with the wrong flag"))
		assert_true(wc.wc_flags & IBV_WC_WITH_INV);
	assert_int_equal(wc.invalidated_rkey, window.rkey);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_remote_access(pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
}

static void type_2_window_is_accessible_only_through_its_qp(void **state)
{
	struct qp_pair *pair = *state, second_pair = *pair;
	struct window window = window_alloc_bound(pair, IBV_MW_TYPE_2);

	second_pair.qp_a = endpoint_create_qp(pair->a, IBV_QPT_RC, nullptr);
	second_pair.qp_b = endpoint_create_qp(pair->b, IBV_QPT_RC, nullptr);
	qp_pair_connect(&second_pair, (struct attr_overrides){}, (struct attr_overrides){});
	expect_remote_access(&second_pair, window.rkey, IBV_WR_RDMA_WRITE, WINDOW_OFFSET,
			     IBV_WC_REM_ACCESS_ERR);
	window_free(&window);
	assert_int_equal(ibv_destroy_qp(second_pair.qp_a), 0);
	assert_int_equal(ibv_destroy_qp(second_pair.qp_b), 0);
}

static void bound_type_2_window_cannot_be_bound_again(void **state)
{
	struct window window = window_alloc_bound(*state, IBV_MW_TYPE_2);

	window_bind(&window, window.pair->qp_b, WINDOW_LENGTH, IBV_ACCESS_REMOTE_WRITE,
		    IBV_WC_MW_BIND_ERR);
	window_free(&window);
}

static void bind_checks_mr_access_flags_and_bounds(void **state)
{
	static const struct {
		unsigned int access;
		uint64_t length;
	} cases[] = {
		{ IBV_ACCESS_LOCAL_WRITE, WINDOW_LENGTH },
		{ IBV_ACCESS_MW_BIND, WINDOW_LENGTH },
		{ IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND, 1024 },
	};
	struct qp_pair *pair = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct window window = window_alloc(pair, IBV_MW_TYPE_1, cases[i].access);
		struct ibv_qp *qp = endpoint_create_qp(pair->b, IBV_QPT_RC, nullptr);

		connect_qp(qp, &pair->b->address, qp->qp_num);
		window_bind(&window, qp, cases[i].length, IBV_ACCESS_REMOTE_WRITE,
			    IBV_WC_MW_BIND_ERR);
		window_free(&window);
		assert_int_equal(ibv_destroy_qp(qp), 0);
	}
}

int run_window_tests(void)
{
	const struct CMUnitTest tests[] = {
		qp_pair_test(RC, window_allows_access_only_to_its_range),
		qp_pair_test(RC, window_enforces_its_access_flags),
		qp_pair_test(RC, rebinding_invalidates_the_old_rkey),
		qp_pair_test(RC, zero_length_bind_unbinds_the_window),
		qp_pair_test(RC, local_invalidation_allows_rebinding),
		qp_pair_test(RC, send_with_invalidate_invalidates_the_rkey),
		qp_pair_test(RC, type_2_window_is_accessible_only_through_its_qp),
		qp_pair_test(RC, bound_type_2_window_cannot_be_bound_again),
		qp_pair_test(RC, bind_checks_mr_access_flags_and_bounds),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
