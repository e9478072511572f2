/* Performance management: reading and clearing counters. */
#include "class.h"

/* A failed address resolution sets dest->lid to -1. */
static bool check_lid(const char *function, const ib_portid_t *dest)
{
	if (dest->lid == -1)
		log_warn(function, "only lid routed is supported");
	return dest->lid != -1;
}

/* Callers detect a timeout by errno, which is then ETIMEDOUT, and 0 in most other cases. */
static uint8_t *call_pma(int method, void *data, ib_portid_t *dest, int port_number,
			 unsigned timeout, unsigned int attribute, const struct ibmad_port *port)
{
	union rpc_variants rpc = { .v1 = { .mgtclass = IB_PERFORMANCE_CLASS | IB_MAD_RPC_VERSION1,
					   .method = method,
					   .attr.id = attribute,
					   .dataoffs = IB_PC_DATA_OFFS,
					   .datasz = IB_PC_DATA_SZ,
					   .timeout = timeout } };
	uint8_t *result;

	field_set(data, FIELD(IB_PC_PORT_SELECT_F), port_number);
	packet_set_gsi_defaults(dest);
	result = mad_rpc(port, &rpc.base, dest, data, data);
	errno = rpc.v1.error;
	return result;
}

uint8_t *pma_query_via(void *rcvbuf, ib_portid_t *dest, int port, unsigned timeout, unsigned id,
		       const struct ibmad_port *srcport)
{
	log_debug(__func__, "lid %u port %d", dest->lid, port);
	if (!check_lid(__func__, dest))
		return set_errno_and_return_null(EINVAL);
	return call_pma(IB_MAD_METHOD_GET, rcvbuf, dest, port, timeout, id, srcport);
}

uint8_t *performance_reset_via(void *rcvbuf, ib_portid_t *dest, int port, unsigned mask,
			       unsigned timeout, unsigned id, const struct ibmad_port *srcport)
{
	uint32_t counters = mask ?: UINT32_MAX;

	log_debug(__func__, "lid %u port %d mask 0x%x", dest->lid, port, mask);
	if (!check_lid(__func__, dest))
		return set_errno_and_return_null(EINVAL);
	memset(rcvbuf, 0, IB_PC_DATA_SZ);
	field_set(rcvbuf, FIELD(IB_PC_COUNTER_SELECT_F), counters);
	if (id == IB_GSI_PORT_COUNTERS_EXT)
		field_set(rcvbuf, FIELD(IB_PC_EXT_COUNTER_SELECT2_F), counters >> 16);
	else
		field_set(rcvbuf, FIELD(IB_PC_COUNTER_SELECT2_F), counters >> 16);
	return call_pma(IB_MAD_METHOD_SET, rcvbuf, dest, port, timeout, id, srcport);
}
