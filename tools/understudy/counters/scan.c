#include "scan.h"
#include "progress.h"
#include "system.h"

#include <errno.h>
#include <internal/util.h>

struct scan {
	struct topology *topology;
	const struct ibmad_port *local_port;
	struct mad_batch_request *requests;
	struct port **request_ports; /* by request */
	size_t request_count;
};

static const unsigned int counter_attributes[] = { IB_GSI_PORT_COUNTERS, IB_GSI_PORT_COUNTERS_EXT };

static enum port_status get_request_status(const struct mad_batch_request *request)
{
	switch (request->error) {
	case 0:
		return PORT_OK;
	case EIO:
		return request->mad_status ? PORT_REJECTED : PORT_SEND_FAILED;
	case ETIMEDOUT:
	case EHOSTUNREACH:
		return PORT_NO_RESPONSE;
	default:
		return PORT_SEND_FAILED;
	}
}

static void add_request(struct scan *scan, struct port *port, unsigned int attribute_id)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): sized for each port and attribute */
	scan->request_ports[scan->request_count] = port;
	scan->requests[scan->request_count++] =
		(struct mad_batch_request){ .dest = { .lid = port->lid, .sl = port->sl },
					    .mgmt_class = IB_PERFORMANCE_CLASS,
					    .attribute_id = attribute_id,
					    .port_select = port->number };
}

static void run_requests(struct scan *scan, const char *label,
			 void (*store_result)(struct mad_batch_request *request, void *scan))
{
	struct mad_batch_options options = { .on_completion = store_result, .context = scan };
	int error;

	progress_begin(label, scan->request_count);
	error = mad_batch_query(scan->local_port, scan->requests, scan->request_count, &options)
			? errno
			: 0;
	progress_end();
	if (error)
		errx(EXIT_INTERNAL_ERROR, "cannot query the fabric: %s", strerror(error));
	scan->request_count = 0;
}

/* The ports of a switch are adjacent, and share one performance agent. */
static bool shares_agent_with_previous(const struct topology *topology, const struct port *port)
{
	return port > topology->ports && port->node == port[-1].node && port->lid == port[-1].lid;
}

/* False for a busy agent or a failed redirection, which say nothing about the attribute. */
static bool is_attribute_unsupported(const struct mad_batch_request *request)
{
	return request->mad_status &&
	       !(request->mad_status & (IB_MAD_STS_BUSY | IB_MAD_STS_REDIRECT));
}

/* An agent without ClassPortInfo leaves request->data zero: it has no optional counter. */
static void store_capabilities(struct mad_batch_request *request, void *context)
{
	struct scan *scan = context;
	struct sample *sample = &scan->request_ports[request - scan->requests]->current;
	enum port_status status = get_request_status(request);

	if (status == PORT_OK || is_attribute_unsupported(request))
		sample_set_capabilities(sample, request->data);
	else
		sample->status = status;
	progress_advance();
}

static void read_capabilities(struct scan *scan)
{
	struct port *ports = scan->topology->ports, *end = ports + scan->topology->port_count;

	for (struct port *port = ports; port < end; port++) {
		port->previous = port->current;
		port->current = (struct sample){ IB_LID_VALID(port->lid) ? PORT_OK : PORT_NO_LID };
		if (port->current.status == PORT_OK &&
		    !shares_agent_with_previous(scan->topology, port))
			add_request(scan, port, CLASS_PORT_INFO);
	}
	run_requests(scan, "Reading capabilities", store_capabilities);
	for (struct port *port = ports; port < end; port++)
		if (shares_agent_with_previous(scan->topology, port))
			port->current = port[-1].current;
}

static void store_counters(struct mad_batch_request *request, void *context)
{
	struct scan *scan = context;
	struct sample *sample = &scan->request_ports[request - scan->requests]->current;

	if (!request->error)
		sample_store_response(sample, request, get_time_s(CLOCK_MONOTONIC));
	else if (sample->status == PORT_OK)
		sample->status = get_request_status(request);
	progress_advance();
}

static void read_counters(struct scan *scan, bool reads_traffic)
{
	struct port *ports = scan->topology->ports, *end = ports + scan->topology->port_count;

	for (struct port *port = ports; port < end; port++)
		for (size_t i = 0; i < ARRAY_SIZE(counter_attributes); i++)
			if (port->current.status == PORT_OK &&
			    sample_needs_attribute(&port->current, counter_attributes[i],
						   reads_traffic))
				add_request(scan, port, counter_attributes[i]);
	run_requests(scan, "Reading counters", store_counters);
}

void scan_read_counters(struct topology *topology, const struct ibmad_port *local_port,
			const struct options *options)
{
	size_t capacity = topology->port_count * ARRAY_SIZE(counter_attributes);
	struct scan scan = { topology, local_port,
			     allocate_zeroed(capacity, sizeof(*scan.requests)),
			     allocate_zeroed(capacity, sizeof(struct port *)) };

	read_capabilities(&scan);
	read_counters(&scan, options_report_traffic(options));
	free(scan.request_ports);
	free(scan.requests);
}
