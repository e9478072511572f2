/* --format table */
#include "common/table.h"
#include "report.h"
#include "system.h"

#include <internal/text.h>
#include <internal/util.h>

enum column {
	NODE,
	GUID,
	PORT,
	PEER,
	PEER_PORT,
	LINK,
	TRANSMITTED,
	RECEIVED,
	ERRORS,
	COLUMN_COUNT
};

struct table_rows {
	const struct report *report;
	const struct port **ports;
	const enum column *columns;
};

static const char *const column_names[COLUMN_COUNT] = {
	"node", "guid", "port", "peer", "peer_port", "link", "transmitted", "received", "errors",
};

static void append_byte_count(struct text *text, double count)
{
	static const char *const units[] = { "B", "kB", "MB", "GB", "TB", "PB", "EB" };
	size_t unit = 0;

	for (; count >= 999.5 && unit + 1 < ARRAY_SIZE(units); unit++)
		count /= 1000;
	text_append_format(text, "%.3g %s", count, units[unit]);
}

static void append_rate(struct text *text, const struct port *port, enum counter_index index)
{
	struct rate rate = sample_compute_rate(&port->previous, &port->current, index);

	if (rate.state == RATE_SATURATED)
		text_append(text, "saturated");
	if (rate.state == RATE_SATURATED || rate.state == RATE_UNKNOWN)
		return;
	if (counters[index].kind == COUNTER_DATA)
		append_byte_count(text, rate.per_second * DATA_UNIT_BYTES);
	else
		text_append_format(text, rate.per_second < 100 ? "%.3g" : "%.0f", rate.per_second);
	text_append(text, rate.state == RATE_RESET ? "/s (reset)" : "/s");
}

static void append_counter(struct text *text, const struct report *report, const struct port *port,
			   enum counter_index index)
{
	if (!sample_has_value(&port->current, index))
		return;
	if (report_has_rates(report)) {
		append_rate(text, port, index);
		return;
	}
	if (counters[index].kind == COUNTER_DATA)
		append_byte_count(text, (double)port->current.values[index] * DATA_UNIT_BYTES);
	else
		text_append_format(text, "%" PRIu64, port->current.values[index]);
	if (port->current.states[index] == VALUE_SATURATED)
		text_append(text, " (saturated)");
}

static void append_errors(struct text *text, const struct report *report, const struct port *port)
{
	const char *failure = report_get_failure(report, port), *separator = failure ? ", " : "";

	if (failure)
		text_append_format(text, "incomplete: %s", failure);
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		if (report_is_error(report, port, i)) {
			text_append_format(text, "%s%s=", separator, counter_get_name(i));
			append_counter(text, report, port, i);
			separator = ", ";
		}
	}
}

static void append_link(struct text *text, const struct port *port)
{
	if (port->width || port->speed)
		text_append_format(text, "%s %s", port->width ?: "?", port->speed ?: "?");
	if (port->state && strcmp(port->state, "active") != 0)
		text_append_format(text, "%s%s", port->width || port->speed ? " " : "",
				   port->state);
}

static const char *get_cell(const struct table *table, size_t row, size_t column)
{
	static char buffer[1024];
	struct text text = text_wrap_buffer(buffer, sizeof(buffer));
	const struct table_rows *rows = table->rows;
	const struct port *port = rows->ports[row];

	switch (rows->columns[column]) {
	case NODE:
		return port->node->name;
	case GUID:
		text_append_format(&text, GUID_FORMAT, port->node->guid);
		break;
	case PORT:
		text_append_format(&text, "%d", port->number);
		break;
	case PEER:
		return port->peer ? port->peer->name : nullptr;
	case PEER_PORT:
		if (port->peer)
			text_append_format(&text, "%d", port->peer_number);
		break;
	case LINK:
		append_link(&text, port);
		break;
	case TRANSMITTED:
		append_counter(&text, rows->report, port, INDEX_IB_PC_EXT_XMT_BYTES_F);
		break;
	case RECEIVED:
		append_counter(&text, rows->report, port, INDEX_IB_PC_EXT_RCV_BYTES_F);
		break;
	default:
		append_errors(&text, rows->report, port);
	}
	return buffer;
}

static void write_summary(FILE *out, const struct report *report)
{
	fprintf(out, "%zu ports of %zu nodes: %zu with %serrors, %zu incomplete.\n",
		report->topology->port_count, report->topology->node_count, report->error_count,
		report_has_rates(report) ? "new " : "", report->incomplete_count);
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (counters[i].kind == COUNTER_ERROR && report->unsupported_counts[i])
			fprintf(out, "%s is not supported by %zu of the ports.\n",
				counter_get_name(i), report->unsupported_counts[i]);
}

void report_write_table(FILE *out, const struct report *report)
{
	const struct topology *topology = report->topology;
	bool shows_all_ports = report->options->shows_all_ports;
	const char *names[COLUMN_COUNT];
	enum column columns[COLUMN_COUNT];
	struct table_rows rows = { report,
				   allocate_zeroed(topology->port_count, sizeof(struct port *)),
				   columns };
	struct table table = { .column_names = names, .rows = &rows, .get_cell = get_cell };

	for (enum column column = 0; column < COLUMN_COUNT; column++) {
		if ((column == TRANSMITTED || column == RECEIVED) &&
		    !options_report_traffic(report->options))
			continue;
		names[table.column_count] = column_names[column];
		columns[table.column_count++] = column;
	}
	for (size_t i = 0; i < topology->port_count; i++) {
		const struct port *port = &topology->ports[i];

		if (shows_all_ports || report_has_errors(report, port) ||
		    report_get_failure(report, port))
			rows.ports[table.row_count++] = port;
	}
	if (table.row_count) {
		table_write(out, &table, "");
		putc('\n', out);
	}
	write_summary(out, report);
	free(rows.ports);
}
