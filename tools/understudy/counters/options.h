/* The command line of `understudy counters`. */
#ifndef COUNTERS_OPTIONS_H
#define COUNTERS_OPTIONS_H

#include <stdint.h>

enum output_format { FORMAT_TABLE, FORMAT_JSON, FORMAT_PROMETHEUS };

struct options {
	char *device; /* NULL and 0 select the first active port */
	int port_number;
	int timeout_ms;
	uint64_t m_key;
	unsigned int smp_window;
	bool skips_path_query;
	const char *cache_path, *name_map_path, *output_path; /* each may be NULL */
	enum output_format format;
	bool shows_all_ports;
	double interval_s;     /* 0 if no rates are requested */
	uint64_t report_count; /* 0 for no limit */
};

/* The default table has error counters only. */
static inline bool options_report_traffic(const struct options *options)
{
	return options->format != FORMAT_TABLE || options->shows_all_ports ||
	       options->interval_s > 0;
}

/* Exits after --help, and with EXIT_USAGE if an argument is invalid. */
struct options options_parse(int argc, char **argv);

#endif
