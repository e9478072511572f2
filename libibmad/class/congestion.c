/* Congestion control. */
#include "class.h"

static union rpc_variants build_cc_rpc(int method, ib_attr_t attr, unsigned timeout, uint64_t key)
{
	/* CongestionLog is larger than the other attributes, and starts directly after CC_Key. */
	int offset = attr.id == IB_CC_ATTR_CONGESTION_LOG ? IB_CC_LOG_DATA_OFFS : IB_CC_DATA_OFFS;

	return (union rpc_variants){ .cc = { .mgtclass = IB_CC_CLASS,
					     .method = method,
					     .attr = attr,
					     .dataoffs = offset,
					     .datasz = IB_MAD_SIZE - offset,
					     .timeout = timeout,
					     .cckey = key } };
}

void *cc_query_status_via(void *rcvbuf, ib_portid_t *portid, unsigned attrid, unsigned mod,
			  unsigned timeout, int *rstatus, const struct ibmad_port *srcport,
			  uint64_t cckey)
{
	union rpc_variants rpc =
		build_cc_rpc(IB_MAD_METHOD_GET, (ib_attr_t){ attrid, mod }, timeout, cckey);

	class_trace_request(__func__, &rpc.base, portid);
	class_set_gsi_address(portid);
	return class_call_rpc(srcport, &rpc.base, portid, rcvbuf, rcvbuf, rstatus);
}

void *cc_config_status_via(void *payload, void *rcvbuf, ib_portid_t *portid, unsigned attrid,
			   unsigned mod, unsigned timeout, int *rstatus,
			   const struct ibmad_port *srcport, uint64_t cckey)
{
	union rpc_variants rpc =
		build_cc_rpc(IB_MAD_METHOD_SET, (ib_attr_t){ attrid, mod }, timeout, cckey);

	class_trace_request(__func__, &rpc.base, portid);
	class_set_gsi_address(portid);
	return class_call_rpc(srcport, &rpc.base, portid, payload, rcvbuf, rstatus);
}
