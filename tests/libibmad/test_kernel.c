/*
 * MAD transactions through /dev/infiniband/umad0; in-guest runs this program. Soft-RoCE has a GSI
 * queue pair, on which two agents of one port can communicate in a vendor class.
 */
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <support/failing_malloc.h>
#include <support/support.h>

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>

enum { CLASS = IB_VENDOR_OPENIB_PING_CLASS, DATA_OFFSET = IB_VENDOR_RANGE2_DATA_OFFS };
enum { ECHO = 0x10, IGNORE, TABLE, STOP };
enum { THREAD_COUNT = 8, ROUNDS = 25, TABLE_SIZE = 1000, TIMEOUT_MS = 60000 };

static struct ibmad_port *client, *server;
static pthread_t server_thread;
static atomic_int success_count, ignored_count;

/* RoCE ignores the LID, but libibmad requires a nonzero one. */
static ib_portid_t local_address = {
	.lid = 1, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY, .grh_present = 1
};

/* The kernel segments this response with RMPP, and reassembles it for the client. */
static void send_table(void *umad)
{
	uint8_t *mad = umad_get_mad(umad);
	ib_rpc_t rpc = { .mgtclass = CLASS,
			 .method = IB_MAD_METHOD_GET_RESPONSE,
			 .attr.id = TABLE,
			 .trid = mad_get_field64(mad, 0, IB_MAD_TRID_F),
			 .oui = IB_OPENIB_OUI };

	for (int i = 0; i < TABLE_SIZE; i++)
		mad[DATA_OFFSET + i] = i % 251;
	mad_build_pkt(umad, &rpc, &local_address, &(ib_rmpp_hdr_t){ .flags = IB_RMPP_FLAG_ACTIVE },
		      nullptr);
	umad_send(mad_rpc_portid(server), mad_rpc_class_agent(server, CLASS), umad,
		  DATA_OFFSET + TABLE_SIZE, 0, 0);
}

static void *serve_requests(void *unused)
{
	uint64_t umad[256];
	uint8_t *mad = umad_get_mad(umad);
	int attribute = ECHO;

	while (attribute != STOP && mad_receive_via(umad, -1, server)) {
		ib_portid_t dest = local_address;

		attribute = (int)mad_get_field(mad, 0, IB_MAD_ATTRID_F);
		mad[DATA_OFFSET + 4] = UINT8_MAX - mad[DATA_OFFSET];
		if (attribute == IGNORE)
			ignored_count++;
		else if (attribute == TABLE)
			send_table(umad);
		else
			mad_respond_via(umad, &dest, 0, server);
	}
	return nullptr;
}

static bool call_server(unsigned int attribute, uint8_t token, unsigned int timeout)
{
	ib_vendor_call_t get = { IB_MAD_METHOD_GET, CLASS, attribute, 0, IB_OPENIB_OUI, timeout };
	uint8_t data[IB_VENDOR_RANGE2_DATA_SIZE] = { token };
	ib_portid_t dest = local_address;

	return ib_vendor_call_via(data, &dest, &get, client) && data[4] == UINT8_MAX - token;
}

static int start_server(void **state)
{
	umad_port_t port;

	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	assert_int_equal(umad_get_port("rxe0", 1, &port), 0);
	memcpy(local_address.gid, &port.gid_prefix, 8);
	memcpy(local_address.gid + 8, &port.port_guid, 8);
	umad_release_port(&port);

	client = mad_rpc_open_port("rxe0", 1, nullptr, 0);
	server = mad_rpc_open_port("rxe0", 1, nullptr, 0);
	assert_non_null(client);
	assert_non_null(server);
	assert_int_equal(mad_register_client_via(CLASS, 1, client), 0);
	assert_true(mad_register_server_via(CLASS, 1, nullptr, IB_OPENIB_OUI, server) >= 0);
	mad_rpc_set_timeout(client, TIMEOUT_MS);
	return pthread_create(&server_thread, nullptr, serve_requests, nullptr);
}

static int stop_server(void **state)
{
	assert_true(call_server(STOP, 0, 0));
	pthread_join(server_thread, nullptr);
	mad_rpc_close_port(client);
	mad_rpc_close_port(server);
	return 0;
}

static void a_request_through_umad0_gets_a_response(void **state)
{
	char link[64], device_path[64] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", mad_rpc_portid(client));
	assert_true(readlink(link, device_path, sizeof(device_path) - 1) > 0);
	assert_string_equal(device_path, "/dev/infiniband/umad0");
	assert_true(call_server(ECHO, 42, 0));
}

static void *run_echo_calls(void *index)
{
	for (int round = 0; round < ROUNDS; round++)
		success_count += call_server(ECHO, (intptr_t)index * ROUNDS + round, 0);
	return nullptr;
}

static void eight_threads_share_the_port(void **state)
{
	pthread_t threads[THREAD_COUNT];

	for (intptr_t i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_create(&threads[i], nullptr, run_echo_calls, (void *)i),
				 0);
	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_join(threads[i], nullptr);
	assert_int_equal(success_count, THREAD_COUNT * ROUNDS);
}

static void a_request_succeeds_after_another_times_out(void **state)
{
	assert_false(call_server(IGNORE, 0, 50));
	assert_true(call_server(ECHO, 7, 0));
	assert_in_range(ignored_count, 1, MAD_DEF_RETRIES);
}

static bool get_table(uint8_t *table, int size)
{
	ib_rpc_t rpc = { .mgtclass = CLASS,
			 .method = IB_MAD_METHOD_GET,
			 .attr.id = TABLE,
			 .dataoffs = DATA_OFFSET,
			 .datasz = size,
			 .oui = IB_OPENIB_OUI };

	return mad_rpc_rmpp(client, &rpc, &local_address, nullptr, table);
}

static void a_five_segment_response_is_reassembled_or_rejected(void **state)
{
	uint8_t table[TABLE_SIZE] = {};

	assert_false(get_table(table, IB_VENDOR_RANGE2_DATA_SIZE));
	assert_int_equal(errno, ENOSPC);
	assert_true(get_table(table, TABLE_SIZE));
	for (int i = 0; i < TABLE_SIZE; i++)
		assert_int_equal(table[i], i % 251);
}

/* Fault injection for libibumad's system calls: the call that decrements this to 0 fails. */
static thread_local int fail_countdown;

#define CALL_NEXT_OR_FAIL(function, failure, ...) \
	(fail_countdown && !--fail_countdown      \
		 ? (errno = EIO, failure)         \
		 : ((typeof(function) *)dlsym(RTLD_NEXT, #function))(__VA_ARGS__))

int open(const char *path, int flags, ...)
{
	return CALL_NEXT_OR_FAIL(open, -1, path, flags, 0600);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	return CALL_NEXT_OR_FAIL(read, -1, fd, buffer, size);
}

DIR *opendir(const char *path)
{
	return CALL_NEXT_OR_FAIL(opendir, nullptr, path);
}

int scandir(const char *path, struct dirent ***list, int (*filter)(const struct dirent *),
	    int (*compare)(const struct dirent **, const struct dirent **))
{
	return CALL_NEXT_OR_FAIL(scandir, -1, path, list, filter, compare);
}

int ioctl(int fd, unsigned long request, void *argument);
int ioctl(int fd, unsigned long request, void *argument)
{
	return CALL_NEXT_OR_FAIL(ioctl, -1, fd, request, argument);
}

/* libibumad tolerates some failed system calls, so the open may still succeed. */
static bool open_and_close_port(bool as_pair, int port_number)
{
	int classes[] = { IB_SA_CLASS, IB_PERFORMANCE_CLASS };
	struct ibmad_ports_pair *pair = nullptr;
	struct ibmad_port *single = nullptr;

	if (as_pair)
		pair = mad_rpc_open_port2("rxe0", port_number, classes, 2, false);
	else
		single = mad_rpc_open_port("rxe0", port_number, classes, 2);
	assert_true(pair || single || errno);
	if (pair)
		assert_string_equal(pair->gsi.ca_name, "rxe0");
	mad_rpc_close_port2(pair);
	mad_rpc_close_port(single);
	return pair || single;
}

static int count_unused_descriptors(void)
{
	int count = 0;

	for (int fd = 0; fd < 32; fd++)
		count += fcntl(fd, F_GETFD) < 0;
	return count;
}

/* Injects a failure into each allocation, or each system call. Returns the failed open count. */
static int inject_each_failure(bool fail_allocations, bool as_pair)
{
	int unused_descriptor_count = count_unused_descriptors(), failure_count = 0;
	size_t allocated_bytes = mallinfo2().uordblks;
	bool injected = true;

	for (int call_index = 0; injected; call_index++) {
		if (fail_allocations)
			inject_alloc_failure(call_index);
		else
			fail_countdown = call_index + 1;
		failure_count += !open_and_close_port(as_pair, as_pair ? 0 : 1);
		injected = fail_allocations ? cancel_alloc_failure() : !fail_countdown;
		fail_countdown = 0;
		assert_int_equal(count_unused_descriptors(), unused_descriptor_count);
		assert_int_equal(mallinfo2().uordblks, allocated_bytes);
	}
	return failure_count;
}

static void each_failure_within_an_open_is_an_error_and_leaks_nothing(void **state)
{
	assert_true(open_and_close_port(true, 0));
	for (int as_pair = 0; as_pair <= 1; as_pair++) {
		assert_true(inject_each_failure(true, as_pair) >= 2);
		assert_true(inject_each_failure(false, as_pair) >= 5);
		assert_true(open_and_close_port(as_pair, 1));
	}
}

#define WITH_SERVER(name) cmocka_unit_test_setup_teardown(name, start_server, stop_server)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_SERVER(a_request_through_umad0_gets_a_response),
		WITH_SERVER(eight_threads_share_the_port),
		WITH_SERVER(a_request_succeeds_after_another_times_out),
		WITH_SERVER(a_five_segment_response_is_reassembled_or_rejected),
		cmocka_unit_test(each_failure_within_an_open_is_an_error_and_leaks_nothing),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
