/* Timeouts and retries, of the process and of a port. */
#include "port.h"

static atomic_int process_timeout = MAD_DEF_TIMEOUT_MS;
static atomic_int process_retries = MAD_DEF_RETRIES;

int madrpc_set_timeout(int timeout)
{
	process_timeout = timeout;
	return 0;
}

int madrpc_def_timeout(void)
{
	return process_timeout;
}

int madrpc_set_retries(int retries)
{
	if (retries > 0)
		process_retries = retries;
	return process_retries;
}

void mad_rpc_set_timeout(struct ibmad_port *port, int timeout)
{
	if (port)
		atomic_store_explicit(&port->timeout, timeout, memory_order_relaxed);
}

void mad_rpc_set_retries(struct ibmad_port *port, int retries)
{
	if (port)
		atomic_store_explicit(&port->retries, retries, memory_order_relaxed);
}

int mad_get_timeout(const struct ibmad_port *srcport, int override_ms)
{
	int timeout = override_ms || !srcport ? override_ms : atomic_load(&srcport->timeout);

	return timeout ? timeout : process_timeout;
}

int mad_get_retries(const struct ibmad_port *srcport)
{
	int retries = srcport ? atomic_load(&srcport->retries) : 0;

	return retries ? retries : process_retries;
}
