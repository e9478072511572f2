/* Helpers shared by the management classes. */
#ifndef MAD_CLASS_H
#define MAD_CLASS_H

#include "log/error.h"
#include "log/log.h"
#include "packet/packet.h"

static inline void class_trace_request(const char *function, const ib_rpc_t *rpc, ib_portid_t *dest)
{
	log_debug(function, "attr 0x%x mod 0x%x route %s", rpc->attr.id, rpc->attr.mod,
		  portid2str(dest));
}

static inline bool class_check_lid(const char *function, const ib_portid_t *dest)
{
	if (dest->lid <= 0)
		log_warn(function, "only lid routes are supported");
	return dest->lid > 0;
}

/* Sets dest->qp to 1, even if a redirection has changed it. */
static inline void class_set_gsi_address(ib_portid_t *dest)
{
	dest->qp = 0;
	packet_set_gsi_defaults(dest);
}

static inline bool class_method_has_response(unsigned int method)
{
	return method == IB_MAD_METHOD_GET || method == IB_MAD_METHOD_SET ||
	       method == IB_MAD_METHOD_TRAP;
}

/* Calls mad_rpc(), and stores the response's status in `status` unless that is NULL. */
static inline void *class_call_rpc(const struct ibmad_port *port, ib_rpc_t *rpc, ib_portid_t *dest,
				   void *payload, void *response, int *status)
{
	void *result = mad_rpc(port, rpc, dest, payload, response);

	if (status)
		*status = (int)rpc->rstatus;
	return result;
}

#endif
