/* Baseboard management. */
#include "class.h"

/* The part of a baseboard management MAD after the common header. */
struct bm_payload {
	uint8_t key[IB_BM_DATA_OFFS - IB_BM_BKEY_OFFS]; /* the B_Key, and reserved bytes */
	uint8_t data[IB_BM_DATA_SZ];
};

uint8_t *bm_call_via(void *data, ib_portid_t *portid, ib_bm_call_t *call,
		     struct ibmad_port *srcport)
{
	bool expects_response = class_method_has_response(call->method);
	struct bm_payload payload = {};
	ib_rpc_t rpc = { .mgtclass = IB_BOARD_MGMT_CLASS,
			 .method = call->method,
			 .attr = { call->attrid, call->mod },
			 .dataoffs = IB_BM_BKEY_OFFS,
			 .datasz = sizeof(payload),
			 .timeout = expects_response ? call->timeout : 0 };

	log_debug(__func__, "route %s data %p", portid2str(portid), data);
	if (!class_check_lid(__func__, portid))
		return set_errno_and_return_null(EINVAL);
	log_debug(__func__,
		  "method 0x%x attr 0x%x mod 0x%x datasz %d off %d res_ex %d bkey 0x%016" PRIx64,
		  call->method, call->attrid, call->mod, rpc.datasz, rpc.dataoffs, expects_response,
		  call->bkey);
	memcpy(payload.key, &(uint64_t){ htobe64(call->bkey) }, sizeof(call->bkey));
	memcpy(payload.data, data, sizeof(payload.data));
	class_set_gsi_address(portid);
	if (expects_response ? !mad_rpc(srcport, &rpc, portid, &payload, &payload)
			     : mad_send_via(&rpc, portid, nullptr, &payload, srcport) < 0)
		return nullptr;
	return memcpy(data, payload.data, sizeof(payload.data));
}
