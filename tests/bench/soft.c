/*
 * bench_soft verbs|floor: benchmarks two processes on $VERBS_DEVICE. "floor" measures the machine's
 * baseline instead: a cache line transfer for latency, and process_vm_writev for bandwidth.
 */
#include "bench/bench.h"
#include "libibverbs/soft/peer_process.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { QUEUE_DEPTH = 32, SIGNAL_INTERVAL = 16 };

struct benchmark {
	const char *name;
	void (*requester)(long count), (*responder)(long count);
	void (*baseline_requester)(long count), (*baseline_responder)(long count);
	enum ibv_wr_opcode opcode;
	uint32_t size;
	int messages_per_iteration;
};

static const struct benchmark *benchmark;
static struct connection connection;
static struct peer_process peer;
static bool is_baseline;
static uint8_t sequence_byte;
static _Atomic long (*cache_lines)[32];

/* Avoids cmocka's assertions, whose shared library calls would be included in the timing. */
static void require_success(bool condition)
{
	if (!condition)
		fail();
}

static struct ibv_wc spin_for_completion(void)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(connection.endpoint->cq, 1, &wc)))
		continue;
	require_success(count == 1);
	require_success(!wc.status);
	return wc;
}

/* Like perftest, signals only one WR in SIGNAL_INTERVAL, to free send queue entries. */
static void post_next_send(size_t offset)
{
	static unsigned int posted;
	struct ibv_sge sge = { (uintptr_t)connection.memory + offset, benchmark->size,
			       connection.mr->lkey };
	struct ibv_send_wr *bad_wr,
		wr = { 0,
		       nullptr,
		       &sge,
		       1,
		       benchmark->opcode,
		       benchmark->size <= 64 ? IBV_SEND_INLINE : 0,
		       .wr.rdma = { connection.peer_memory, connection.peer_rkey } };

	if (!(++posted % SIGNAL_INTERVAL))
		wr.send_flags |= IBV_SEND_SIGNALED;
	require_success(!ibv_post_send(connection.qp, &wr, &bad_wr));
}

static void post_recv(void)
{
	struct ibv_sge sge = { (uintptr_t)connection.memory, CONNECTION_MEMORY_SIZE,
			       connection.mr->lkey };
	struct ibv_recv_wr *bad_wr, wr = { 0, nullptr, &sge, 1 };

	require_success(!ibv_post_recv(connection.qp, &wr, &bad_wr));
}

static void spin_for_message(void)
{
	while (spin_for_completion().opcode != IBV_WC_RECV)
		continue;
}

static void run_send_ping(long count)
{
	while (count--) {
		post_next_send(0);
		post_recv();
		spin_for_message();
	}
}

static void run_send_pong(long count)
{
	while (count--) {
		spin_for_message();
		post_next_send(0);
		post_recv();
	}
}

static void write_sequence_byte(void)
{
	struct ibv_wc wc;

	connection.memory[CONNECTION_MEMORY_SIZE / 2 + benchmark->size - 1] = sequence_byte;
	post_next_send(CONNECTION_MEMORY_SIZE / 2);
	if (!(sequence_byte % 8))
		require_success(ibv_poll_cq(connection.endpoint->cq, 1, &wc) >= 0);
}

static void spin_for_sequence_byte(void)
{
	while (__atomic_load_n(&connection.memory[benchmark->size - 1], __ATOMIC_ACQUIRE) !=
	       sequence_byte)
		continue;
}

static void run_write_ping(long count)
{
	while (count--) {
		sequence_byte++;
		write_sequence_byte();
		spin_for_sequence_byte();
	}
}

static void run_write_pong(long count)
{
	while (count--) {
		sequence_byte++;
		spin_for_sequence_byte();
		write_sequence_byte();
	}
}

static void run_serial_requests(long count)
{
	while (count--) {
		connection_post(&connection, benchmark->opcode, benchmark->size);
		spin_for_completion();
	}
}

static void run_pipelined_requests(long count)
{
	for (long posted = 0, completed = 0; completed < count; completed++) {
		for (; posted < count && posted - completed < QUEUE_DEPTH; posted++)
			connection_post(&connection, benchmark->opcode, benchmark->size);
		spin_for_completion();
	}
}

static void receive_messages(long count)
{
	while (count--) {
		spin_for_message();
		post_recv();
	}
}

static void run_cache_line_ping(long count)
{
	for (long value = cache_lines[0][0]; count--;) {
		atomic_store_explicit(&cache_lines[0][0], ++value, memory_order_release);
		while (cache_lines[1][0] != value)
			continue;
	}
}

static void run_cache_line_pong(long count)
{
	for (long value = cache_lines[1][0]; count--;) {
		while (cache_lines[0][0] == value)
			continue;
		atomic_store_explicit(&cache_lines[1][0], ++value, memory_order_release);
	}
}

static void copy_with_cma(long count)
{
	struct iovec local_iov = { connection.memory, benchmark->size },
		     remote_iov = { (void *)(uintptr_t)connection.peer_memory, benchmark->size };

	while (count--)
		assert_int_equal((benchmark->opcode == IBV_WR_RDMA_READ ? process_vm_readv
									: process_vm_writev)(
					 peer.pid, &local_iov, 1, &remote_iov, 1, 0),
				 benchmark->size);
}

static const struct benchmark benchmarks[] = {
	{ "Send latency, 8 B", run_send_ping, run_send_pong, run_cache_line_ping,
	  run_cache_line_pong, IBV_WR_SEND, 8, 2 },
	{ "Send latency, 4 KiB", run_send_ping, run_send_pong, nullptr, nullptr, IBV_WR_SEND, 4096,
	  2 },
	{ "Write latency, 8 B", run_write_ping, run_write_pong, copy_with_cma, nullptr,
	  IBV_WR_RDMA_WRITE, 8, 2 },
	{ "Read round trip, 8 B", run_serial_requests, nullptr, copy_with_cma, nullptr,
	  IBV_WR_RDMA_READ, 8, 1 },
	{ "Atomic round trip", run_serial_requests, nullptr, nullptr, nullptr,
	  IBV_WR_ATOMIC_FETCH_AND_ADD, 8, 1 },
	{ "Send stream, 8 B", run_pipelined_requests, receive_messages, nullptr, nullptr,
	  IBV_WR_SEND, 8, 1 },
	{ "Write stream, 8 B", run_pipelined_requests, nullptr, nullptr, nullptr, IBV_WR_RDMA_WRITE,
	  8, 1 },
	{ "Read stream, 8 B", run_pipelined_requests, nullptr, nullptr, nullptr, IBV_WR_RDMA_READ,
	  8, 1 },
	{ "Send stream, 64 KiB", run_pipelined_requests, receive_messages, copy_with_cma, nullptr,
	  IBV_WR_SEND, 1 << 16, 1 },
	{ "Write stream, 64 KiB", run_pipelined_requests, nullptr, copy_with_cma, nullptr,
	  IBV_WR_RDMA_WRITE, 1 << 16, 1 },
	{ "Read stream, 64 KiB", run_pipelined_requests, nullptr, copy_with_cma, nullptr,
	  IBV_WR_RDMA_READ, 1 << 16, 1 },
	{ "Send stream, 1 MiB", run_pipelined_requests, receive_messages, copy_with_cma, nullptr,
	  IBV_WR_SEND, 1 << 20, 1 },
	{ "Write stream, 1 MiB", run_pipelined_requests, nullptr, copy_with_cma, nullptr,
	  IBV_WR_RDMA_WRITE, 1 << 20, 1 },
	{ "Read stream, 1 MiB", run_pipelined_requests, nullptr, copy_with_cma, nullptr,
	  IBV_WR_RDMA_READ, 1 << 20, 1 },
};

/* Each benchmark uses a new connection. */
static void open_connection(int fd)
{
	connection = connection_open(fd, get_test_device_name(), IBV_QPT_RC);
	memset(connection.memory, 0, CONNECTION_MEMORY_SIZE);
	sequence_byte = 0;
	for (int i = 0; i < QUEUE_DEPTH + QUEUE_DEPTH / 2; i++)
		post_recv();
	sync_send(fd, 0);
	sync_receive(fd);
}

/*
 * Pins the process to the allowed CPU at `cpu_index`. Two busy-polling processes on one CPU would
 * measure the scheduler.
 */
static void pin_to_cpu(int cpu_index)
{
	cpu_set_t allowed, selected;

	assert_int_equal(sched_getaffinity(0, sizeof(allowed), &allowed), 0);
	CPU_ZERO(&selected);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !cpu_index--)
			CPU_SET(cpu, &selected);
	assert_int_equal(sched_setaffinity(0, sizeof(selected), &selected), 0);
}

static void run_responder(int fd)
{
	pin_to_cpu(1);
	prctl(PR_SET_PTRACER, getppid());
	for (benchmark = benchmarks; benchmark < benchmarks + ARRAY_SIZE(benchmarks); benchmark++) {
		void (*responder)(long) =
			is_baseline ? benchmark->baseline_responder : benchmark->responder;

		open_connection(fd);
		for (long count; (count = sync_receive(fd)); sync_send(fd, 0)) {
			sync_send(fd, 0);
			if (responder)
				responder(count);
		}
		connection_close(&connection);
	}
}

static double time_iterations(void (*requester)(long), long count)
{
	double start, elapsed_ns;

	sync_send(peer.fd, count);
	sync_receive(peer.fd);
	start = bench_get_time_ns(CLOCK_MONOTONIC);
	requester(count);
	elapsed_ns = bench_get_time_ns(CLOCK_MONOTONIC) - start;
	sync_receive(peer.fd);
	return elapsed_ns;
}

/* Uses the minimum of up to 100 runs of at least 2 ms, to exclude interference from other load. */
static double measure_min_time(void (*requester)(long))
{
	double min_ns = 0, deadline_ns = bench_get_time_ns(CLOCK_MONOTONIC) + 1e9;
	long count = 16;

	for (int runs = 0;
	     runs < 2 || (runs < 100 && bench_get_time_ns(CLOCK_MONOTONIC) < deadline_ns);) {
		double elapsed_ns = time_iterations(requester, count);

		if (elapsed_ns < 2e6) {
			count *= 2;
			runs = 0;
		} else if (!runs++ || elapsed_ns < min_ns) {
			min_ns = elapsed_ns;
		}
	}
	return min_ns / (double)count /
	       (requester == copy_with_cma ? 1 : benchmark->messages_per_iteration);
}

int main(int argc, char **argv)
{
	const char *device = get_test_device_name();

	is_baseline = argc > 1 && !strcmp(argv[1], "floor");
	cache_lines = mmap(nullptr, 2 * sizeof(*cache_lines), PROT_READ | PROT_WRITE,
			   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	use_private_fabric();
	setenv("VERBS_DEVICE", device, 1);
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	peer = peer_start(run_responder);
	pin_to_cpu(0);
	for (benchmark = benchmarks; benchmark < benchmarks + ARRAY_SIZE(benchmarks); benchmark++) {
		void (*requester)(long) =
			is_baseline ? benchmark->baseline_requester : benchmark->requester;

		open_connection(peer.fd);
		if (requester)
			bench_report_result(benchmark->name, measure_min_time(requester) / 1000,
					    "us");
		sync_send(peer.fd, 0);
		connection_close(&connection);
	}
	peer_finish(peer);
}
