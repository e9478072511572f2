/* Failures that Soft-RoCE cannot produce, from a mock InfiniBand adapter with two ports. */
#include "expect.h"
#include "mock.h"

#include <sys/resource.h>
#include <unistd.h>

enum { MAX_PDS = 3, MAX_SQ_BYTES = 4096, THREAD_COUNT = 4 };

/* The errno value with which the mock's verbs fail, or 0 for success. */
static thread_local int injected_error;
static bool is_removed;

static int query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			struct ibv_device_attr_ex *attr, size_t size)
{
	struct ibv_device_attr limits = { .max_mr_size = 1 << 20,
					  .max_qp_wr = 1024,
					  .max_sge = 16,
					  .max_pd = MAX_PDS,
					  .phys_port_cnt = 2 };

	memcpy(attr, &limits, sizeof(limits));
	return is_removed ? EIO : 0;
}

static int query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	*attr = (struct ibv_port_attr){ IBV_PORT_ACTIVE,
					IBV_MTU_2048,
					IBV_MTU_1024,
					.pkey_tbl_len = 16,
					.link_layer = IBV_LINK_LAYER_INFINIBAND,
					.flags = port == 2 ? IBV_QPF_GRH_REQUIRED : 0 };
	return port == 1 || port == 2 ? 0 : EINVAL;
}

/* The first member of every verbs object is its context. */
static void *create_object(struct ibv_context *context, size_t size)
{
	struct ibv_context **object = injected_error ? nullptr : calloc(1, size);

	if (!object)
		return set_errno_and_return_null(injected_error);
	*object = context;
	return object;
}

static int destroy_object(void *object)
{
	if (!injected_error)
		free(object);
	return injected_error;
}

static struct ibv_pd *alloc_pd(struct ibv_context *context)
{
	return create_object(context, sizeof(struct ibv_pd));
}

static int dealloc_pd(struct ibv_pd *pd)
{
	return destroy_object(pd);
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	return create_object(pd->context, sizeof(struct verbs_mr));
}

static int rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		    int access)
{
	return set_errno_and_return(injected_error);
}

static int dereg_mr(struct ibv_mr *mr)
{
	return destroy_object(mr);
}

/* As on real adapters, the send queue has a limit in bytes that no query reports. */
static struct ibv_qp *create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp *qp;

	if (!attr->recv_cq || attr->cap.max_send_wr * attr->cap.max_send_sge * 16 > MAX_SQ_BYTES)
		return set_errno_and_return_null(EINVAL);
	qp = create_object(pd->context, sizeof(*qp));
	if (qp)
		qp->qp_type = attr->qp_type;
	return qp;
}

static int destroy_qp(struct ibv_qp *qp)
{
	return destroy_object(qp);
}

static int modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	return injected_error;
}

static int query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init)
{
	*attr = (struct ibv_qp_attr){ qp->state, .port_num = 1 };
	return 0;
}

/* An adapter pins its queues in user memory. The mock pins through this Soft-RoCE PD. */
static struct ibv_pd *pinning_pd;

static struct ibv_cq *create_cq(struct ibv_context *context, int cqe,
				struct ibv_comp_channel *channel, int vector)
{
	static char entries[1 << 20];

	assert_null(ibv_reg_mr(pinning_pd, entries, cqe * 64, IBV_ACCESS_LOCAL_WRITE));
	return nullptr;
}

static struct ibv_cq dummy_cq;

static int open_adapter(void **state)
{
	struct ibv_context *context = mock_open("mock0", (struct provider_ops){
								 .query_device_ex = query_device,
								 .query_port = query_port,
								 .alloc_pd = alloc_pd,
								 .dealloc_pd = dealloc_pd,
								 .reg_mr = reg_mr,
								 .rereg_mr = rereg_mr,
								 .dereg_mr = dereg_mr,
								 .create_cq = create_cq,
								 .create_qp = create_qp,
								 .destroy_qp = destroy_qp,
								 .modify_qp = modify_qp,
								 .query_qp = query_qp,
							 });

	*state = ibv_alloc_pd(context);
	return !*state;
}

static int close_adapter(void **state)
{
	struct ibv_context *context = ((struct ibv_pd *)*state)->context;

	injected_error = 0;
	is_removed = false;
	return ibv_dealloc_pd(*state) || ibv_close_device(context);
}

#define adapter_test(test) cmocka_unit_test_setup_teardown(test, open_adapter, close_adapter)

static void dependent_qp_limit_is_found_by_probing(void **state)
{
	struct ibv_qp_init_attr attr = { nullptr, &dummy_cq,	       &dummy_cq,
					 nullptr, { 100, 1, 4, 1, 8 }, IBV_QPT_RC };

	expect_null(
		ibv_create_qp(*state, &attr), EINVAL,
		"cap.max_send_wr is 100, and the maximum for a QP with these attributes is 64;*");
	attr.recv_cq = nullptr;
	expect_null(ibv_create_qp(*state, &attr), EINVAL, "recv_cq is NULL;*");
}

static void modify_qp_reports_port_limits(void **state)
{
	struct ibv_qp_init_attr init = { nullptr, &dummy_cq, &dummy_cq, .qp_type = IBV_QPT_UC };
	struct ibv_qp *qp = ibv_create_qp(*state, &init);
	struct ibv_ah_attr address = { .dlid = 1, .port_num = 1 };
	struct ibv_qp_attr attr;
	int mask = init_transition_attr(&attr, IBV_QPT_UC, IBV_QPS_INIT, &address, 0);

	assert_int_equal(ibv_modify_qp(qp, &attr, mask), 0);
	injected_error = EINVAL;
	attr.port_num = 3;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "port_num is 3, *ports 1 to 2;*");
	attr.port_num = 2;
	attr.pkey_index = 16;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "pkey_index is 16, *maximum is 15;*");

	mask = init_transition_attr(&attr, IBV_QPT_UC, IBV_QPS_RTR, &address, 0);
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "*the cause is unknown;*");
	attr.path_mtu = IBV_MTU_4096;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "*port's max_mtu is IBV_MTU_2048;*");
	attr.path_mtu = IBV_MTU_2048;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL,
		     "*port's active_mtu is IBV_MTU_1024;*");
	expect_error(ibv_modify_qp(qp, &attr, mask | IBV_QP_ALT_PATH), EINVAL,
		     "alt_ah_attr.port_num is 0,*");
	attr.ah_attr.port_num = 2;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "*this port requires a GRH;*");
	attr.ah_attr.is_global = 1;
	expect_error(ibv_modify_qp(qp, &attr, mask), EINVAL, "*is 2, and the QP is on port 1;*");

	/* InfiniBand's state table does not apply to iWARP. */
	qp->context->device->transport_type = IBV_TRANSPORT_IWARP;
	attr.timeout = 32;
	expect_error(ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_TIMEOUT), EINVAL,
		     "timeout is 32,*");
	injected_error = 0;
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void object_limit_is_reported_when_reached(void **state)
{
	struct ibv_context *context = ((struct ibv_pd *)*state)->context;
	struct ibv_pd *second_pd = ibv_alloc_pd(context), *third_pd;

	injected_error = ENOMEM;
	expect_null(ibv_alloc_pd(context), ENOMEM, "*the cause is unknown;*");
	injected_error = 0;
	third_pd = ibv_alloc_pd(context);
	injected_error = ENOMEM;
	expect_null(ibv_alloc_pd(context), ENOMEM, "*has reached the device's max_pd of 3;*");
	injected_error = 0;
	assert_int_equal(ibv_dealloc_pd(second_pd), 0);
	assert_int_equal(ibv_dealloc_pd(third_pd), 0);
}

static void device_removal_is_reported(void **state)
{
	injected_error = EIO;
	is_removed = true;
	expect_error(ibv_dealloc_pd(*state), EIO, "the device has been removed or reset;*");
}

static void reg_mr_ex_and_rereg_mr_are_diagnosed(void **state)
{
	struct ibv_mr_init_attr attr = { 2 << 20, 0, IBV_REG_MR_MASK_ADDR, .addr = &attr };
	struct ibv_mr *mr = ibv_reg_mr(*state, &attr, sizeof(attr), 0);

	injected_error = EINVAL;
	expect_null(ibv_reg_mr_ex(*state, &attr), EINVAL, "length is 2097152, *max_mr_size is*");
	expect_error(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
				  IBV_ACCESS_REMOTE_ATOMIC)
			     ? errno
			     : 0,
		     EINVAL, "*requires IBV_ACCESS_LOCAL_WRITE*");
	injected_error = EFAULT;
	expect_error(ibv_rereg_mr(mr, IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, (void *)16, 1, 0)
			     ? errno
			     : 0,
		     EFAULT, "address 0x10 is not mapped;*");
	injected_error = 0;
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

static void *register_repeatedly(void *pd)
{
	for (int i = 0; i < 500; i++)
		ibv_dereg_mr(ibv_reg_mr(pd, &i, sizeof(i), 0));
	return ibv_reg_mr(pd, pd, 1, 0);
}

static void object_tracker_handles_threads_and_pd_changes(void **state)
{
	struct ibv_pd *other_pd = ibv_alloc_pd(((struct ibv_pd *)*state)->context);
	void *regions[THREAD_COUNT + 1] = { ibv_reg_mr(other_pd, state, 1, 0) };
	pthread_t threads[THREAD_COUNT];

	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_create(&threads[i], nullptr, register_repeatedly, *state),
				 0);
	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_join(threads[i], &regions[i + 1]), 0);
	assert_int_equal(ibv_rereg_mr(regions[0], IBV_REREG_MR_CHANGE_PD, *state, nullptr, 0, 0),
			 0);
	injected_error = EBUSY;
	expect_error(ibv_dealloc_pd(*state), EBUSY,
		     "*referenced by 5 MRs (lkey 0, 0, 0, 0, ...);*");
	expect_error(ibv_dealloc_pd(other_pd), EBUSY, "*no tracked object of this context*");
	injected_error = 0;
	for (int i = 0; i <= THREAD_COUNT; i++)
		assert_int_equal(ibv_dereg_mr(regions[i]), 0);
	assert_int_equal(ibv_dealloc_pd(other_pd), 0);
}

static void create_cq_reports_the_memlock_limit(void **state)
{
	struct ibv_context *context = ((struct ibv_pd *)*state)->context;
	struct endpoint *endpoint = endpoint_open(get_test_device_name());

	pinning_pd = endpoint->pd;
	to_verbs_device(context->device)->sysfs = calloc(1, sizeof(struct verbs_sysfs_dev));
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 131072, RLIM_INFINITY }), 0);
	assert_int_equal(seteuid(65534), 0);
	expect_null(
		ibv_create_cq(context, 4096, nullptr, nullptr, 0), ENOMEM,
		"the memlock limit is 131072 bytes, 65536 are pinned already, and this call needs "
		"about 262144 more;*");
	assert_int_equal(seteuid(0), 0);
	endpoint_close(endpoint);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest host_tests[] = {
		adapter_test(dependent_qp_limit_is_found_by_probing),
		adapter_test(modify_qp_reports_port_limits),
		adapter_test(object_limit_is_reported_when_reached),
		adapter_test(device_removal_is_reported),
		adapter_test(reg_mr_ex_and_rereg_mr_are_diagnosed),
		adapter_test(object_tracker_handles_threads_and_pd_changes),
	};
	const struct CMUnitTest guest_tests[] = { adapter_test(
		create_cq_reports_the_memlock_limit) };

	setenv("UNDERSTUDY_EXPLAIN", "1", 1);
	return argc > 1 ? cmocka_run_group_tests(guest_tests, nullptr, nullptr)
			: cmocka_run_group_tests(host_tests, nullptr, nullptr);
}
