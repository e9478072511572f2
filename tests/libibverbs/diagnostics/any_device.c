/* Invalid arguments that every device rejects. */
#include "expect.h"

#include <sys/mman.h>
#include <unistd.h>

static void reg_mr_reports_invalid_access_flags(void **state)
{
	struct endpoint *endpoint = *state;

	expect_null(ibv_reg_mr(endpoint->pd, endpoint->buffer, 64, IBV_ACCESS_REMOTE_WRITE), EINVAL,
		    "*requires IBV_ACCESS_LOCAL_WRITE*");
	expect_null(ibv_reg_mr(endpoint->pd, endpoint->buffer, 64, 1 << 17), EINVAL,
		    "*unknown bits 0x20000;*");
}

static void reg_mr_reports_the_unpinnable_page(void **state)
{
	struct endpoint *endpoint = *state;
	size_t page = getpagesize();
	char *pages =
		mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_int_equal(mprotect(pages + page, page, PROT_READ), 0);
	expect_null(ibv_reg_mr(endpoint->pd, pages, 3 * page, TEST_ACCESS), EFAULT,
		    "address %p is mapped read-only*", pages + page);
	assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
	expect_null(ibv_reg_mr(endpoint->pd, pages, 3 * page, TEST_ACCESS), EFAULT,
		    "address %p is mapped with no access*ibv_reg_dmabuf_mr*", pages + page);
	assert_int_equal(munmap(pages + page, page), 0);
	expect_null(ibv_reg_mr(endpoint->pd, pages + 1, 2 * page, TEST_ACCESS), EFAULT,
		    "address %p is not mapped;*", pages + page);
	/* The same cause at another address is a duplicate. */
	expect_null(ibv_reg_mr(endpoint->pd, pages + page + 1, 1, TEST_ACCESS), EFAULT, NO_OUTPUT);
	munmap(pages, page);
	munmap(pages + 2 * page, page);
}

static void create_cq_reports_the_limit(void **state)
{
	struct endpoint *endpoint = *state;
	int limit = query_device_attr(endpoint->context).max_cqe,
	    vectors = endpoint->context->num_comp_vectors;
	struct ibv_cq_init_attr_ex attr = { .cqe = limit + 2 };

	expect_null(ibv_create_cq(endpoint->context, limit + 1, nullptr, nullptr, 0), EINVAL,
		    "cqe is %d, and the device's max_cqe is %d;*", limit + 1, limit);
	expect_null(ibv_create_cq(endpoint->context, 0, nullptr, nullptr, 0), EINVAL, "cqe is 0;*");
	expect_null(ibv_create_cq(endpoint->context, 1, nullptr, nullptr, vectors), EINVAL,
		    "comp_vector is %d, *num_comp_vectors is %d;*", vectors, vectors);
	expect_error(ibv_resize_cq(endpoint->cq, limit + 1), EINVAL, "cqe is %d,*", limit + 1);
	expect_null(ibv_create_cq_ex(endpoint->context, &attr), EINVAL, "cqe is %d,*", limit + 2);
	attr = (struct ibv_cq_init_attr_ex){ .cqe = 1, .wc_flags = 1ULL << 40 };
	expect_null(ibv_create_cq_ex(endpoint->context, &attr), EOPNOTSUPP, "*wc_flags*");
}

static struct ibv_qp *create_qp(struct endpoint *endpoint, enum ibv_qp_type type,
				struct ibv_qp_cap cap)
{
	return ibv_create_qp(endpoint->pd,
			     &(struct ibv_qp_init_attr){ nullptr, endpoint->cq, endpoint->cq,
							 nullptr, cap, type });
}

static void create_qp_reports_the_capability(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_device_attr device = query_device_attr(endpoint->context);
	uint32_t wr = device.max_qp_wr, sge = device.max_sge;

	expect_null(create_qp(endpoint, IBV_QPT_RC, (struct ibv_qp_cap){ wr + 1, 1, 1, 1 }), EINVAL,
		    "cap.max_send_wr is %u, and the device's max_qp_wr is %u;*", wr + 1, wr);
	expect_null(create_qp(endpoint, IBV_QPT_RC, (struct ibv_qp_cap){ 1, wr + 1, 1, 1 }), EINVAL,
		    "cap.max_recv_wr is %u,*", wr + 1);
	expect_null(create_qp(endpoint, IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, sge + 1, 1 }),
		    EINVAL, "cap.max_send_sge is %u, and the device's max_sge is %u;*", sge + 1,
		    sge);
	expect_null(create_qp(endpoint, IBV_QPT_RC, (struct ibv_qp_cap){ 1, 1, 1, sge + 1 }),
		    EINVAL, "cap.max_recv_sge is %u,*", sge + 1);
	expect_null(create_qp(endpoint, IBV_QPT_RAW_PACKET, (struct ibv_qp_cap){ 1, 1, 1, 1 }),
		    EOPNOTSUPP, "the device does not support qp_type IBV_QPT_RAW_PACKET;*");
}

static void create_qp_reports_the_probed_inline_limit(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp_cap cap = { 1, 1, 1, 1, 100000 };
	uint32_t limit = 0;
	char *captured, *limit_text;

	stderr_capture_begin();
	assert_null(create_qp(endpoint, IBV_QPT_RC, cap));
	captured = stderr_capture_end();
	limit_text = strstr(captured, "cap.max_inline_data is 100000, and the maximum for a QP");
	assert_int_equal(limit_text != nullptr, getenv("UNDERSTUDY_EXPLAIN") != nullptr);
	if (limit_text)
		limit = strtoul(strstr(limit_text, "attributes is ") + strlen("attributes is "),
				nullptr, 10);
	free(captured);
	expect_null(create_qp(endpoint, IBV_QPT_RC, cap), EINVAL, NO_OUTPUT);
	if (!limit_text)
		return;
	cap.max_inline_data = limit;
	assert_int_equal(ibv_destroy_qp(create_qp(endpoint, IBV_QPT_RC, cap)), 0);
	cap.max_inline_data++;
	expect_null(create_qp(endpoint, IBV_QPT_RC, cap), EINVAL, NO_OUTPUT);
}

static void create_qp_reports_the_unsupported_extension(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp_init_attr_ex attr = {
		nullptr,
		endpoint->cq,
		endpoint->cq,
		nullptr,
		{ 1, 1, 1, 1 },
		IBV_QPT_UD,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = endpoint->pd,
		.send_ops_flags = IBV_QP_EX_WITH_TSO,
	};

	expect_null(ibv_create_qp_ex(endpoint->context, &attr), EOPNOTSUPP,
		    "*not with IBV_QP_INIT_ATTR_SEND_OPS_FLAGS (IBV_QP_EX_WITH_TSO);*");
}

static struct ibv_srq *create_srq(struct endpoint *endpoint, uint32_t max_wr, uint32_t max_sge)
{
	return ibv_create_srq(endpoint->pd,
			      &(struct ibv_srq_init_attr){ nullptr, { max_wr, max_sge } });
}

static void create_srq_reports_the_limit(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_device_attr device = query_device_attr(endpoint->context);

	expect_null(create_srq(endpoint, device.max_srq_wr + 1, 1), EINVAL,
		    "attr.max_wr is *max_srq_wr is %d;*", device.max_srq_wr);
	expect_null(create_srq(endpoint, 1, device.max_srq_sge + 1), EINVAL,
		    "attr.max_sge is *max_srq_sge is %d;*", device.max_srq_sge);
	expect_null(create_srq(endpoint, 0, 1), EINVAL, "attr.max_wr is 0;*");
}

static void modify_qp_reports_states_and_mask_bits(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	struct ibv_qp_attr attr;
	int mask = init_transition_attr(&attr, IBV_QPT_RC, IBV_QPS_RTS, &endpoint->address,
					qp->qp_num);

	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL,
		     "*transition from RESET to RTS is invalid; set qp_state to RESET or INIT,*");
	mask = prepare_transition(endpoint, qp, IBV_QPS_RTR, &attr);
	expect_error(ibv_modify_qp(qp, &attr, mask & ~(IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER)),
		     EINVAL,
		     "for QP type RC from INIT to RTR, attr_mask lacks IBV_QP_RQ_PSN | "
		     "IBV_QP_MIN_RNR_TIMER;*");
	expect_error(ibv_modify_qp(qp, &attr, mask | IBV_QP_QKEY), EINVAL,
		     "*attr_mask must not have IBV_QP_QKEY;*");
	expect_error(ibv_modify_qp(qp, &attr, mask ^ (IBV_QP_SQ_PSN | IBV_QP_RQ_PSN)), EINVAL,
		     "*lacks IBV_QP_RQ_PSN and must not have IBV_QP_SQ_PSN;*");
	expect_error(ibv_modify_qp(qp, &attr, mask | IBV_QP_QKEY), EINVAL, NO_OUTPUT);
	attr.cur_qp_state = IBV_QPS_RESET;
	expect_error(ibv_modify_qp(qp, &attr, mask | IBV_QP_CUR_STATE), EINVAL,
		     "cur_qp_state is RESET, and the QP is in INIT;*");
	expect_error(ibv_modify_qp(qp, &attr, mask), 0, NO_OUTPUT);
	expect_error(ibv_modify_qp(qp, &attr, IBV_QP_SQ_PSN), EINVAL,
		     "attr_mask lacks IBV_QP_STATE,*stays in RTR;*");
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void modify_qp_reports_the_invalid_value(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	struct ibv_qp_attr attr;
	int mask = prepare_transition(endpoint, qp, IBV_QPS_INIT, &attr);

	attr.port_num = 0;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "port_num is 0, *only port 1;*");
	mask = prepare_transition(endpoint, qp, IBV_QPS_RTR, &attr);
	attr.ah_attr.port_num = 2;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "ah_attr.port_num is 2,*");
	attr.ah_attr.port_num = TEST_PORT;
	attr.path_mtu = 1500;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "path_mtu is 1500, *IBV_MTU_4096");
	mask = prepare_transition(endpoint, qp, IBV_QPS_RTS, &attr);
	attr.max_rd_atomic = UINT8_MAX;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL,
		     "max_rd_atomic is 255, *maximum is %d;*",
		     query_device_attr(endpoint->context).max_qp_init_rd_atom);
	attr.max_rd_atomic = 1;
	attr.timeout = 32;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "timeout is 32, *maximum is 31;*");
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void queries_report_the_invalid_port_or_index(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_port_attr port;
	struct ibv_gid_entry entry;

	expect_error(ibv_query_port(endpoint->context, 0, &port), EINVAL,
		     "port_num is 0, *only port 1;*");
	assert_int_equal(ibv_query_port(endpoint->context, TEST_PORT, &port), 0);
	expect_error(ibv_query_gid_ex(endpoint->context, TEST_PORT, port.gid_tbl_len, &entry, 0),
		     EINVAL, "index is %d, *has %d entries;*usable indexes: 0 (fe80:*",
		     port.gid_tbl_len, port.gid_tbl_len);
}

static void busy_object_reports_its_dependents(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_srq *srq = create_srq(endpoint, 1, 1);
	struct ibv_qp *destroyed_qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_UD, srq);
	struct ibv_ah *ah = ibv_create_ah(endpoint->pd, &endpoint->address);

	assert_int_equal(ibv_destroy_qp(destroyed_qp), 0);
	expect_error(ibv_destroy_srq(srq), EBUSY, "*referenced by 1 QP (qp_num %u);*", qp->qp_num);
	expect_error(ibv_destroy_cq(endpoint->cq), EBUSY, "*referenced by 1 QP (qp_num %u);*",
		     qp->qp_num);
	/* The SRQ and the CQ are still tracked after the failed calls above. */
	expect_error(ibv_dealloc_pd(endpoint->pd), EBUSY,
		     "*referenced by 1 MR (lkey %#x), 1 QP (qp_num %u), 1 SRQ, 1 AH;*",
		     endpoint->mr->lkey, qp->qp_num);
	expect_error(ibv_destroy_comp_channel(endpoint->channel), EBUSY,
		     "*referenced by 1 CQ (cqe %d);*", endpoint->cq->cqe);
	assert_int_equal(ibv_destroy_ah(ah), 0);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_int_equal(ibv_destroy_srq(srq), 0);
}

static void unsupported_verb_reports_the_provider(void **state)
{
	struct endpoint *endpoint = *state;

	expect_null(ibv_alloc_dm(endpoint->context, &(struct ibv_alloc_dm_attr){ 64 }), EOPNOTSUPP,
		    "the provider * does not implement this verb;*");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		endpoint_test(reg_mr_reports_invalid_access_flags),
		endpoint_test(reg_mr_reports_the_unpinnable_page),
		endpoint_test(create_cq_reports_the_limit),
		endpoint_test(create_qp_reports_the_capability),
		endpoint_test(create_qp_reports_the_probed_inline_limit),
		endpoint_test(create_qp_reports_the_unsupported_extension),
		endpoint_test(create_srq_reports_the_limit),
		endpoint_test(modify_qp_reports_states_and_mask_bits),
		endpoint_test(modify_qp_reports_the_invalid_value),
		endpoint_test(queries_report_the_invalid_port_or_index),
		endpoint_test(busy_object_reports_its_dependents),
		endpoint_test(unsupported_verb_reports_the_provider),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
