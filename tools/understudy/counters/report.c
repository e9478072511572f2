#include "report.h"

bool report_is_error(const struct report *report, const struct port *port, enum counter_index index)
{
	struct rate rate;

	if (counters[index].kind != COUNTER_ERROR || !port->current.values[index])
		return false;
	if (!report_has_rates(report))
		return true;
	rate = sample_compute_rate(&port->previous, &port->current, index);
	return rate.state == RATE_SATURATED || rate.per_second > 0;
}

bool report_has_errors(const struct report *report, const struct port *port)
{
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (report_is_error(report, port, i))
			return true;
	return false;
}

const char *report_get_failure(const struct report *report, const struct port *port)
{
	static const char *const scan_failures[] = {
		[PORT_NO_LID] = "no_lid",
		[PORT_NO_RESPONSE] = "no_response",
		[PORT_REJECTED] = "rejected",
		[PORT_SEND_FAILED] = "send_failed",
	};
	static const char *const discovery_failures[] = {
		[DISCOVERY_NO_PORT_INFO] = "no_port_info",
		[DISCOVERY_NO_PEER_RESPONSE] = "no_peer_response",
	};

	if (port->current.status != PORT_OK)
		return scan_failures[port->current.status];
	if (report_has_rates(report) && (port->previous.status != PORT_OK ||
					 port->previous.capabilities != port->current.capabilities))
		return "no_baseline";
	return discovery_failures[port->discovery_status];
}

void report_summarize(struct report *report)
{
	for (size_t i = 0; i < report->topology->port_count; i++) {
		const struct port *port = &report->topology->ports[i];

		report->error_count += report_has_errors(report, port);
		report->incomplete_count += report_get_failure(report, port) != nullptr;
		for (size_t index = 0; index < COUNTER_COUNT; index++)
			report->unsupported_counts[index] +=
				port->current.states[index] == VALUE_UNSUPPORTED;
	}
}
