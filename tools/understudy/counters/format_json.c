/* --format json: one object, on one line. */
#include "diagnostics/json.h"
#include "report.h"

static void write_guid(struct json *json, const char *key, uint64_t guid)
{
	json_write_literal(json, key, "\"" GUID_FORMAT "\"", guid);
}

static void write_endpoint(struct json *json, const struct node *node, int port_number)
{
	json_write_string(json, "name", node->name);
	write_guid(json, "guid", node->guid);
	json_write_literal(json, "port", "%d", port_number);
	json_write_string(json, "type", node->type);
}

static void write_names_in_state(struct json *json, const char *key, const struct sample *sample,
				 enum value_state state)
{
	json_begin_container(json, key, '[');
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (sample->states[i] == state)
			json_write_string(json, nullptr, counter_get_name(i));
	json_end_container(json, ']');
}

static void write_counters(struct json *json, const struct sample *sample)
{
	json_begin_container(json, "counters", '{');
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		if (sample_has_value(sample, i))
			json_write_literal(json, counter_get_name(i), "%" PRIu64,
					   sample->values[i]);
		else
			json_write_string(json, counter_get_name(i), nullptr);
	}
	json_end_container(json, '}');
	write_names_in_state(json, "unsupported", sample, VALUE_UNSUPPORTED);
	write_names_in_state(json, "saturated", sample, VALUE_SATURATED);
}

static void write_rates(struct json *json, const struct port *port)
{
	struct rate rates[COUNTER_COUNT];

	json_begin_container(json, "rates", '{');
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		rates[i] = sample_compute_rate(&port->previous, &port->current, i);
		if (rates[i].state == RATE_VALID || rates[i].state == RATE_RESET)
			json_write_literal(json, counter_get_name(i), "%.9g", rates[i].per_second);
		else
			json_write_string(json, counter_get_name(i), nullptr);
	}
	json_end_container(json, '}');
	json_begin_container(json, "reset", '[');
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (rates[i].state == RATE_RESET)
			json_write_string(json, nullptr, counter_get_name(i));
	json_end_container(json, ']');
}

static void write_port(struct json *json, const struct report *report, const struct port *port)
{
	json_begin_container(json, nullptr, '{');
	write_endpoint(json, port->node, port->number);
	write_guid(json, "port_guid", port->guid);
	json_write_literal(json, "lid", "%d", port->lid);
	json_write_string(json, "state", port->state);
	json_write_string(json, "width", port->width);
	json_write_string(json, "speed", port->speed);
	if (port->peer) {
		json_begin_container(json, "peer", '{');
		write_endpoint(json, port->peer, port->peer_number);
		json_end_container(json, '}');
	} else {
		json_write_string(json, "peer", nullptr);
	}
	json_write_string(json, "status", report_get_failure(report, port) ?: "ok");
	json_write_literal(json, "has_errors", "%s",
			   report_has_errors(report, port) ? "true" : "false");
	write_counters(json, &port->current);
	if (report_has_rates(report))
		write_rates(json, port);
	json_end_container(json, '}');
}

void report_write_json(FILE *out, const struct report *report)
{
	struct json json = { out };

	json_begin_container(&json, nullptr, '{');
	json_write_literal(&json, "timestamp", "%.3f", report->timestamp_s);
	json_write_literal(&json, "duration", "%.3f", report->duration_s);
	json_write_literal(&json, "error_port_count", "%zu", report->error_count);
	json_write_literal(&json, "incomplete_port_count", "%zu", report->incomplete_count);
	json_begin_container(&json, "ports", '[');
	for (size_t i = 0; i < report->topology->port_count; i++)
		write_port(&json, report, &report->topology->ports[i]);
	json_end_container(&json, ']');
	json_end_container(&json, '}');
	putc('\n', out);
}
