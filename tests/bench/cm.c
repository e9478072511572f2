/* bench_cm COUNT...: the time to open, and then to close, each of COUNT connections with QPs. */
#include "bench.h"
#include "libibverbs/cm/pool.h"

enum { WARM_UP_COUNT = 20 };

static void report_time(const char *action, unsigned int count, double start_ns)
{
	double elapsed_ns = bench_get_time_ns(CLOCK_MONOTONIC) - start_ns;
	char name[64];

	snprintf(name, sizeof(name), "%s one of %u connections", action, count);
	bench_report_result(name, elapsed_ns / count / 1000, "us");
}

int main(int argc, char **argv)
{
	unsigned int total_count = WARM_UP_COUNT;
	struct connection_pool pool = {};
	uint16_t port;
	pid_t server;

	for (int i = 1; i < argc; i++)
		total_count += strtoul(argv[i], nullptr, 10);
	server = pool_start_server(total_count, &port);
	require_cm_device();
	pool_connect(&pool, port, WARM_UP_COUNT);
	pool_disconnect(&pool);
	for (int i = 1; i < argc; i++) {
		unsigned int count = strtoul(argv[i], nullptr, 10);
		double start_ns = bench_get_time_ns(CLOCK_MONOTONIC);

		pool_connect(&pool, port, count);
		report_time("Open", count, start_ns);
		start_ns = bench_get_time_ns(CLOCK_MONOTONIC);
		pool_disconnect(&pool);
		report_time("Close", count, start_ns);
	}
	expect_child_success(server);
	return 0;
}
