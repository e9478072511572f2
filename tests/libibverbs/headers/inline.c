/* Tests the inline verbs on a mock context, without linking libibverbs. */
#include <infiniband/verbs.h>

#include "support/support.h"

static struct verbs_context mock_context;
static struct ibv_context *const context = &mock_context.context;

/* One object of each type, all on `mock_context`. */
static struct ibv_pd pd = { .context = &mock_context.context };
static struct ibv_qp qp = { .context = &mock_context.context };
static struct ibv_cq cq = { .context = &mock_context.context };
static struct ibv_srq srq = { .context = &mock_context.context };
static struct ibv_wq wq = { .context = &mock_context.context };
static struct ibv_td td = { .context = &mock_context.context };
static struct ibv_dm dm = { .context = &mock_context.context };
static struct ibv_flow flow = { .context = &mock_context.context };
static struct ibv_flow_action action = { .context = &mock_context.context };
static struct ibv_counters counters = { .context = &mock_context.context };
static struct ibv_rwq_ind_table table = { .context = &mock_context.context };

static struct ibv_wq_init_attr wq_attr = { .wq_context = &pd };
static struct ibv_qp_init_attr_ex xrc_qp_attr = { .comp_mask = IBV_QP_INIT_ATTR_XRCD };
static struct ibv_srq_init_attr_ex xrc_srq_attr = { .comp_mask = IBV_SRQ_INIT_ATTR_XRCD };

/* The name and arguments of the last mock function that was called. */
static const char *called_function;
static uintptr_t first_argument;
static uint64_t received_iova;
static int mock_status;

static void *record_call(const char *name, const void *argument)
{
	called_function = name;
	first_argument = (uintptr_t)argument;
	return &wq;
}

#define SET_OPERATION(slot, function) ((slot) = (typeof(slot))(void (*)(void))(function))

static void *mock_create_object(void *argument)
{
	return record_call("provider", argument);
}

static int mock_return_status(void *argument)
{
	record_call("provider", argument);
	return mock_status;
}

/* Mocks of the exported functions that the inline verbs call as a fallback. */
struct ibv_qp *ibv_create_qp(struct ibv_pd *domain, struct ibv_qp_init_attr *attr)
{
	return record_call(__func__, domain);
}

struct ibv_srq *ibv_create_srq(struct ibv_pd *domain, struct ibv_srq_init_attr *attr)
{
	return record_call(__func__, domain);
}

int ibv_query_device(struct ibv_context *device, struct ibv_device_attr *attr)
{
	record_call(__func__, device);
	return 0;
}

int(ibv_query_port)(struct ibv_context *device, uint8_t port, struct _compat_ibv_port_attr *attr)
{
	record_call(__func__, device);
	return 0;
}

struct ibv_mr *(ibv_reg_mr)(struct ibv_pd * domain, void *addr, size_t length, int access)
{
	return record_call(__func__, domain);
}

struct ibv_mr *(ibv_reg_mr_iova)(struct ibv_pd * domain, void *addr, size_t length, uint64_t iova,
				 int access)
{
	received_iova = iova;
	return record_call(__func__, domain);
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *domain, void *addr, size_t length, uint64_t iova,
				unsigned int access)
{
	received_iova = iova;
	return record_call(__func__, domain);
}

static int reset_mocks(void **state)
{
	mock_context = (struct verbs_context){ .sz = sizeof(mock_context) };
	context->abi_compat = __VERBS_ABI_IS_EXTENDED;
	called_function = "none";
	mock_status = 0;
	errno = 0;
	return 0;
}

/* X(slot, verb, arguments...) */
#define OBJECT_VERBS(X)                                                         \
	X(alloc_dm, ibv_alloc_dm, context, nullptr)                             \
	X(alloc_null_mr, ibv_alloc_null_mr, &pd)                                \
	X(alloc_parent_domain, ibv_alloc_parent_domain, context, nullptr)       \
	X(alloc_td, ibv_alloc_td, context, nullptr)                             \
	X(create_counters, ibv_create_counters, context, nullptr)               \
	X(create_cq_ex, ibv_create_cq_ex, context, nullptr)                     \
	X(create_flow_action_esp, ibv_create_flow_action_esp, context, nullptr) \
	X(create_qp_ex, ibv_create_qp_ex, context, &xrc_qp_attr)                \
	X(create_rwq_ind_table, ibv_create_rwq_ind_table, context, nullptr)     \
	X(create_srq_ex, ibv_create_srq_ex, context, &xrc_srq_attr)             \
	X(create_wq, ibv_create_wq, context, &wq_attr)                          \
	X(ibv_create_flow, ibv_create_flow, &qp, nullptr)                       \
	X(open_qp, ibv_open_qp, context, nullptr)                               \
	X(open_xrcd, ibv_open_xrcd, context, nullptr)                           \
	X(reg_dm_mr, ibv_reg_dm_mr, &pd, &dm, 0, 0, 0)

#define STATUS_VERBS(X)                                                                            \
	X(advise_mr, ibv_advise_mr, &pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, nullptr, 0)             \
	X(attach_counters_point_flow, ibv_attach_counters_point_flow, &counters, nullptr, nullptr) \
	X(dealloc_td, ibv_dealloc_td, &td)                                                         \
	X(destroy_counters, ibv_destroy_counters, &counters)                                       \
	X(destroy_flow_action, ibv_destroy_flow_action, &action)                                   \
	X(destroy_rwq_ind_table, ibv_destroy_rwq_ind_table, &table)                                \
	X(destroy_wq, ibv_destroy_wq, &wq)                                                         \
	X(free_dm, ibv_free_dm, &dm)                                                               \
	X(get_srq_num, ibv_get_srq_num, &srq, nullptr)                                             \
	X(ibv_destroy_flow, ibv_destroy_flow, &flow)                                               \
	X(modify_cq, ibv_modify_cq, &cq, nullptr)                                                  \
	X(modify_flow_action_esp, ibv_modify_flow_action_esp, &action, nullptr)                    \
	X(modify_qp_rate_limit, ibv_modify_qp_rate_limit, &qp, nullptr)                            \
	X(modify_wq, ibv_modify_wq, &wq, nullptr)                                                  \
	X(query_rt_values, ibv_query_rt_values_ex, context, nullptr)                               \
	X(read_counters, ibv_read_counters, &counters, nullptr, 0, 0)

enum availability { PRESENT, EMPTY_SLOT, CONTEXT_TOO_SHORT, NOT_EXTENDED };

/*
 * Resets the context and stores `function` at `slot_offset`. Any `availability` other than PRESENT
 * then makes that operation unavailable.
 */
static void install_operation(size_t slot_offset, void (*function)(void),
			      enum availability availability)
{
	reset_mocks(nullptr);
	mock_status = 1234;
	if (availability != EMPTY_SLOT)
		memcpy((char *)&mock_context + slot_offset, &function, sizeof(function));
	mock_context.sz = sizeof(mock_context) - slot_offset - (availability == CONTEXT_TOO_SHORT);
	if (availability == NOT_EXTENDED)
		context->abi_compat = nullptr;
}

#define INSTALL_OPERATION(slot, function, availability)                                     \
	install_operation(offsetof(struct verbs_context, slot), (void (*)(void))(function), \
			  availability)
#define GET_FIRST_ARGUMENT(first, ...) (uintptr_t)(first)

static void optional_verbs_dispatch_to_their_operation(void **state)
{
#define ASSERT_RETURNS_OBJECT(slot, verb, ...)                \
	INSTALL_OPERATION(slot, mock_create_object, PRESENT); \
	assert_ptr_equal(verb(__VA_ARGS__), &wq);             \
	assert_int_equal(first_argument, GET_FIRST_ARGUMENT(__VA_ARGS__, 0));
#define ASSERT_RETURNS_STATUS(slot, verb, ...)                \
	INSTALL_OPERATION(slot, mock_return_status, PRESENT); \
	assert_int_equal(verb(__VA_ARGS__), 1234);            \
	assert_int_equal(first_argument, GET_FIRST_ARGUMENT(__VA_ARGS__, 0));
	OBJECT_VERBS(ASSERT_RETURNS_OBJECT)
	STATUS_VERBS(ASSERT_RETURNS_STATUS)
}

static void optional_verbs_fail_when_the_operation_is_unavailable(void **state)
{
#define ASSERT_SETS_ERRNO(slot, verb, ...)                         \
	INSTALL_OPERATION(slot, mock_create_object, availability); \
	assert_null(verb(__VA_ARGS__));                            \
	assert_int_equal(errno, EOPNOTSUPP);
#define ASSERT_PRESERVES_ERRNO(slot, verb, ...)                    \
	INSTALL_OPERATION(slot, mock_return_status, availability); \
	assert_int_equal(verb(__VA_ARGS__), EOPNOTSUPP);           \
	assert_int_equal(errno, 0);
	for (enum availability availability = EMPTY_SLOT; availability <= NOT_EXTENDED;
	     availability++) {
		OBJECT_VERBS(ASSERT_SETS_ERRNO)
		STATUS_VERBS(ASSERT_PRESERVES_ERRNO)
	}
}

static void query_device_ex_falls_back_only_when_unsupported(void **state)
{
	static const struct {
		int mock_status, expected_result;
		const char *expected_function;
	} cases[] = {
		{ 0, 0, "provider" },
		{ EIO, EIO, "provider" },
		{ EOPNOTSUPP, 0, "ibv_query_device" },
		{ ENOSYS, 0, "ibv_query_device" },
	};
	struct ibv_query_device_ex_input input = { .comp_mask = 1 };
	struct ibv_device_attr_ex attr;

	assert_int_equal(ibv_query_device_ex(context, &input, &attr), EINVAL);
	assert_string_equal(called_function, "none");
	assert_int_equal(ibv_query_device_ex(context, nullptr, &attr), 0);
	assert_string_equal(called_function, "ibv_query_device");

	SET_OPERATION(mock_context.query_device_ex, mock_return_status);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		mock_status = cases[i].mock_status;
		attr.phys_port_cnt_ex = 7;
		assert_int_equal(ibv_query_device_ex(context, nullptr, &attr),
				 cases[i].expected_result);
		assert_string_equal(called_function, cases[i].expected_function);
		assert_int_equal(attr.phys_port_cnt_ex,
				 strcmp(called_function, "provider") ? 0 : 7);
	}
}

static int mock_return_attr_size(struct ibv_context *device, uint8_t port,
				 struct ibv_port_attr *attr, size_t size)
{
	return (int)size;
}

static void query_port_zeroes_members_that_the_legacy_call_does_not_set(void **state)
{
	struct ibv_port_attr attr = { .port_cap_flags2 = 7 };

	assert_int_equal(ibv_query_port(context, 1, &attr), 0);
	assert_string_equal(called_function, "ibv_query_port");
	assert_int_equal(attr.port_cap_flags2, 0);
	mock_context.query_port = mock_return_attr_size;
	assert_int_equal(ibv_query_port(context, 1, &attr), sizeof(attr));
}

static void reg_mr_calls_iova2_unless_access_is_a_constant_without_optional_flags(void **state)
{
	volatile int runtime_access = IBV_ACCESS_LOCAL_WRITE;
	int evaluation_count = 0;

	ibv_reg_mr(&pd, &cq, 1, IBV_ACCESS_LOCAL_WRITE);
	assert_string_equal(called_function, "ibv_reg_mr");
	ibv_reg_mr(&pd, &cq, 1, IBV_ACCESS_RELAXED_ORDERING);
	assert_string_equal(called_function, "ibv_reg_mr_iova2");
	assert_int_equal(received_iova, (uintptr_t)&cq);
	ibv_reg_mr_iova(&pd, &cq, 1, 5, IBV_ACCESS_LOCAL_WRITE);
	assert_string_equal(called_function, "ibv_reg_mr_iova");
	assert_int_equal(received_iova, 5);
	ibv_reg_mr_iova(&pd, &cq, 1, 6, runtime_access);
	assert_string_equal(called_function, "ibv_reg_mr_iova2");
	assert_int_equal(received_iova, 6);
	ibv_reg_mr(&pd, &cq, 1, evaluation_count++);
	assert_int_equal(evaluation_count, 1);
}

static void basic_qp_and_srq_are_created_by_the_legacy_verbs(void **state)
{
	const uint32_t pd_and_type_mask = IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_TYPE;

	SET_OPERATION(mock_context.create_qp_ex, mock_create_object);
	SET_OPERATION(mock_context.create_srq_ex, mock_create_object);
	for (uint32_t mask = 0; mask < 128; mask++) {
		struct ibv_qp_init_attr_ex qp_attr = { .comp_mask = mask, .pd = &pd };
		struct ibv_srq_init_attr_ex basic_attr = { .comp_mask = mask, .pd = &pd };
		struct ibv_srq_init_attr_ex xrc_attr = { .comp_mask = mask,
							 .srq_type = IBV_SRQT_XRC };
		bool is_pd_only = mask == IBV_SRQ_INIT_ATTR_PD;

		ibv_create_qp_ex(context, &qp_attr);
		assert_string_equal(called_function,
				    mask == IBV_QP_INIT_ATTR_PD ? "ibv_create_qp" : "provider");
		ibv_create_srq_ex(context, &basic_attr);
		assert_string_equal(called_function, is_pd_only || mask == pd_and_type_mask
							     ? "ibv_create_srq"
							     : "provider");
		ibv_create_srq_ex(context, &xrc_attr);
		assert_string_equal(called_function, is_pd_only ? "ibv_create_srq" : "provider");
	}
}

static void create_wq_initializes_event_state(void **state)
{
	memset(&wq.mutex, 0xee, sizeof(wq.mutex));
	wq.events_completed = 7;
	SET_OPERATION(mock_context.create_wq, mock_create_object);
	assert_ptr_equal(ibv_create_wq(context, &wq_attr), &wq);
	assert_ptr_equal(wq.wq_context, wq_attr.wq_context);
	assert_int_equal(wq.events_completed, 0);
	assert_int_equal(pthread_mutex_trylock(&wq.mutex), 0);
	pthread_mutex_unlock(&wq.mutex);
}

static void unsupported_post_srq_ops_sets_bad_wr_to_the_first_wr(void **state)
{
	struct ibv_ops_wr first_wr = {}, *bad_wr = nullptr;

	assert_int_equal(ibv_post_srq_ops(&srq, &first_wr, &bad_wr), EOPNOTSUPP);
	assert_ptr_equal(bad_wr, &first_wr);
}

static void bind_mw_checks_type_range_and_domain(void **state)
{
	struct ibv_pd other_pd = pd;
	struct ibv_mr mr = { .pd = &pd }, other_pd_mr = { .pd = &other_pd };
	const struct {
		enum ibv_mw_type type;
		struct ibv_mw_bind_info bind_info;
		int expected_result;
	} cases[] = {
		{ IBV_MW_TYPE_1, { &mr, 8, 8 }, 0 },
		{ IBV_MW_TYPE_1, { nullptr, 0, 0 }, 0 },
		{ IBV_MW_TYPE_1, { nullptr, 8, 0 }, EINVAL },
		{ IBV_MW_TYPE_1, { nullptr, 0, 8 }, EINVAL },
		{ IBV_MW_TYPE_1, { &other_pd_mr, 8, 8 }, EPERM },
		{ IBV_MW_TYPE_2, { &other_pd_mr, 8, 8 }, EINVAL },
	};

	assert_null(ibv_alloc_mw(&pd, IBV_MW_TYPE_1));
	assert_int_equal(errno, EOPNOTSUPP);
	SET_OPERATION(context->ops.bind_mw, mock_return_status);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct ibv_mw mw = { .context = context, .pd = &pd, .type = cases[i].type };
		struct ibv_mw_bind request = { .bind_info = cases[i].bind_info };

		assert_int_equal(ibv_bind_mw(&qp, &mw, &request), cases[i].expected_result);
	}
}

static uint64_t recorded_arguments[4];

static void record_atomic_arguments(struct ibv_qp_ex *queue, uint32_t a, uint64_t b, uint64_t c,
				    uint64_t d)
{
	memcpy(recorded_arguments, (uint64_t[]){ a, b, c, d }, sizeof(recorded_arguments));
}

/* Every other slot is NULL, so a wrong dispatch crashes. check-layouts compares prototypes. */
static void data_path_verbs_dispatch_to_their_operation(void **state)
{
	struct ibv_qp_ex qpx = { .wr_atomic_cmp_swp = record_atomic_arguments };
	struct ibv_cq_ex cqx;

	ibv_wr_atomic_cmp_swp(&qpx, 1, 2, 3, 4);
	assert_memory_equal(recorded_arguments, ((uint64_t[]){ 1, 2, 3, 4 }),
			    sizeof(recorded_arguments));

#define ASSERT_DISPATCH(object, slot, call)                   \
	memset(&object, 0, sizeof(object));                   \
	SET_OPERATION(object.slot, mock_return_status);       \
	call;                                                 \
	assert_int_equal(first_argument, (uintptr_t)&object); \
	first_argument = 0
#define ASSERT_WR_DISPATCH(name, ...) \
	ASSERT_DISPATCH(qpx, wr_##name, ibv_wr_##name(&qpx __VA_OPT__(, ) __VA_ARGS__))
#define ASSERT_WC_DISPATCH(name, ...) \
	ASSERT_DISPATCH(cqx, read_##name, ibv_wc_read_##name(&cqx __VA_OPT__(, ) __VA_ARGS__))
	ASSERT_WR_DISPATCH(start);
	ASSERT_WR_DISPATCH(complete);
	ASSERT_WR_DISPATCH(abort);
	ASSERT_WR_DISPATCH(send);
	ASSERT_WR_DISPATCH(send_imm, 0);
	ASSERT_WR_DISPATCH(send_inv, 0);
	ASSERT_WR_DISPATCH(send_tso, nullptr, 0, 0);
	ASSERT_WR_DISPATCH(rdma_read, 0, 0);
	ASSERT_WR_DISPATCH(rdma_write, 0, 0);
	ASSERT_WR_DISPATCH(rdma_write_imm, 0, 0, 0);
	ASSERT_WR_DISPATCH(atomic_fetch_add, 0, 0, 0);
	ASSERT_WR_DISPATCH(atomic_write, 0, 0, nullptr);
	ASSERT_WR_DISPATCH(bind_mw, nullptr, 0, nullptr);
	ASSERT_WR_DISPATCH(local_inv, 0);
	ASSERT_WR_DISPATCH(set_sge, 0, 0, 0);
	ASSERT_WR_DISPATCH(set_sge_list, 0, nullptr);
	ASSERT_WR_DISPATCH(set_inline_data, nullptr, 0);
	ASSERT_WR_DISPATCH(set_inline_data_list, 0, nullptr);
	ASSERT_WR_DISPATCH(set_ud_addr, nullptr, 0, 0);
	ASSERT_WR_DISPATCH(set_xrc_srqn, 0);
	ASSERT_WC_DISPATCH(opcode);
	ASSERT_WC_DISPATCH(vendor_err);
	ASSERT_WC_DISPATCH(byte_len);
	ASSERT_WC_DISPATCH(imm_data);
	ASSERT_WC_DISPATCH(qp_num);
	ASSERT_WC_DISPATCH(src_qp);
	ASSERT_WC_DISPATCH(wc_flags);
	ASSERT_WC_DISPATCH(slid);
	ASSERT_WC_DISPATCH(sl);
	ASSERT_WC_DISPATCH(dlid_path_bits);
	ASSERT_WC_DISPATCH(completion_ts);
	ASSERT_WC_DISPATCH(completion_wallclock_ns);
	ASSERT_WC_DISPATCH(cvlan);
	ASSERT_WC_DISPATCH(flow_tag);
	ASSERT_WC_DISPATCH(tm_info, nullptr);
	ASSERT_DISPATCH(cqx, read_imm_data, ibv_wc_read_invalidated_rkey(&cqx));
	ASSERT_DISPATCH(cqx, start_poll, ibv_start_poll(&cqx, nullptr));
	ASSERT_DISPATCH(cqx, next_poll, ibv_next_poll(&cqx));
	ASSERT_DISPATCH(cqx, end_poll, ibv_end_poll(&cqx));
}

static void arithmetic_helpers_return_expected_values(void **state)
{
	assert_int_equal(ibv_inc_rkey(0x12345678), 0x12345679);
	assert_int_equal(ibv_inc_rkey(0x123456ff), 0x12345600);
	assert_int_equal(ibv_flow_label_to_udp_sport(0), 0xc000);
	assert_int_equal(ibv_flow_label_to_udp_sport(0xabcde), 0xfcf4);
	assert_int_equal(ibv_flow_label_to_udp_sport(0xfffabcde), 0xfcf4);
	assert_int_equal(ibv_is_qpt_supported(1 << IBV_QPT_UD, IBV_QPT_UD), 1);
	assert_int_equal(ibv_is_qpt_supported(~(1U << IBV_QPT_UD), IBV_QPT_UD), 0);
}

#define TEST(name) cmocka_unit_test_setup(name, reset_mocks)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(optional_verbs_dispatch_to_their_operation),
		TEST(optional_verbs_fail_when_the_operation_is_unavailable),
		TEST(query_device_ex_falls_back_only_when_unsupported),
		TEST(query_port_zeroes_members_that_the_legacy_call_does_not_set),
		TEST(reg_mr_calls_iova2_unless_access_is_a_constant_without_optional_flags),
		TEST(basic_qp_and_srq_are_created_by_the_legacy_verbs),
		TEST(create_wq_initializes_event_state),
		TEST(unsupported_post_srq_ops_sets_bad_wr_to_the_first_wr),
		TEST(bind_mw_checks_type_range_and_domain),
		TEST(data_path_verbs_dispatch_to_their_operation),
		TEST(arithmetic_helpers_return_expected_values),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
