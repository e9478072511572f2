/* The vendor classes. Range 2 has an RMPP header and an OUI before the data. */
#include "class.h"

uint8_t *ib_vendor_call_via(void *data, ib_portid_t *portid, ib_vendor_call_t *call,
			    struct ibmad_port *srcport)
{
	bool expects_response = class_method_has_response(call->method);
	bool has_oui = mad_is_vendor_range2(call->mgmt_class);
	int offset = has_oui ? IB_VENDOR_RANGE2_DATA_OFFS : IB_VENDOR_RANGE1_DATA_OFFS;
	union rpc_variants rpc = { .v1 = { .mgtclass = call->mgmt_class | IB_MAD_RPC_VERSION1,
					   .method = call->method,
					   .attr = { call->attrid, call->mod },
					   .dataoffs = offset,
					   .datasz = IB_MAD_SIZE - offset,
					   .timeout = expects_response ? call->timeout : 0,
					   .oui = call->oui } };
	uint8_t *result;

	log_debug(__func__, "route %s data %p", portid2str(portid), data);
	if (portid->lid <= 0 || !(has_oui || mad_is_vendor_range1(call->mgmt_class)))
		return set_errno_and_return_null(EINVAL);
	log_debug(__func__, "class 0x%x method 0x%x attr 0x%x mod 0x%x datasz %d off %d res_ex %d",
		  rpc.v1.mgtclass, call->method, call->attrid, call->mod, rpc.v1.datasz, offset,
		  expects_response);
	class_set_gsi_address(portid);
	if (!expects_response)
		return mad_send_via(&rpc.base, portid, nullptr, data, srcport) ? nullptr : data;
	result = mad_rpc_rmpp(srcport, &rpc.base, portid, nullptr, data);
	errno = rpc.v1.error; /* same convention as pma_query_via() */
	return result;
}
