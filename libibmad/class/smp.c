/* Subnet management. */
#include "class.h"
#include "rpc/port.h"

void smp_mkey_set(struct ibmad_port *srcport, uint64_t mkey)
{
	if (srcport)
		atomic_store_explicit(&srcport->mkey, mkey, memory_order_relaxed);
}

uint64_t smp_mkey_get(const struct ibmad_port *srcport)
{
	return srcport ? atomic_load(&srcport->mkey) : 0;
}

static uint8_t *call_sma(int method, void *data, ib_portid_t *dest, ib_attr_t attr,
			 unsigned timeout, int *status, const struct ibmad_port *port)
{
	ib_rpc_t rpc = { .mgtclass = packet_get_smp_class(dest),
			 .method = method,
			 .attr = attr,
			 .dataoffs = IB_SMP_DATA_OFFS,
			 .datasz = IB_SMP_DATA_SIZE,
			 .mkey = smp_mkey_get(port),
			 .timeout = timeout };

	class_trace_request(method == IB_MAD_METHOD_GET ? "smp_query_status_via"
							: "smp_set_status_via",
			    &rpc, dest);
	dest->qp = dest->sl = 0;
	return class_call_rpc(port, &rpc, dest, data, data, status);
}

uint8_t *smp_query_status_via(void *rcvbuf, ib_portid_t *portid, unsigned attrid, unsigned mod,
			      unsigned timeout, int *rstatus, const struct ibmad_port *srcport)
{
	return call_sma(IB_MAD_METHOD_GET, rcvbuf, portid, (ib_attr_t){ attrid, mod }, timeout,
			rstatus, srcport);
}

uint8_t *smp_set_status_via(void *data, ib_portid_t *portid, unsigned attrid, unsigned mod,
			    unsigned timeout, int *rstatus, const struct ibmad_port *srcport)
{
	return call_sma(IB_MAD_METHOD_SET, data, portid, (ib_attr_t){ attrid, mod }, timeout,
			rstatus, srcport);
}

uint8_t *smp_query_via(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout,
		       const struct ibmad_port *srcport)
{
	return smp_query_status_via(buf, id, attrid, mod, timeout, nullptr, srcport);
}

uint8_t *smp_set_via(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout,
		     const struct ibmad_port *srcport)
{
	return smp_set_status_via(buf, id, attrid, mod, timeout, nullptr, srcport);
}
