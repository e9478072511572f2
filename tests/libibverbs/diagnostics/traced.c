/*
 * traced every | name NAME | threads | unmapped | daemon FILE
 * Calls verbs on a mock provider that accepts any arguments. The script "trace" checks the trace.
 */
#include "mock.h"
#include "support/support.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { THREAD_COUNT = 4, CALLS_PER_THREAD = 500, UNTOUCHED_ERRNO = 12345 };

static thread_local const char *last_operation;
static void *dummy_object[128];

#define IS_TYPE(a, b) __builtin_types_compatible_p(a, b)
#define IS_POINTER(type) (__builtin_classify_type((type)0) == __builtin_classify_type(dummy_object))
#define RESULT(type) \
	__builtin_choose_expr(IS_TYPE(type, void) || IS_TYPE(type, int), 0, (void *)dummy_object)
#define OP(since, type, name, slot, missing, ...)                         \
	static type accept_##name(MAP_PARAMETERS(PARAMETER, __VA_ARGS__)) \
	{                                                                 \
		last_operation = #name;                                   \
		return (type)RESULT(type);                                \
	}
#include "provider/ops.def"
#undef OP

static const struct provider_ops accepting_ops = {
#define OP(since, type, name, ...) accept_##name,
#include "provider/ops.def"
#undef OP
};

/* Each operation is called and preserves errno. The data path operations are not intercepted. */
static void call_every_operation(void)
{
	struct ibv_context *context = mock_open("mock0", accepting_ops);
	const struct provider_ops *ops = get_provider_ops(context);
	struct ibv_buf buffer = { .pd = (struct ibv_pd *)dummy_object };

	/*
	 * With this content, every object has a valid context and every struct has a non-zero mask.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(dummy_object); i++)
		dummy_object[i] = context;
#define ARGUMENT(type, name)                                                 \
	(type)(IS_TYPE(type, struct ibv_context *) ? (uintptr_t)context      \
	       : IS_TYPE(type, struct ibv_buf *)   ? (uintptr_t)&buffer      \
	       : IS_POINTER(type)		   ? (uintptr_t)dummy_object \
						   : 1)
#define OP(since, type, name, slot, missing, ...)                 \
	if (strcmp(#name, "free_context") != 0) {                 \
		errno = UNTOUCHED_ERRNO;                          \
		ops->name(MAP_PARAMETERS(ARGUMENT, __VA_ARGS__)); \
		assert_int_equal(errno, UNTOUCHED_ERRNO);         \
		assert_string_equal(last_operation, #name);       \
	}
#include "provider/ops.def"
#undef OP
	assert_ptr_equal(context->ops.post_send, accept_post_send);
	assert_ptr_equal(context->ops.poll_cq, accept_poll_cq);
	assert_int_equal(ops->create_qp == accept_create_qp, !getenv("UNDERSTUDY_TRACE"));
	ibv_close_device(context);
}

static void *query_repeatedly(void *context)
{
	for (int i = 0; i < CALLS_PER_THREAD; i++)
		assert_int_equal(ibv_query_port(context, 1, &(struct ibv_port_attr){}), 0);
	return nullptr;
}

static void query_in_threads(struct ibv_context *context)
{
	pthread_t threads[THREAD_COUNT];

	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_create(&threads[i], nullptr, query_repeatedly, context),
				 0);
	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_join(threads[i], nullptr), 0);
}

/* Duplicates `file` onto every lower descriptor, including the one that the trace uses. */
static void reuse_descriptors(const char *file)
{
	int file_fd = open(file, O_WRONLY | O_CREAT, 0600);

	for (int fd = STDERR_FILENO + 1; fd < file_fd; fd++)
		assert_int_equal(dup2(file_fd, fd), fd);
}

/* Fork protection fails for an unmapped page, before the provider is called. */
static void register_unmapped_page(struct ibv_context *context)
{
	struct ibv_pd pd = { .context = context };
	struct rlimit file_limit;

	/* With RLIMIT_NOFILE 0 the netlink query fails, so the library enables fork protection. */
	assert_int_equal(getrlimit(RLIMIT_NOFILE, &file_limit), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, file_limit.rlim_max }), 0);
	assert_int_equal(ibv_fork_init(), 0);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &file_limit), 0);
	assert_null(ibv_reg_mr(&pd, (void *)4096, 4096, 0));
}

int main(int argc, char **argv)
{
	struct ibv_context *context;

	if (!strcmp(argv[1], "every")) {
		call_every_operation();
		return 0;
	}
	context = mock_open(strcmp(argv[1], "name") ? "mock0" : argv[2], accepting_ops);
	if (!strcmp(argv[1], "threads"))
		query_in_threads(context);
	if (!strcmp(argv[1], "unmapped"))
		register_unmapped_page(context);
	if (!strcmp(argv[1], "daemon"))
		reuse_descriptors(argv[2]);
	return ibv_close_device(context);
}
