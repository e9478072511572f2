/* Many connections, and processes that are stopped, killed or hostile to descriptors. */
#include "pool.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONNECTION_COUNT = 10'000, WORKER_COUNT = 6, FIRST_PORT = 7000, MAX_OPEN_IDS = 16 };

static void open_and_close_connections(void *port)
{
	struct connection_pool pool = {};

	require_cm_device();
	pool_connect(&pool, *(uint16_t *)port, CONNECTION_COUNT);
	pool_disconnect(&pool);
}

static void connections_need_no_descriptors(void **state)
{
	struct rlimit limit;
	uint16_t port;
	pid_t server;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
	limit.rlim_cur = 1024;
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
	server = pool_start_server(CONNECTION_COUNT, &port);
	expect_child_success(start_child(open_and_close_connections, &port));
	expect_child_success(server);
}

static struct shared_state {
	atomic_bool is_finishing;
	atomic_uint established_counts[WORKER_COUNT];
} *shared;

/* Advances a connection without QPs. Returns false if its id has no further use. */
static bool advance_connection(const struct rdma_cm_event *event, unsigned int worker_index)
{
	struct rdma_conn_param param = { .qp_num = 1 };

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		assert_int_equal(rdma_resolve_route(event->id, TIMEOUT_MS), 0);
		return true;
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		assert_int_equal(rdma_connect(event->id, &param), 0);
		return true;
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return !rdma_accept(event->id, &param);
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		return !rdma_establish(event->id);
	case RDMA_CM_EVENT_ESTABLISHED:
		shared->established_counts[worker_index]++;
		assert_int_equal(rdma_disconnect(event->id), 0);
		return true;
	default:
		assert_true(event->event == RDMA_CM_EVENT_DISCONNECTED ||
			    event->event == RDMA_CM_EVENT_REJECTED);
		return false;
	}
}

/* Listens on the port of its killed predecessor, and ends only once all its ids have ended. */
static void run_worker(void *argument)
{
	unsigned int index = (uintptr_t)argument, open_count = 0;
	struct rdma_event_channel *channel = rdma_create_event_channel();
	struct rdma_cm_id *listener = create_id(channel, RDMA_PS_TCP);
	uint64_t random_state = index;

	assert_int_equal(rdma_bind_addr(listener, make_address("0.0.0.0", FIRST_PORT + index)), 0);
	assert_int_equal(rdma_listen(listener, 0), 0);
	while (open_count || !shared->is_finishing) {
		struct rdma_cm_event event;

		for (; open_count < MAX_OPEN_IDS && !shared->is_finishing; open_count++) {
			uint16_t port = FIRST_PORT + get_next_random(&random_state) % WORKER_COUNT;

			assert_int_equal(rdma_resolve_addr(create_id(channel, RDMA_PS_TCP), nullptr,
							   make_address("127.0.0.1", port),
							   TIMEOUT_MS),
					 0);
		}
		if (!open_count)
			break;
		event = read_event(channel).event;
		open_count += event.event == RDMA_CM_EVENT_CONNECT_REQUEST;
		if (!advance_connection(&event, index)) {
			destroy_id(&event.id);
			open_count--;
		}
	}
}

static void wait_for_progress(unsigned int worker_index)
{
	unsigned int previous_count = shared->established_counts[worker_index];

	for (int elapsed_ms = 0; shared->established_counts[worker_index] == previous_count;
	     elapsed_ms++) {
		assert_true(elapsed_ms < TIMEOUT_MS);
		usleep(1000);
	}
}

static void random_kills_leave_no_port_bound_and_no_id_waiting(void **state)
{
	uint64_t random_state = 1;
	pid_t pids[WORKER_COUNT];

	shared = mmap(nullptr, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	assert_ptr_not_equal(shared, MAP_FAILED);
	for (uintptr_t index = 0; index < WORKER_COUNT; index++)
		pids[index] = start_child(run_worker, (void *)index);
	for (int round = 0; round < 40; round++) {
		uintptr_t index = get_next_random(&random_state) % WORKER_COUNT;

		if (round % 4)
			usleep(get_next_random(&random_state) % 3000);
		else
			wait_for_progress(index);
		assert_int_equal(kill(pids[index], SIGSTOP), 0);
		usleep(get_next_random(&random_state) % 3000);
		kill_child(pids[index]);
		pids[index] = start_child(run_worker, (void *)index);
	}
	for (unsigned int index = 0; index < WORKER_COUNT; index++)
		wait_for_progress(index);
	shared->is_finishing = true;
	for (unsigned int index = 0; index < WORKER_COUNT; index++)
		expect_child_success(pids[index]);
}

static void connect_beside_a_stopped_server(void *unused)
{
	struct connection_pool pool = {};
	uint16_t stopped_port, running_port;
	pid_t stopped = pool_start_server(1, &stopped_port);
	pid_t running = pool_start_server(3, &running_port);
	struct rdma_cm_id *id = create_id(rdma_create_event_channel(), RDMA_PS_TCP);

	assert_int_equal(kill(stopped, SIGSTOP), 0);
	assert_int_equal(waitpid(stopped, nullptr, WUNTRACED), stopped);
	resolve_destination(id, make_address("127.0.0.1", stopped_port));
	assert_int_equal(rdma_connect(id, &(struct rdma_conn_param){}), 0);
	pool_connect(&pool, running_port, 3);
	pool_disconnect(&pool);
	expect_child_success(running);
	assert_false(is_readable(id->channel, 0));
	kill_child(stopped);
	expect_event(id->channel, RDMA_CM_EVENT_REJECTED, 28);
}

static void stopped_server_delays_only_its_own_clients(void **state)
{
	expect_child_success(start_child(connect_beside_a_stopped_server, nullptr));
}

static void replace_channel_descriptor(void *unused)
{
	struct cm_fixture *fixture;
	int pipe_fds[2], fd;
	char text[8] = {};

	cm_fixture_setup((void **)&fixture);
	prepare_client(fixture, RDMA_PS_TCP);
	fd = fixture->server_channel->fd;
	assert_int_equal(pipe(pipe_fds), 0);
	assert_int_equal(dup2(pipe_fds[1], fd), fd);
	assert_int_equal(rdma_connect(fixture->client, nullptr), 0);
	expect_event(fixture->client_channel, RDMA_CM_EVENT_REJECTED, 28);
	assert_int_equal(write(fd, "host", 4), 4);
	assert_int_equal(read(pipe_fds[0], text, sizeof(text) - 1), 4);
	assert_string_equal(text, "host");
}

static void reused_descriptor_closes_its_channel(void **state)
{
	expect_child_success(start_child(replace_channel_descriptor, nullptr));
}

static void close_channel_in_vfork_child(void *unused)
{
	struct cm_fixture *fixture;
	pid_t pid;

	cm_fixture_setup((void **)&fixture);
	prepare_client(fixture, RDMA_PS_TCP);
	// NOLINTBEGIN(*vfork,*Vfork,*unsafe-functions): Python's subprocess module does this
	pid = vfork();
	if (!pid)
		_exit(close(fixture->server_channel->fd));
	// NOLINTEND(*vfork,*Vfork,*unsafe-functions)
	expect_child_success(pid);
	connect_client(fixture);
}

static void vfork_child_does_not_close_a_channel(void **state)
{
	expect_child_success(start_child(close_channel_in_vfork_child, nullptr));
}

static bool has_main_thread_exited;

/* LeakSanitizer's hook. Only the main thread's stack references cmocka's allocations. */
int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
	return has_main_thread_exited;
}

static void exit_main_thread(void *unused)
{
	has_main_thread_exited = true;
	create_listener(rdma_create_event_channel(), RDMA_PS_TCP, "0.0.0.0");
	alarm(TIMEOUT_MS / 1000);
	pthread_exit(nullptr);
}

static void process_ends_with_its_last_thread(void **state)
{
	expect_child_success(start_child(exit_main_thread, nullptr));
}

static thread_local volatile bool raises_before_polling;

/* The connection manager reads a channel's flags just before it polls, with signals blocked. */
[[gnu::visibility("default")]] int fcntl(int fd, int command, ...)
{
	va_list arguments;
	long argument;

	va_start(arguments, command);
	argument = va_arg(arguments, long);
	va_end(arguments);
	if (command == F_GETFL && raises_before_polling) {
		raises_before_polling = false;
		alarm(TIMEOUT_MS / 1000);
		raise(SIGUSR1);
	}
	return ((typeof(fcntl) *)dlsym(RTLD_NEXT, "fcntl64"))(fd, command, argument);
}

static void ignore_signal(int signal_number)
{
}

/* SIGALRM ends the calls that do not poll. It ends the one that does only if SIGUSR1 has not. */
static void get_event_with_a_signal_during_polling(void *port)
{
	struct sigaction action = { .sa_handler = ignore_signal };
	struct connection_pool pool = {};
	struct rdma_cm_event *event;

	pool_connect(&pool, *(uint16_t *)port, 1);
	assert_int_equal(sigaction(SIGALRM, &action, nullptr), 0);
	assert_int_equal(sigaction(SIGUSR1, &action, nullptr), 0);
	ualarm(10'000, 10'000);
	for (raises_before_polling = true; raises_before_polling;)
		assert_fails_with(rdma_get_cm_event(pool.channel, &event), EINTR);
	assert_int_not_equal(alarm(0), 0);
	pool_disconnect(&pool);
}

static void signal_during_polling_interrupts_get_event(void **state)
{
	uint16_t port;
	pid_t server = pool_start_server(1, &port);

	expect_child_success(start_child(get_event_with_a_signal_during_polling, &port));
	expect_child_success(server);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(connections_need_no_descriptors),
		cmocka_unit_test(random_kills_leave_no_port_bound_and_no_id_waiting),
		cmocka_unit_test(stopped_server_delays_only_its_own_clients),
		cmocka_unit_test(reused_descriptor_closes_its_channel),
		cmocka_unit_test(vfork_child_does_not_close_a_channel),
		cmocka_unit_test(signal_during_polling_interrupts_get_event),
		cmocka_unit_test(process_ends_with_its_last_thread),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
