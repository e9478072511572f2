/* Object creation and destruction: in every state, with injected failures, and concurrently. */
#include <dlfcn.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <complib/cl_dispatcher.h>
#include <complib/cl_event_wheel.h>
#include <complib/cl_heap.h>
#include <complib/cl_list.h>
#include <complib/cl_map.h>
#include <complib/cl_nodenamemap.h>
#include <complib/cl_vector.h>

#include "common.h"
#include "support/failing_malloc.h"

static thread_local long threads_until_failure = -1;

int __interceptor_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *)
	__attribute__((weak));

/* Interposes libc's or a sanitizer's pthread_create, to inject EAGAIN. */
int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*run)(void *), void *arg)
{
	typeof(&pthread_create) real_pthread_create =
		__interceptor_pthread_create
			?: (typeof(real_pthread_create))dlsym(RTLD_NEXT, "pthread_create");

	return threads_until_failure-- ? real_pthread_create(thread, attr, run, arg) : EAGAIN;
}

static void do_nothing(void *unused)
{
}

/* Each exercise_*() function creates, uses and destroys an object, and returns the first error. */
static cl_status_t exercise_thread(void)
{
	cl_thread_t thread;
	cl_status_t status = cl_thread_init(&thread, do_nothing, nullptr, nullptr);

	cl_thread_destroy(&thread);
	return status;
}

static cl_status_t exercise_thread_pool(void)
{
	cl_thread_pool_t pool;
	cl_status_t status = cl_thread_pool_init(&pool, 3, do_nothing, nullptr, nullptr)
				     ?: cl_thread_pool_signal(&pool);

	cl_thread_pool_destroy(&pool);
	return status;
}

static void wait_for_event(void *release_event, void *data)
{
	cl_event_wait_on(release_event, EVENT_NO_TIMEOUT, FALSE);
}

static cl_status_t exercise_dispatcher(void)
{
	cl_dispatcher_t dispatcher;
	cl_event_t release_event = {};
	cl_status_t status = cl_disp_init(&dispatcher, 3, nullptr);
	cl_disp_reg_handle_t handle =
		cl_disp_register(&dispatcher, 1, wait_for_event, &release_event);

	cl_event_init(&release_event, TRUE);
	for (int i = 0; !status && i < 300; i++)
		status = cl_disp_post(handle, 1, nullptr, nullptr, nullptr);
	cl_event_signal(&release_event);
	cl_disp_shutdown(&dispatcher);
	cl_disp_destroy(&dispatcher);
	cl_event_destroy(&release_event);
	return status;
}

static cl_status_t exercise_wheel(void)
{
	cl_event_wheel_t wheel;
	cl_status_t status = cl_event_wheel_init(&wheel);

	for (int key = 0; !status && key < 3; key++)
		status = cl_event_wheel_reg(&wheel, key, key ? 0 : UINT64_MAX, nullptr, nullptr);
	cl_event_wheel_destroy(&wheel);
	return status;
}

static cl_status_t exercise_name_map(void)
{
	nn_map_t *map = open_node_name_map(TESTS_DIR "/complib/maps/duplicates.map");
	cl_status_t status = map && cl_qmap_count(map) == 2 ? CL_SUCCESS : CL_ERROR;

	close_node_name_map(map);
	return status;
}

static cl_status_t exercise_library_init(void)
{
	cl_status_t status;

	complib_exit();
	status = complib_init_v2();
	if (status)
		assert_int_equal(complib_init_v2(), CL_SUCCESS);
	return status;
}

static cl_status_t (*const scenarios[])(void) = {
	exercise_thread, exercise_thread_pool, exercise_dispatcher,
	exercise_wheel,	 exercise_name_map,    exercise_library_init,
};

static void each_allocation_failure_is_reported(void **state)
{
	int failure_count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		bool failed = true;

		assert_int_equal(scenarios[i](), CL_SUCCESS);
		for (long count = 0; failed; count++) {
			cl_status_t status;

			inject_alloc_failure(count);
			status = scenarios[i]();
			failed = cancel_alloc_failure();
			assert_int_equal(status != CL_SUCCESS, failed);
			failure_count += failed;
		}
	}
	assert_true(failure_count >= 15);
}

static void each_thread_creation_failure_is_reported(void **state)
{
	int failure_count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
		bool failed = true;

		for (long count = 0; failed; count++) {
			threads_until_failure = count;
			failed = scenarios[i]() != CL_SUCCESS;
			assert_int_equal(failed, threads_until_failure < 0);
			failure_count += failed;
		}
	}
	threads_until_failure = -1;
	assert_int_equal(failure_count, 1 + 3 + 3 + 1);
}

static void descriptor_exhaustion_is_reported(void **state)
{
	struct rlimit limit, zero_limit;
	cl_status_t status;

	getrlimit(RLIMIT_NOFILE, &limit);
	zero_limit = (struct rlimit){ 0, limit.rlim_max };
	setrlimit(RLIMIT_NOFILE, &zero_limit);
	status = exercise_name_map();
	setrlimit(RLIMIT_NOFILE, &limit);
	assert_int_equal(status, CL_ERROR);
	assert_int_equal(exercise_name_map(), CL_SUCCESS);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static void deprecated_init_exits_on_failure(void **state)
{
	int status;
	pid_t child;

	complib_exit();
	fflush(nullptr);
	child = fork();
	if (!child) {
		threads_until_failure = 0;
		complib_init();
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFEXITED(status));
	assert_int_equal(WEXITSTATUS(status), 1);
	complib_init();
	assert_int_equal(exercise_wheel(), CL_SUCCESS);
}

#define DESTROY_IN_EACH_STATE(type, prefix)                                \
	do {                                                               \
		type object;                                               \
                                                                           \
		prefix##_destroy(memset(&object, 0, sizeof(object)));      \
		prefix##_construct(memset(&object, 0xa5, sizeof(object))); \
		prefix##_destroy(&object);                                 \
		prefix##_destroy(&object);                                 \
	} while (0)

static void destroy_is_safe_in_every_state(void **state)
{
	DESTROY_IN_EACH_STATE(cl_list_t, cl_list);
	DESTROY_IN_EACH_STATE(cl_map_t, cl_map);
	DESTROY_IN_EACH_STATE(cl_qpool_t, cl_qpool);
	DESTROY_IN_EACH_STATE(cl_vector_t, cl_vector);
	DESTROY_IN_EACH_STATE(cl_ptr_vector_t, cl_ptr_vector);
	DESTROY_IN_EACH_STATE(cl_heap_t, cl_heap);
	DESTROY_IN_EACH_STATE(cl_spinlock_t, cl_spinlock);
	DESTROY_IN_EACH_STATE(cl_event_t, cl_event);
	DESTROY_IN_EACH_STATE(cl_thread_t, cl_thread);
	DESTROY_IN_EACH_STATE(cl_thread_pool_t, cl_thread_pool);
	DESTROY_IN_EACH_STATE(cl_timer_t, cl_timer);
	DESTROY_IN_EACH_STATE(cl_event_wheel_t, cl_event_wheel);
	DESTROY_IN_EACH_STATE(cl_dispatcher_t, cl_disp);
	assert_int_equal(exercise_wheel(), CL_SUCCESS);
}

static void run_all_scenarios(void *unused)
{
	for (int round = 0; round < 3; round++) {
		exit_count += complib_init_v2() == CL_SUCCESS;
		for (size_t i = 0; scenarios[i] != exercise_library_init; i++)
			exit_count += scenarios[i]() == CL_SUCCESS;
		complib_exit();
	}
}

static void sixteen_threads_create_and_destroy_concurrently(void **state)
{
	cl_thread_t threads[16];

	complib_exit();
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(cl_thread_init(&threads[i], run_all_scenarios, nullptr, nullptr),
				 CL_SUCCESS);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		cl_thread_destroy(&threads[i]);
	assert_int_equal(exit_count, 16 * 3 * ARRAY_SIZE(scenarios));
	assert_int_equal(complib_init_v2(), CL_SUCCESS);
}

TEST_MAIN(TEST(each_allocation_failure_is_reported), TEST(each_thread_creation_failure_is_reported),
	  TEST(descriptor_exhaustion_is_reported), TEST(deprecated_init_exits_on_failure),
	  TEST(destroy_is_safe_in_every_state),
	  TEST(sixteen_threads_create_and_destroy_concurrently))
