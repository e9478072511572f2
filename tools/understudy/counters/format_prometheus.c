/* --format prometheus: the text exposition format. A counter without a value has no sample. */
#include "report.h"

#include <internal/utf8.h>

/* The format requires valid UTF-8, and has an escape for no control character but newline. */
static void write_label(FILE *out, const char *name, const char *value)
{
	fprintf(out, ",%s=\"", name);
	for (const char *cursor = value ?: ""; *cursor;) {
		struct utf8_character character = utf8_decode(cursor);

		if (*cursor == '\n')
			fputs("\\n", out);
		else if (*cursor == '"' || *cursor == '\\')
			fprintf(out, "\\%c", *cursor);
		else if (utf8_is_printable(character))
			fwrite(cursor, 1, character.length, out);
		else
			fputs("\uFFFD", out);
		cursor += character.length;
	}
	putc('"', out);
}

/* Writes the metric's name and the labels that identify `port`, without the closing brace. */
static void begin_port_sample(FILE *out, const char *name, const char *suffix,
			      const struct port *port)
{
	fprintf(out, "infiniband_port_%s%s{guid=\"" GUID_FORMAT "\",port=\"%d\"", name, suffix,
		port->node->guid, port->number);
	write_label(out, "name", port->node->name);
}

static void write_gauge_header(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP infiniband_%s %s\n# TYPE infiniband_%s gauge\n", name, help, name);
}

static void write_counter(FILE *out, const struct topology *topology, enum counter_index index)
{
	const char *name = counters[index].metric_name;
	unsigned int scale = counters[index].kind == COUNTER_DATA ? DATA_UNIT_BYTES : 1;

	fprintf(out, "# HELP infiniband_port_%s_total The port's %s%s.\n", name,
		counter_get_name(index), scale > 1 ? ", in bytes" : "");
	fprintf(out, "# TYPE infiniband_port_%s_total counter\n", name);
	for (size_t i = 0; i < topology->port_count; i++) {
		const struct port *port = &topology->ports[i];
		uint64_t value = port->current.values[index];

		if (!sample_has_value(&port->current, index))
			continue;
		begin_port_sample(out, name, "_total", port);
		if (value <= UINT64_MAX / scale)
			fprintf(out, "} %" PRIu64 "\n", value * scale);
		else
			fprintf(out, "} %.0f\n", (double)value * scale);
	}
}

static void write_port_info(FILE *out, const struct port *port)
{
	begin_port_sample(out, "info", "", port);
	write_label(out, "type", port->node->type);
	write_label(out, "state", port->state);
	write_label(out, "width", port->width);
	write_label(out, "speed", port->speed);
	if (port->peer) {
		fprintf(out, ",peer_guid=\"" GUID_FORMAT "\",peer_port=\"%d\"", port->peer->guid,
			port->peer_number);
		write_label(out, "peer_name", port->peer->name);
	}
	fputs("} 1\n", out);
}

static void write_saturated_counters(FILE *out, const struct port *port)
{
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		if (port->current.states[i] == VALUE_SATURATED) {
			begin_port_sample(out, "saturated", "", port);
			write_label(out, "counter", counter_get_name(i));
			fputs("} 1\n", out);
		}
	}
}

static void write_port_gauges(FILE *out, const struct report *report)
{
	const struct port *ports = report->topology->ports,
			  *end = ports + report->topology->port_count;

	write_gauge_header(out, "port_info", "The port's link and peer.");
	for (const struct port *port = ports; port < end; port++)
		write_port_info(out, port);
	write_gauge_header(out, "port_saturated",
			   "Present for a counter that has stopped at its maximum.");
	for (const struct port *port = ports; port < end; port++)
		write_saturated_counters(out, port);
	write_gauge_header(out, "port_incomplete", "Present for a port whose data is incomplete.");
	for (const struct port *port = ports; port < end; port++) {
		const char *failure = report_get_failure(report, port);

		if (failure) {
			begin_port_sample(out, "incomplete", "", port);
			write_label(out, "reason", failure);
			fputs("} 1\n", out);
		}
	}
}

static void write_scan_gauge(FILE *out, const char *name, const char *help, double value)
{
	write_gauge_header(out, name, help);
	fprintf(out, "infiniband_%s %.13g\n", name, value);
}

void report_write_prometheus(FILE *out, const struct report *report)
{
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		write_counter(out, report->topology, i);
	write_port_gauges(out, report);
	write_gauge_header(out, "scan_unsupported_ports", "Ports that lack the counter.");
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (report->unsupported_counts[i])
			fprintf(out, "infiniband_scan_unsupported_ports{counter=\"%s\"} %zu\n",
				counter_get_name(i), report->unsupported_counts[i]);
	write_scan_gauge(out, "scan_ports", "Ports in the fabric.",
			 (double)report->topology->port_count);
	write_scan_gauge(out, "scan_incomplete_ports", "Ports whose data is incomplete.",
			 (double)report->incomplete_count);
	write_scan_gauge(out, "scan_duration_seconds", "Time taken to read the counters.",
			 report->duration_s);
	write_scan_gauge(out, "scan_timestamp_seconds", "Unix time at the end of the scan.",
			 report->timestamp_s);
}
