/* Device hotplug and concurrent use. */
#include "guest.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without netlink, the provider matches its devices only by name prefix. */
#define HOTPLUG_COMMANDS                                                                      \
	"ip link add dummy_extra up type dummy; ip addr add 198.51.100.1/24 dev dummy_extra;" \
	"rdma link add rxe_extra type rxe netdev dummy_extra"

enum { THREAD_COUNT = 16, ITERATIONS = 8 };

static void expect_devices(const char *first_name, const char *second_name)
{
	int count;
	struct ibv_device **list = ibv_get_device_list(&count);

	assert_non_null(list);
	assert_int_equal(count, second_name ? 2 : 1);
	assert_string_equal(list[0]->name, first_name);
	assert_string_equal(second_name ? list[1]->name : "", second_name ?: "");
	assert_null(list[count]);
	ibv_free_device_list(list);
}

static void device_list_tracks_hotplug_and_rename(void **state)
{
	struct ibv_device **old_list = ibv_get_device_list(nullptr), **new_list;

	assert_int_equal(ibv_get_device_index(old_list[0]) < 0, is_old_kernel_emulated());
	guest_run_commands(HOTPLUG_COMMANDS);
	expect_devices("rxe_extra", "rxe0");
	new_list = ibv_get_device_list(nullptr);
	assert_ptr_equal(new_list[1], old_list[0]);
	/* The original still reports the old name, whose sysfs path no longer exists. */
	guest_run_commands("rdma dev set rxe_extra name rxe_renamed");
	expect_devices("rxe_renamed", "rxe0");
	guest_run_commands("rdma link del rxe_renamed; ip link del dummy_extra");
	expect_devices("rxe0", nullptr);
	assert_string_equal(ibv_get_device_name(new_list[0]), "rxe_extra");
	assert_null(ibv_open_device(new_list[0]));
	assert_int_equal(errno, ENOENT);
	ibv_free_device_list(old_list);
	ibv_free_device_list(new_list);
}

/* Returns false if a create or query verb fails. Aborts if a destroy verb fails. */
static bool create_and_destroy_objects(struct ibv_context *context)
{
	static char memory[4096];
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_cq *cq = ibv_create_cq(context, 8, nullptr, nullptr, 0);
	struct ibv_mr *mr = pd ? ibv_reg_mr(pd, memory, sizeof(memory), TEST_ACCESS) : nullptr;
	struct ibv_qp_init_attr attr = { nullptr, cq, cq, nullptr, { 1, 1, 1, 1 }, IBV_QPT_RC };
	struct ibv_qp *qp = pd && cq ? ibv_create_qp(pd, &attr) : nullptr;
	union ibv_gid gid;
	__be16 pkey;
	bool ok = mr && qp && !ibv_query_pkey(context, TEST_PORT, 0, &pkey) &&
		  !ibv_query_gid(context, TEST_PORT, 0, &gid);

	if ((qp && ibv_destroy_qp(qp)) || (mr && ibv_dereg_mr(mr)) || (cq && ibv_destroy_cq(cq)) ||
	    (pd && ibv_dealloc_pd(pd)))
		abort();
	return ok;
}

static void *run_object_worker(void *shared_context)
{
	for (int iteration = 0; iteration < ITERATIONS; iteration++) {
		struct ibv_context *private_context = open_device_by_name(get_test_device_name());

		if (!private_context || !create_and_destroy_objects(private_context) ||
		    !create_and_destroy_objects(shared_context) ||
		    ibv_close_device(private_context))
			return shared_context;
	}
	return nullptr;
}

static void sixteen_threads_create_and_destroy(void **state)
{
	struct endpoint *endpoint = *state;
	int fd_count = count_open_fds();
	pthread_t threads[THREAD_COUNT];
	void *thread_result;

	for (int i = 0; i < THREAD_COUNT; i++)
		assert_false(
			pthread_create(&threads[i], nullptr, run_object_worker, endpoint->context));
	for (int i = 0; i < THREAD_COUNT; i++) {
		assert_int_equal(pthread_join(threads[i], &thread_result), 0);
		assert_null(thread_result);
	}
	/* The shared context caches one descriptor for its P_Key file. */
	assert_int_equal(count_open_fds(), fd_count + 1);
}

static atomic_int pkey_reads;
static atomic_bool forks_are_done;

static void *read_pkeys(void *context)
{
	for (__be16 pkey; !forks_are_done; pkey_reads++)
		ibv_query_pkey(context, TEST_PORT, 0, &pkey);
	return nullptr;
}

static void query_pkey_works_after_a_fork_during_a_query(void **state)
{
	struct endpoint *endpoint = *state;
	pthread_t reader;
	int status = 0;

	assert_false(pthread_create(&reader, nullptr, read_pkeys, endpoint->context));
	while (!pkey_reads)
		sched_yield();
	for (int iteration = 0; iteration < ITERATIONS && !status; iteration++) {
		pid_t child = fork();
		__be16 pkey;

		if (!child) {
			alarm(60);
			_exit(ibv_query_pkey(endpoint->context, TEST_PORT, 0, &pkey) ||
			      pkey != 0xffff);
		}
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	forks_are_done = true;
	assert_false(pthread_join(reader, nullptr));
	assert_int_equal(status, 0);
}

static void *run_worker_until_removal(void *unused)
{
	for (struct ibv_context *context; (context = open_device_by_name("rxe_extra"));) {
		create_and_destroy_objects(context);
		ibv_close_device(context);
	}
	return nullptr;
}

static void *remove_device(void *unused)
{
	guest_run_commands("rdma link del rxe_extra; ip link del dummy_extra");
	return nullptr;
}

/* Soft-RoCE cannot disassociate contexts, so removal blocks until the last one is closed. */
static void a_device_can_be_removed_under_load(void **state)
{
	int fd_count = count_open_fds();
	pthread_t workers[2], removal_thread;
	struct ibv_context *context;
	struct ibv_pd *pd;

	guest_run_commands(HOTPLUG_COMMANDS);
	assert_non_null(context = open_device_by_name("rxe_extra"));
	assert_non_null(pd = ibv_alloc_pd(context));
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		assert_false(
			pthread_create(&workers[i], nullptr, run_worker_until_removal, nullptr));
	assert_false(pthread_create(&removal_thread, nullptr, remove_device, nullptr));
	for (size_t i = 0; i < ARRAY_SIZE(workers); i++)
		assert_false(pthread_join(workers[i], nullptr));
	expect_devices("rxe0", nullptr);
	assert_string_equal(ibv_get_device_name(context->device), "rxe_extra");
	assert_int_equal(ibv_dealloc_pd(pd), 0);
	assert_int_equal(ibv_close_device(context), 0);
	assert_false(pthread_join(removal_thread, nullptr));
	assert_int_equal(count_open_fds(), fd_count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(device_list_tracks_hotplug_and_rename),
		endpoint_test(sixteen_threads_create_and_destroy),
		endpoint_test(query_pkey_works_after_a_fork_during_a_query),
		cmocka_unit_test(a_device_can_be_removed_under_load),
	};

	require_expected_libibverbs();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
