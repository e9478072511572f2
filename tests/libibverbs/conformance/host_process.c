/* What a program may do to its own process without breaking its connections. */
#include "../soft/peer_process.h"
#include "groups.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static void (*restrict_process)(void);

static void exhaust_descriptors(void)
{
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 64, 64 }), 0);
	while (open("/dev/null", O_RDONLY) >= 0)
		continue;
}

static void drop_privileges(void)
{
	assert_int_equal(setuid(geteuid() ?: NOBODY), 0);
}

static void exchange_after_restriction(int fd)
{
	struct connection connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);

	restrict_process();
	connection_exchange_messages(&connection, fd);
	/* LeakSanitizer needs descriptors and privileges. */
	_exit(0);
}

static void established_connection_needs_no_descriptor_or_privilege(void **state)
{
	void (*const restrictions[])(void) = { exhaust_descriptors, drop_privileges };

	for (size_t i = 0; i < ARRAY_SIZE(restrictions); i++) {
		struct peer_process peer;
		struct connection connection;

		restrict_process = restrictions[i];
		if (restrict_process == drop_privileges &&
		    !is_requirement_enforced(
			    "posts sends with write(), which fails after setuid()"))
			continue;
		peer = peer_start(exchange_after_restriction);
		connection = connection_open(peer.fd, get_test_device_name(), IBV_QPT_RC);
		connection_exchange_messages(&connection, peer.fd);
		peer_finish(peer);
		connection_close(&connection);
	}
}

static void *open_endpoint(void *unused)
{
	static struct endpoint *volatile endpoint;

	return endpoint = endpoint_open(get_test_device_name());
}

static void open_in_thread_and_exit_main(int fd)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, nullptr, open_endpoint, nullptr), 0);
	assert_int_equal(pthread_join(thread, nullptr), 0);
	pthread_exit(nullptr);
}

static void process_ends_with_its_last_thread(void **state)
{
	struct peer_process peer = peer_start(open_in_thread_and_exit_main);

	wait_until_readable(peer.fd);
	peer_finish(peer);
}

static struct connection interrupted_connection;

static void close_and_exit(int signal_number)
{
	// NOLINTNEXTLINE(*-signal-handler, cert-sig30-c, cert-msc54-cpp): this is what is tested
	connection_close(&interrupted_connection);
	_exit(0);
}

static void poll_until_interrupted(int fd)
{
	struct ibv_wc wc;

	interrupted_connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);
	connection_execute(&interrupted_connection, IBV_WR_RDMA_WRITE, 8);
	signal(SIGALRM, close_and_exit);
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = 2000 }, nullptr);
	for (;;) {
		connection_post(&interrupted_connection, IBV_WR_RDMA_WRITE, 8);
		while (!ibv_poll_cq(interrupted_connection.endpoint->cq, 1, &wc))
			continue;
	}
}

static void signal_handler_may_destroy_everything(void **state)
{
	for (int round = 0; round < 20; round++) {
		struct peer_process peer = peer_start(poll_until_interrupted);
		struct connection connection =
			connection_open(peer.fd, get_test_device_name(), IBV_QPT_RC);

		wait_until_readable(peer.fd);
		peer_finish(peer);
		connection_close(&connection);
	}
}

static void spin_under_sched_fifo(int fd)
{
	struct connection connection;
	time_t deadline;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
	sync_send(fd, !sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }));
	connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);
	deadline = time(nullptr) + TIMEOUT_S;
	while (!*(_Atomic uint64_t *)connection.memory)
		assert_true(time(nullptr) < deadline);
	sync_receive(fd);
	connection_close(&connection);
}

static void pinned_realtime_target_sees_an_atomic(void **state)
{
	struct peer_process target;
	struct connection connection;
	bool is_realtime;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		skip();
	target = peer_start(spin_under_sched_fifo);
	is_realtime = sync_receive(target.fd);
	connection = connection_open(target.fd, get_test_device_name(), IBV_QPT_RC);
	connection_execute(&connection, IBV_WR_ATOMIC_FETCH_AND_ADD, 8);
	sync_send(target.fd, 0);
	peer_finish(target);
	connection_close(&connection);
	if (!is_realtime)
		skip();
}

int run_host_process_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(established_connection_needs_no_descriptor_or_privilege),
		cmocka_unit_test(process_ends_with_its_last_thread),
		cmocka_unit_test(signal_handler_may_destroy_everything),
		cmocka_unit_test(pinned_realtime_target_sees_an_atomic),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
