/*
 * Injects a failure into each allocation and each system call of a verb, one at a time. The verb
 * must return the error or succeed, nothing may leak, and the next call must succeed.
 */
#include <fcntl.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "scenarios/scenario.h"
#include "support/failing_malloc.h"
#include "support/support.h"

static struct ibv_device **devices, *device;

/* Defines try_NAME(), which creates and destroys an object. It returns 0, or errno on failure. */
#define DEFINE_TRY_VERB(name, create, destroy)         \
	static int try_##name(void)                    \
	{                                              \
		void *created = create;                \
		int error = created ? 0 : errno ?: -1; \
		stop_fault_injection();                \
		if (created)                           \
			destroy(created);              \
		return error;                          \
	}

static bool fault_triggered;

static void stop_fault_injection(void)
{
	fault_triggered |=
		cancel_alloc_failure() || (kernel.injected_errno && !kernel.failure_countdown);
	kernel.failure_countdown = kernel.injected_errno = 0;
}

static struct ibv_device **get_nonempty_device_list(void)
{
	struct ibv_device **list = ibv_get_device_list(nullptr);

	if (list)
		assert_non_null(list[0]);
	return list;
}

static struct ibv_context *import_device(void)
{
	int fd = dup(fixture.context->cmd_fd);
	struct ibv_context *context = ibv_import_device(fd);
	int error = errno;

	/* On failure, `fd` is already closed if the provider had taken ownership of it. */
	if (!context)
		close(fd);
	errno = error;
	return context;
}

static struct ibv_qp *create_rc_qp(void)
{
	struct ibv_qp_init_attr attr = { .send_cq = fixture.cq,
					 .recv_cq = fixture.cq,
					 .qp_type = IBV_QPT_RC };

	return ibv_create_qp(fixture.pd, &attr);
}

static struct ibv_flow *create_large_flow(void)
{
	static struct {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_eth specs[200];
	} flow_rule = { { .num_of_specs = 200 },
			{ [0 ... 199] = { IBV_FLOW_SPEC_ETH, sizeof(struct ibv_flow_spec_eth) } } };

	return ibv_create_flow(fixture.qp, &flow_rule.attr);
}

static struct ibv_rwq_ind_table *create_large_rwq_ind_table(void)
{
	static struct ibv_wq *queues[1 << 12];

	for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
		queues[i] = fixture.wq;
	return ibv_create_rwq_ind_table(fixture.context,
					&(struct ibv_rwq_ind_table_init_attr){ 12, queues });
}

static struct ibv_buf *alloc_buffer(void)
{
	struct ibv_buf *buf;

	return ibv_alloc_buf(fixture.pd, 100, &buf) ? buf : nullptr;
}

DEFINE_TRY_VERB(list, get_nonempty_device_list(), ibv_free_device_list)
DEFINE_TRY_VERB(open, ibv_open_device(device), ibv_close_device)
DEFINE_TRY_VERB(import, import_device(), ibv_close_device)
DEFINE_TRY_VERB(pd, ibv_alloc_pd(fixture.context), ibv_dealloc_pd)
DEFINE_TRY_VERB(mr, ibv_reg_mr(fixture.pd, fixture.memory + 8, 5000, 0), ibv_dereg_mr)
DEFINE_TRY_VERB(buffer, alloc_buffer(), ibv_free_buf)
DEFINE_TRY_VERB(channel, ibv_create_comp_channel(fixture.context), ibv_destroy_comp_channel)
DEFINE_TRY_VERB(cq, ibv_create_cq(fixture.context, 10, nullptr, fixture.channel, 0), ibv_destroy_cq)
DEFINE_TRY_VERB(srq, ibv_create_srq(fixture.pd, &(struct ibv_srq_init_attr){}), ibv_destroy_srq)
DEFINE_TRY_VERB(qp, create_rc_qp(), ibv_destroy_qp)
DEFINE_TRY_VERB(ah, ibv_create_ah(fixture.pd, &(struct ibv_ah_attr){ .port_num = 1 }),
		ibv_destroy_ah)
DEFINE_TRY_VERB(flow, create_large_flow(), ibv_destroy_flow)
DEFINE_TRY_VERB(table, create_large_rwq_ind_table(), ibv_destroy_rwq_ind_table)

static int try_post(void)
{
	static struct ibv_send_wr list[300];
	struct ibv_send_wr *bad_wr = nullptr;
	int error;

	for (size_t i = 1; i < ARRAY_SIZE(list); i++)
		list[i - 1].next = &list[i];
	error = ibv_post_send(fixture.qp, list, &bad_wr);
	stop_fault_injection();
	assert_ptr_equal(bad_wr, error ? list : nullptr);
	return error;
}

static int try_poll(void)
{
	static struct ibv_wc wc[1000];
	int error = ibv_poll_cq(fixture.cq, ARRAY_SIZE(wc), wc) < 0 ? errno ?: -1 : 0;

	stop_fault_injection();
	return error;
}

struct resource_usage {
	size_t heap_bytes;
	int fd_count;
};

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static struct resource_usage get_resource_usage(void)
{
	struct resource_usage usage = { __sanitizer_get_current_allocated_bytes
						? __sanitizer_get_current_allocated_bytes()
						: mallinfo2().uordblks };

	for (int fd = 0; fd < 700; fd++)
		usage.fd_count += fcntl(fd, F_GETFD) >= 0;
	return usage;
}

static void assert_same_usage(struct resource_usage actual, struct resource_usage expected)
{
	assert_int_equal(actual.fd_count, expected.fd_count);
	assert_int_equal(actual.heap_bytes, expected.heap_bytes);
}

enum fault { ALLOCATION, SYSTEM_CALL };

/*
 * Injects `fault` after `success_count` successful allocations or system calls. Returns false if
 * `try_verb` made too few of them to trigger the fault.
 */
static bool run_with_fault(int (*try_verb)(void), enum fault fault, long success_count)
{
	int expected_errno = fault == ALLOCATION ? ENOMEM : ENFILE, error = 0;

	fault_triggered = false;
	STEP("fault injection") {
		errno = 0;
		if (fault == ALLOCATION) {
			inject_alloc_failure(success_count);
		} else {
			kernel.failure_countdown = success_count + 1;
			kernel.injected_errno = expected_errno;
		}
		error = try_verb();
	}
	if (error)
		assert_int_equal(error, fault_triggered ? expected_errno : 0);
	STEP("retry") {
		assert_int_equal(try_verb(), 0);
	}
	return fault_triggered;
}

static void verb_recovers_from_every_fault(void **state)
{
	static const int kernel_versions[] = { 404, 601 };
	int (*try_verb)(void) = *state;
	long fault_count = 0;

	FOR_EACH_ROW(version, kernel_versions) {
		struct resource_usage initial_usage;

		kernel.version = *version;
		if (try_verb == try_import && kernel.version < 601)
			continue;
		reset_regions();
		fixture.context = ibv_open_device(device);
		assert_non_null(fixture.context);
		fixture_init(fixture.context);

		/* Populate the library's caches first, so that they are not counted as leaks. */
		assert_int_equal(try_verb(), 0);
		initial_usage = get_resource_usage();
		for (enum fault fault = ALLOCATION; fault <= SYSTEM_CALL; fault++)
			for (long count = 0; run_with_fault(try_verb, fault, count); count++)
				fault_count++;
		assert_same_usage(get_resource_usage(), initial_usage);
		assert_int_equal(fixture.channel->refcnt, 0);
		ibv_close_device(fixture.context);
	}
	assert_true(fault_count > 0);
}

/*
 * The first ibv_get_device_list() initializes the library, so each attempt runs in a new process.
 */
static struct resource_usage measure_first_device_list(enum fault fault, long success_count,
						       bool *triggered)
{
	struct {
		struct resource_usage usage;
		bool triggered;
	} *result = mmap(nullptr, sizeof(*result), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0),
	  copy;
	int status;

	if (!fork()) {
		setenv("CMOCKA_TEST_ABORT", "1", true);
		result->triggered = run_with_fault(try_list, fault, success_count);
		result->usage = get_resource_usage();
		_exit(0);
	}
	wait(&status);
	assert_int_equal(status, 0);
	copy = *result;
	munmap(result, sizeof(*result));
	*triggered = copy.triggered;
	return copy.usage;
}

static void first_device_list_recovers_from_every_fault(void **state)
{
	bool triggered;
	struct resource_usage expected = measure_first_device_list(ALLOCATION, 1000000, &triggered);

	for (enum fault fault = ALLOCATION; fault <= SYSTEM_CALL; fault++) {
		long success_count = 0;

		do {
			assert_same_usage(
				measure_first_device_list(fault, success_count++, &triggered),
				expected);
		} while (triggered);
		assert_true(success_count > 1);
	}
}

static int set_up_device(void **state)
{
	/* With fork protection, a failed ibv_reg_mr() must also roll back its madvise() calls. */
	assert_int_equal(ibv_fork_init(), 0);
	device = provider_find_device(&devices);
	return !device;
}

static int tear_down_device(void **state)
{
	ibv_free_device_list(devices);
	return 0;
}

#define VERB_TEST(name)                                                       \
	{ #name "_recovers_from_every_fault", verb_recovers_from_every_fault, \
	  .initial_state = try_##name }

int main(void)
{
	const struct CMUnitTest initialization_tests[] = { cmocka_unit_test(
		first_device_list_recovers_from_every_fault) };
	const struct CMUnitTest verb_tests[] = {
		VERB_TEST(list),  VERB_TEST(open),   VERB_TEST(import),	 VERB_TEST(pd),
		VERB_TEST(mr),	  VERB_TEST(buffer), VERB_TEST(channel), VERB_TEST(cq),
		VERB_TEST(srq),	  VERB_TEST(qp),     VERB_TEST(ah),	 VERB_TEST(flow),
		VERB_TEST(table), VERB_TEST(post),   VERB_TEST(poll),
	};

	setenv("UNDERSTUDY_PROVIDER_RELEASE", "65", true);
	log_disable_count = true;
	kernel_create_sysfs();
	provider = (struct provider){ 65, 65, KERNEL_OPERATIONS };
	provider_register();
	return cmocka_run_group_tests(initialization_tests, nullptr, nullptr) +
	       cmocka_run_group_tests(verb_tests, set_up_device, tear_down_device);
}
