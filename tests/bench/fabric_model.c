/*
 * Preloaded on a simulated fabric, it times a program on a virtual clock. The clock advances by the
 * CPU time of the main thread outside the simulator, and jumps to a response when the program
 * waits.
 *
 * A MAD costs HOST_US for the kernel, WIRE_US each way, and SERVICE_US at its node, which serves
 * one at a time. A directed route counts as a node. The LID $MODEL_SILENT_LID ignores performance
 * MADs. At exit, $MODEL_RESULT receives the time in ms and the peak memory in KiB.
 */
#include "bench.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <internal/util.h>
#include <sys/resource.h>

#define NEXT_FUNCTION(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

enum { HOST_US = 5, WIRE_US = 5, SERVICE_US = 190, SIMULATOR_TIMEOUT_MS = 60000 };

struct response {
	double delivery_us;
	uint64_t node_id;
	int fd;
	bool is_timeout;
	alignas(8) uint8_t umad[sizeof(ib_user_mad_t) + IB_MAD_SIZE];
};

static struct response responses[1024]; /* those that the program has not read */
static size_t response_count;
static double now_us, last_cpu_time_us, clock_read_us;
static int silent_lid;

static double get_cpu_time_us(void)
{
	return bench_get_time_ns(CLOCK_THREAD_CPUTIME_ID) / 1000;
}

/* Reading the CPU time is a system call, which is not the program's. Returns its minimum cost. */
static double measure_clock_read_us(void)
{
	double min_us = HOST_US;

	for (int i = 0; i < 100; i++) {
		double start_us = get_cpu_time_us(), elapsed_us = get_cpu_time_us() - start_us;

		min_us = MIN(min_us, elapsed_us);
	}
	return min_us;
}

/* Adds the CPU time since the previous call to the clock, unless it was the simulator's. */
static void update_clock(bool was_in_simulator)
{
	double cpu_time_us = get_cpu_time_us();

	if (!was_in_simulator)
		now_us += cpu_time_us - last_cpu_time_us - clock_read_us;
	last_cpu_time_us = cpu_time_us;
}

static void write_result(void)
{
	FILE *result = fopen(getenv("MODEL_RESULT") ?: "/dev/stderr", "w");
	struct rusage usage;

	fflush(stdout);
	update_clock(false);
	if (!result || getrusage(RUSAGE_SELF, &usage))
		abort();
	fprintf(result, "%.3f %ld\n", now_us / 1000, usage.ru_maxrss);
	fclose(result);
}

/* libumad2sim connects and builds its sysfs tree at the first access to sysfs. */
int umad_init(void)
{
	if (!last_cpu_time_us) {
		update_clock(false);
		close(open("/sys/class/infiniband_mad/abi_version", O_RDONLY));
		silent_lid = (int)strtol(getenv("MODEL_SILENT_LID") ?: "0", nullptr, 10);
		clock_read_us = measure_clock_read_us();
		atexit(write_result);
		update_clock(true);
	}
	return NEXT_FUNCTION(umad_init)();
}

static uint64_t get_node_id(const ib_user_mad_t *request)
{
	const uint8_t *route = request->data + 128;
	int hop_count = request->data[1] == IB_SMI_DIRECT_CLASS ? request->data[7] : 0;
	uint64_t id = request->addr.lid;

	for (int hop = 1; hop <= hop_count; hop++)
		id = id * 257 + route[hop];
	return id;
}

static double compute_delivery_us(uint64_t node_id)
{
	double service_start_us = now_us + WIRE_US;

	for (size_t i = 0; i < response_count; i++)
		if (responses[i].node_id == node_id && !responses[i].is_timeout)
			service_start_us =
				MAX(service_start_us, responses[i].delivery_us - WIRE_US);
	return service_start_us + SERVICE_US + WIRE_US;
}

/* Fetches the response from the simulator at once, and holds it until its modelled delivery. */
int umad_send(int fd, int agent, void *umad, int length, int timeout_ms, int retries)
{
	const ib_user_mad_t *request = umad;
	struct response response = { .node_id = get_node_id(request), .fd = fd };
	ib_user_mad_t *packet = (ib_user_mad_t *)response.umad;

	update_clock(false);
	now_us += HOST_US;
	if (request->data[1] == IB_PERFORMANCE_CLASS && ntohs(request->addr.lid) == silent_lid) {
		memcpy(packet, request, sizeof(response.umad));
		packet->status = ETIMEDOUT;
	} else if (NEXT_FUNCTION(umad_send)(fd, agent, umad, length, timeout_ms, retries) < 0 ||
		   NEXT_FUNCTION(umad_recv)(fd, packet, &length, SIMULATOR_TIMEOUT_MS) < 0) {
		abort();
	}
	response.is_timeout = packet->status;
	response.delivery_us = response.is_timeout ? now_us + 1000.0 * timeout_ms * (retries + 1)
						   : compute_delivery_us(response.node_id);
	if (response_count == ARRAY_SIZE(responses))
		abort();
	responses[response_count++] = response;
	update_clock(true);
	return 0;
}

/* `timeout_ms` never expires, since the kernel reports each request's timeout. */
int umad_recv(int fd, void *umad, int *length, int timeout_ms)
{
	struct response *first = nullptr;

	update_clock(false);
	for (size_t i = 0; i < response_count; i++)
		if (responses[i].fd == fd &&
		    (!first || responses[i].delivery_us < first->delivery_us))
			first = &responses[i];
	if (!first)
		abort();
	now_us = MAX(now_us, first->delivery_us);
	memcpy(umad, first->umad, sizeof(first->umad));
	*length = IB_MAD_SIZE;
	*first = responses[--response_count];
	update_clock(true);
	errno = 0;
	return (int)((ib_user_mad_t *)umad)->agent_id;
}
