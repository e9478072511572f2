/* What is particular to the software device: its setting, attributes, limits and threads. */
#include "peer_process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define assert_rejected(object, err) (assert_null(object), assert_int_equal(errno, err))

static int count_soft_devices(const char *setting)
{
	struct ibv_device **list;
	int count = 0;

	setting ? setenv("UNDERSTUDY_SOFT_DEVICES", setting, 1)
		: unsetenv("UNDERSTUDY_SOFT_DEVICES");
	list = ibv_get_device_list(nullptr);
	for (struct ibv_device **device = list; device && *device; device++)
		count += !strncmp(ibv_get_device_name(*device), "soft", 4);
	ibv_free_device_list(list);
	return count;
}

static void devices_appear_only_on_request(void **state)
{
	char *message;

	assert_int_equal(count_soft_devices(nullptr), 0);
	assert_int_equal(count_soft_devices(""), 0);
	assert_int_equal(count_soft_devices("0"), 0);
	assert_int_equal(count_soft_devices("off"), 0);
	assert_int_equal(count_soft_devices("16"), 16);
	assert_int_equal(count_soft_devices(" 3\r"), 3);
	stderr_capture_begin();
	assert_int_equal(count_soft_devices("17"), 0);
	assert_int_equal(count_soft_devices("-1"), 0);
	assert_int_equal(count_soft_devices("two"), 0);
	message = stderr_capture_end();
	assert_string_equal(message,
			    "understudy: UNDERSTUDY_SOFT_DEVICES must be a number from 0 to 16\n");
	free(message);
	use_private_fabric();
}

static void each_device_has_an_active_port_of_its_own(void **state)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_context *context = open_device_by_name(i ? "soft1" : "soft0");
		struct ibv_gid_entry entries[2];
		struct ibv_port_attr port;

		assert_non_null(context);
		assert_int_equal(ibv_query_port(context, 1, &port), 0);
		assert_int_equal(port.state, IBV_PORT_ACTIVE);
		assert_int_equal(port.link_layer, IBV_LINK_LAYER_INFINIBAND);
		assert_int_equal(port.lid, i + 1);
		assert_int_equal(ibv_query_port(context, 2, &port), EINVAL);
		assert_int_equal(ibv_get_pkey_index(context, 1, 0xffff), 0);
		assert_int_equal(ibv_get_pkey_index(context, 1, 0x1111), -1);
		assert_int_equal(ibv_query_gid_table(context, entries, 2, 0), 1);
		assert_int_equal(entries->gid.global.interface_id,
				 ibv_get_device_guid(context->device));
		assert_int_equal(ibv_query_gid_ex(context, 1, 1, entries, 0), ENODATA);
		assert_int_equal(ibv_query_gid_ex(context, 1, port.gid_tbl_len, entries, 0),
				 EINVAL);
		assert_int_equal(ibv_close_device(context), 0);
	}
}

static void sizes_are_granted_up_to_the_limit_and_no_further(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_device_attr max;

	assert_int_equal(ibv_query_device(endpoint->context, &max), 0);
	for (size_t i = 0; i <= 5; i++) {
		uint32_t cap[6] = { max.max_qp_wr, max.max_qp_wr, max.max_sge, max.max_sge, 1024 };
		struct ibv_qp_init_attr attr = { nullptr, endpoint->cq, endpoint->cq,
						 .qp_type = IBV_QPT_RC };
		struct ibv_qp *qp;

		cap[i]++;
		memcpy(&attr.cap, cap, sizeof(attr.cap));
		qp = ibv_create_qp(endpoint->pd, &attr);
		if (i < 5)
			assert_rejected(qp, EINVAL);
		else {
			assert_non_null(qp);
			assert_int_equal(ibv_destroy_qp(qp), 0);
		}
	}
	assert_rejected(ibv_create_cq(endpoint->context, max.max_cqe + 1, nullptr, nullptr, 0),
			EINVAL);
	assert_rejected(ibv_create_cq(endpoint->context, 1, nullptr, nullptr,
				      endpoint->context->num_comp_vectors),
			EINVAL);
	assert_int_equal(ibv_resize_cq(endpoint->cq, -1), EINVAL);
	assert_rejected(
		ibv_create_srq(endpoint->pd,
			       &(struct ibv_srq_init_attr){ nullptr, { max.max_srq_wr + 1, 1 } }),
		EINVAL);
	assert_rejected(
		ibv_create_srq(endpoint->pd,
			       &(struct ibv_srq_init_attr){ nullptr, { 1, max.max_srq_sge + 1 } }),
		EINVAL);
	assert_rejected(ibv_reg_mr(endpoint->pd, endpoint->buffer, SIZE_MAX, 0), EINVAL);
}

/* Closing the device also ends all that is made here. */
static void objects_are_counted_up_to_the_limit(void **state)
{
	struct ibv_context *context = open_device_by_name("soft0");
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = ibv_create_cq(context, 1, nullptr, nullptr, 0);
	struct ibv_qp_init_attr attr = { nullptr, cq, cq, .qp_type = IBV_QPT_UD };
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);
	union ibv_gid group = { { 0xff } };
	struct ibv_device_attr max;
	int count, files = count_files("/proc/self/fd");

	assert_int_equal(ibv_query_device(context, &max), 0);
	for (count = 1; ibv_create_qp(pd, &attr); count++)
		continue;
	assert_int_equal(count, max.max_qp);
	assert_int_equal(errno, ENOMEM);
	for (count = 0; ibv_alloc_mw(pd, IBV_MW_TYPE_1); count++)
		continue;
	assert_int_equal(count, max.max_mw);
	assert_int_equal(errno, ENOMEM);
	for (count = 0; !ibv_attach_mcast(qp, &group, 0xc000 + count); count++)
		continue;
	assert_int_equal(count, max.max_mcast_grp);
	assert_int_equal(errno, ENOMEM);
	assert_non_null(ibv_reg_mr(pd, &max, sizeof(max), 0));
	assert_non_null(ibv_create_ah(pd, &(struct ibv_ah_attr){ .port_num = 1 }));
	assert_non_null(ibv_create_srq(pd, &(struct ibv_srq_init_attr){ nullptr, { 1, 1 } }));
	assert_non_null(ibv_open_xrcd(
		context, &(struct ibv_xrcd_init_attr){ IBV_XRCD_INIT_ATTR_RESERVED - 1, -1 }));
	assert_int_equal(count_files("/proc/self/fd"), files);
	assert_int_equal(ibv_close_device(context), 0);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

static void message_past_the_limit_fails_at_once(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_post_send(pair, IBV_WR_SEND, (1U << 30) + 1);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_LOC_LEN_ERR);
}

static void unsupported_features_are_rejected(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp_init_attr_ex attr = { nullptr,
					    endpoint->cq,
					    endpoint->cq,
					    .qp_type = IBV_QPT_RAW_PACKET,
					    .comp_mask = IBV_QP_INIT_ATTR_PD,
					    .pd = endpoint->pd };

	assert_rejected(ibv_create_qp_ex(endpoint->context, &attr), EOPNOTSUPP);
	attr.qp_type = 0;
	assert_rejected(ibv_create_qp_ex(endpoint->context, &attr), EINVAL);
	attr.qp_type = IBV_QPT_UD;
	attr.comp_mask |= IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	attr.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE;
	assert_rejected(ibv_create_qp_ex(endpoint->context, &attr), EOPNOTSUPP);
	assert_rejected(ibv_reg_mr(endpoint->pd, endpoint->buffer, 8, IBV_ACCESS_ON_DEMAND),
			EOPNOTSUPP);
	assert_rejected(ibv_create_cq_ex(endpoint->context,
					 &(struct ibv_cq_init_attr_ex){
						 1, .wc_flags = IBV_WC_EX_WITH_CVLAN }),
			EOPNOTSUPP);
	assert_rejected(ibv_alloc_null_mr(endpoint->pd), EOPNOTSUPP);
}

static void registration_checks_the_mapping(void **state)
{
	struct endpoint *endpoint = *state;
	size_t page = getpagesize();
	char *memory = mmap(nullptr, 3 * page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	munmap(memory + page, page);
	assert_rejected(ibv_reg_mr(endpoint->pd, memory, 3 * page, 0), EFAULT);
	if (!madvise(memory, page, MADV_POPULATE_READ))
		assert_rejected(ibv_reg_mr(endpoint->pd, memory, page, IBV_ACCESS_LOCAL_WRITE),
				EFAULT);
	assert_rejected(ibv_reg_mr(endpoint->pd, endpoint->buffer, 8, IBV_ACCESS_REMOTE_WRITE),
			EINVAL);
	assert_rejected(ibv_reg_mr_iova(endpoint->pd, memory, 8, page + 1, 0), EINVAL);
	munmap(memory, 3 * page);
}

static void key_of_a_freed_window_does_not_go_to_a_new_region(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mw *mw = ibv_alloc_mw(pair->a->pd, IBV_MW_TYPE_1);
	struct ibv_mw_bind bind = { SEND_ID, IBV_SEND_SIGNALED };
	uint32_t stale;

	assert_int_equal(ibv_bind_mw(pair->qp_a, mw, &bind), 0);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	stale = mw->rkey;
	assert_int_equal(ibv_dealloc_mw(mw), 0);
	for (int i = 0; i < 1000; i++) {
		struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, pair->a->buffer, 8, TEST_ACCESS);

		assert_int_not_equal(mr->rkey, stale);
		assert_int_equal(ibv_dereg_mr(mr), 0);
	}
}

static void reregistration_moves_a_region_and_changes_its_rights(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr = pair->b->mr;

	assert_int_equal(
		ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, pair->b->buffer, 16, 0),
		0);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 16);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_int_equal(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
				      IBV_ACCESS_REMOTE_READ),
			 0);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 16);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_REM_ACCESS_ERR);
}

static uint64_t convert_to_ns(struct timespec time)
{
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void completions_have_times_and_may_overwrite_each_other(void **state)
{
	struct endpoint own = *(struct endpoint *)*state;
	struct ibv_cq_init_attr_ex attr = {
		1,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP |
			    IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	};
	struct ibv_values_ex before = { IBV_VALUES_MASK_RAW_CLOCK }, after = before;
	struct ibv_cq_ex *cq = ibv_create_cq_ex(own.context, &attr);
	time_t start = time(nullptr);
	struct ibv_qp *qp;

	assert_non_null(own.cq = ibv_cq_ex_to_cq(cq));
	qp = endpoint_create_qp(&own, IBV_QPT_RC, nullptr);
	connect_qp(qp, &own.address, qp->qp_num);
	assert_int_equal(set_qp_state(qp, IBV_QPS_ERR), 0);
	assert_int_equal(ibv_query_rt_values_ex(own.context, &before), 0);
	for (int i = 0; i < 3; i++)
		assert_int_equal(try_post_recv(qp, i, endpoint_make_sge(&own, 0, 8)), 0);
	assert_int_equal(ibv_query_rt_values_ex(own.context, &after), 0);
	assert_int_equal(ibv_start_poll(cq, nullptr), 0);
	assert_int_equal(cq->wr_id, 2);
	assert_in_range(ibv_wc_read_completion_ts(cq), convert_to_ns(before.raw_clock),
			convert_to_ns(after.raw_clock));
	assert_in_range(ibv_wc_read_completion_wallclock_ns(cq) / 1000000000, start,
			time(nullptr) + 1);
	ibv_end_poll(cq);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_int_equal(ibv_destroy_cq(own.cq), 0);
}

/* The device has outrun a program that still has many completions to poll. */
static void datagram_waits_for_a_program_that_is_behind(void **state)
{
	enum { UNPOLLED_COUNT = 400 };
	struct qp_pair *pair = *state;

	/* The first datagram creates the ring. */
	qp_pair_post_recv(pair, 100);
	qp_pair_post_send(pair, IBV_WR_SEND, 1);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(ibv_resize_cq(pair->b->cq, 2 * UNPOLLED_COUNT), 0);
	for (int i = 0; i <= UNPOLLED_COUNT; i++) {
		if (i < UNPOLLED_COUNT)
			qp_pair_post_recv(pair, 100);
		qp_pair_post_send(pair, IBV_WR_SEND, i < UNPOLLED_COUNT ? 1 : 2);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		/* This also delivers the datagram. */
		assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_RTS), 0);
	}
	qp_pair_post_recv(pair, 100);
	for (int i = 0; i < UNPOLLED_COUNT; i++)
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 GRH_SIZE + 2);
}

static void failures_are_explained_on_request(void **state)
{
	struct qp_pair *pair = *state;
	char *message;

	setenv("UNDERSTUDY_EXPLAIN", "1", 1);
	stderr_capture_begin();
	qp_pair_connect(pair, (struct attr_overrides){ .timeout = 1, .sq_psn = 5 },
			(struct attr_overrides){});
	qp_pair_post_send(pair, IBV_WR_SEND, 0);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	message = stderr_capture_end();
	unsetenv("UNDERSTUDY_EXPLAIN");
	assert_non_null(strstr(message, "its rq_psn is not the sender's sq_psn"));
	free(message);
}

static void *connect_and_send(void *unused)
{
	for (int round = 0; round < 8; round++) {
		void *state = (void *)IBV_QPT_RC;
		struct qp_pair *pair;

		qp_pair_setup(&state);
		pair = state;
		fill_pattern(pair->a->buffer, 40000, round);
		qp_pair_post_recv(pair, 40000);
		qp_pair_post_send(pair, IBV_WR_SEND, 40000);
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
		assert_true(has_pattern(pair->b->buffer, 40000, round));
		qp_pair_teardown(&state);
	}
	return nullptr;
}

static void sixteen_threads_open_create_send_and_destroy(void **state)
{
	pthread_t threads[16];

	setenv("CMOCKA_TEST_ABORT", "1", 1);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], nullptr, connect_and_send, nullptr),
				 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		pthread_join(threads[i], nullptr);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(devices_appear_only_on_request),
		cmocka_unit_test(each_device_has_an_active_port_of_its_own),
		endpoint_test(sizes_are_granted_up_to_the_limit_and_no_further),
		cmocka_unit_test(objects_are_counted_up_to_the_limit),
		qp_pair_test(RC, message_past_the_limit_fails_at_once),
		endpoint_test(unsupported_features_are_rejected),
		endpoint_test(registration_checks_the_mapping),
		qp_pair_test(RC, key_of_a_freed_window_does_not_go_to_a_new_region),
		qp_pair_test(RC, reregistration_moves_a_region_and_changes_its_rights),
		endpoint_test(completions_have_times_and_may_overwrite_each_other),
		qp_pair_test(UD, datagram_waits_for_a_program_that_is_behind),
		unconnected_qp_pair_test(RC, failures_are_explained_on_request),
		cmocka_unit_test(sixteen_threads_open_create_send_and_destroy),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
