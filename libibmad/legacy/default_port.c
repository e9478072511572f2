/* The deprecated interface, in which every call uses one process-wide port. */
#include "rpc/diagnose.h"
#include "rpc/port.h"

#include <errno.h>

static struct ibmad_port default_port = PORT_INIT;

/* A port that an earlier call opened stays open, as the program may still use its descriptor. */
void madrpc_init(char *dev_name, int dev_port, int *mgmt_classes, int num_classes)
{
	if (umad_init() < 0)
		IBPANIC("can't init UMAD library");
	if (port_open_device(&default_port, dev_name, dev_port)) {
		diagnose_open_failure(dev_name, dev_port);
		IBPANIC("can't open UMAD port (%s:%d)", dev_name ?: "(nil)", dev_port);
	}
	if ((unsigned int)num_classes >= CLASS_COUNT)
		IBPANIC("too many classes %d requested", num_classes);
	for (int class = 0; class < CLASS_COUNT; class++)
		default_port.agents[class] = -1;
	for (int i = 0; i < num_classes; i++)
		if (port_add_client(&default_port, mgmt_classes[i]))
			IBPANIC("client_register for mgmt class %d failed", mgmt_classes[i]);
}

int madrpc_portid(void)
{
	return mad_rpc_portid(&default_port);
}

int mad_class_agent(int mgmt)
{
	return mad_rpc_class_agent(&default_port, mgmt);
}

int mad_register_client(int mgmt, uint8_t rmpp_version)
{
	return mad_register_client_via(mgmt, rmpp_version, &default_port);
}

int mad_register_server(int mgmt, uint8_t rmpp_version, long method_mask[16 / sizeof(long)],
			uint32_t class_oui)
{
	return mad_register_server_via(mgmt, rmpp_version, method_mask, class_oui, &default_port);
}

void *madrpc(ib_rpc_t *rpc, ib_portid_t *dport, void *payload, void *rcvdata)
{
	return mad_rpc(&default_port, rpc, dport, payload, rcvdata);
}

void *madrpc_rmpp(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data)
{
	return mad_rpc_rmpp(&default_port, rpc, dport, rmpp, data);
}

int mad_send(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data)
{
	return mad_send_via(rpc, dport, rmpp, data, &default_port);
}

void *mad_receive(void *umad, int timeout)
{
	return mad_receive_via(umad, timeout, &default_port);
}

int mad_respond(void *umad, ib_portid_t *portid, uint32_t rstatus)
{
	return mad_respond_via(umad, portid, rstatus, &default_port);
}

uint8_t *smp_query(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout)
{
	return smp_query_via(buf, id, attrid, mod, timeout, &default_port);
}

uint8_t *smp_set(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout)
{
	return smp_set_via(buf, id, attrid, mod, timeout, &default_port);
}

uint8_t *sa_call(void *rcvbuf, ib_portid_t *portid, ib_sa_call_t *sa, unsigned timeout)
{
	return sa_rpc_call(&default_port, rcvbuf, portid, sa, timeout);
}

int ib_path_query(ibmad_gid_t srcgid, ibmad_gid_t destgid, ib_portid_t *sm_id, void *buf)
{
	return ib_path_query_via(&default_port, srcgid, destgid, sm_id, buf);
}

uint8_t *ib_vendor_call(void *data, ib_portid_t *portid, ib_vendor_call_t *call)
{
	return ib_vendor_call_via(data, portid, call, &default_port);
}

int ib_resolve_portid_str(ib_portid_t *portid, char *addr_str, enum MAD_DEST dest,
			  ib_portid_t *sm_id)
{
	return ib_resolve_portid_str_via(portid, addr_str, dest, sm_id, &default_port);
}

int ib_resolve_smlid(ib_portid_t *sm_id, int timeout)
{
	return ib_resolve_smlid_via(sm_id, timeout, &default_port);
}

int ib_resolve_self(ib_portid_t *portid, int *portnum, ibmad_gid_t *gid)
{
	return ib_resolve_self_via(portid, portnum, gid, &default_port);
}
