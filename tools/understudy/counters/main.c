/*
 * understudy counters. It is a program of its own, so that the other subcommands load neither
 * libibnetdisc nor libibumad.
 */
#include "output.h"
#include "path.h"
#include "scan.h"
#include "system.h"

#include <errno.h>
#include <internal/util.h>

enum { EXIT_ERRORS_FOUND = 1, EXIT_INCOMPLETE = 3 };

static struct ibmad_ports_pair *open_local_port(const struct options *options)
{
	int classes[] = { IB_PERFORMANCE_CLASS, IB_SA_CLASS };
	struct ibmad_ports_pair *pair = mad_rpc_open_port2(options->device, options->port_number,
							   classes, ARRAY_SIZE(classes), false);

	if (!pair)
		errx(EXIT_INTERNAL_ERROR, "cannot open device %s, port %d",
		     options->device ?: "(any)", options->port_number);
	mad_rpc_set_timeout(pair->gsi.port, options->timeout_ms);
	return pair;
}

static void sleep_until(double time_s)
{
	struct timespec deadline = convert_to_timespec(time_s);

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, nullptr) == EINTR)
		;
}

/* Returns the highest exit status of the reports. */
static int scan_and_report(struct topology *topology, const struct ibmad_port *local_port,
			   const struct options *options)
{
	double start_s = get_time_s(CLOCK_MONOTONIC);
	int status = EXIT_SUCCESS;

	if (options->interval_s > 0)
		scan_read_counters(topology, local_port, options);
	for (uint64_t i = 0; !options->report_count || i < options->report_count; i++) {
		struct report report = { topology, options };

		sleep_until(start_s + options->interval_s);
		start_s = get_time_s(CLOCK_MONOTONIC);
		scan_read_counters(topology, local_port, options);
		report.duration_s = get_time_s(CLOCK_MONOTONIC) - start_s;
		report.timestamp_s = get_time_s(CLOCK_REALTIME);
		report_summarize(&report);
		output_write_report(&report);
		if (report.incomplete_count)
			status = EXIT_INCOMPLETE;
		else if (report.error_count)
			status = MAX(status, EXIT_ERRORS_FOUND);
	}
	return status;
}

int main(int argc, char **argv)
{
	struct options options = options_parse(argc, argv);
	struct ibmad_ports_pair *local_ports;
	struct topology topology;
	int status;

	setenv("UNDERSTUDY_EXPLAIN", "1", 0);
	local_ports = open_local_port(&options);
	topology = topology_load(&options);
	if (!options.skips_path_query)
		path_resolve_service_levels(&topology, &local_ports->gsi, &options);
	status = scan_and_report(&topology, local_ports->gsi.port, &options);
	topology_free(&topology);
	mad_rpc_close_port2(local_ports);
	return status;
}
