/* The result of one scan, and its output formats. */
#ifndef COUNTERS_REPORT_H
#define COUNTERS_REPORT_H

#include "topology.h"

#define GUID_FORMAT "0x%016" PRIx64

struct report {
	const struct topology *topology;
	const struct options *options;
	double timestamp_s, duration_s;
	/* Numbers of ports. report_summarize() sets them. */
	size_t error_count, incomplete_count, unsupported_counts[COUNTER_COUNT];
};

void report_summarize(struct report *report);

static inline bool report_has_rates(const struct report *report)
{
	return report->options->interval_s > 0;
}

/* With rates, an error counter must have increased, or be saturated and so hide any increase. */
bool report_is_error(const struct report *report, const struct port *port,
		     enum counter_index index);
bool report_has_errors(const struct report *report, const struct port *port);

/* Returns the keyword for why the port's data is incomplete, or NULL if it is complete. */
const char *report_get_failure(const struct report *report, const struct port *port);

void report_write_table(FILE *out, const struct report *report);
void report_write_json(FILE *out, const struct report *report);
void report_write_prometheus(FILE *out, const struct report *report);

#endif
