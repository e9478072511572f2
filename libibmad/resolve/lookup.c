/* Address resolution that queries the local port or the subnet administrator (SA). */
#include "field/field.h"
#include "log/error.h"

static bool query_smp_attribute(void *data, ib_portid_t *dest, unsigned int attribute,
				const struct ibmad_port *port)
{
	memset(data, 0, IB_SMP_DATA_SIZE);
	return smp_query_via(data, dest, attribute, 0, 0, port);
}

static void build_gid(uint8_t *gid, uint64_t prefix, uint64_t guid)
{
	field_set64(gid, FIELD(IB_GID_PREFIX_F), prefix);
	field_set64(gid, FIELD(IB_GID_GUID_F), guid);
}

int ib_resolve_self_via(ib_portid_t *portid, int *portnum, ibmad_gid_t *gid,
			const struct ibmad_port *srcport)
{
	uint8_t node_info[IB_SMP_DATA_SIZE], port_info[IB_SMP_DATA_SIZE];
	ib_portid_t local = {};

	if (!query_smp_attribute(node_info, &local, IB_ATTR_NODE_INFO, srcport) ||
	    !query_smp_attribute(port_info, &local, IB_ATTR_PORT_INFO, srcport))
		return -1;
	portid->lid = field_get(port_info, FIELD(IB_PORT_LID_F));
	portid->sl = field_get(port_info, FIELD(IB_PORT_SMSL_F));
	if (portnum)
		*portnum = field_get(node_info, FIELD(IB_NODE_LOCAL_PORT_F));
	if (gid)
		build_gid(*gid, field_get64(port_info, FIELD(IB_PORT_GID_PREFIX_F)),
			  field_get64(node_info, FIELD(IB_NODE_PORT_GUID_F)));
	return 0;
}

int ib_resolve_smlid_via(ib_portid_t *sm_id, int timeout, const struct ibmad_port *srcport)
{
	uint8_t port_info[IB_SMP_DATA_SIZE];
	ib_portid_t local = {};
	int lid;

	memset(sm_id, 0, sizeof(*sm_id));
	if (!query_smp_attribute(port_info, &local, IB_ATTR_PORT_INFO, srcport))
		return -1;
	lid = field_get(port_info, FIELD(IB_PORT_SMLID_F));
	if (!IB_LID_VALID(lid))
		return set_errno_and_return_minus_one(ENXIO);
	sm_id->lid = lid;
	sm_id->sl = field_get(port_info, FIELD(IB_PORT_SMSL_F));
	return 0;
}

static bool resolve_sm_address(ib_portid_t *sm_address, const struct ibmad_port *port)
{
	return IB_LID_VALID(sm_address->lid) || ib_resolve_smlid_via(sm_address, 0, port) == 0;
}

int ib_resolve_gid_via(ib_portid_t *portid, ibmad_gid_t gid, ib_portid_t *sm_id, int timeout,
		       const struct ibmad_port *srcport)
{
	ib_portid_t unresolved = {}, *sm_address = sm_id ?: &unresolved;
	uint8_t path_record[IB_SA_DATA_SIZE] = {};

	if (!resolve_sm_address(sm_address, srcport))
		return -1;
	portid->lid = ib_path_query_via(srcport, gid, gid, sm_address, path_record);
	return portid->lid < 0 ? -1 : 0;
}

/* Keeps a nonzero prefix in portid->gid and, if `guid` is NULL, its GUID half too. */
int ib_resolve_guid_via(ib_portid_t *portid, uint64_t *guid, ib_portid_t *sm_id, int timeout,
			const struct ibmad_port *srcport)
{
	ib_portid_t unresolved = {}, *sm_address = sm_id ?: &unresolved;
	uint8_t node_info[IB_SMP_DATA_SIZE], path_record[IB_SA_DATA_SIZE] = {};
	ib_portid_t local = {};
	ibmad_gid_t local_gid;

	if (!resolve_sm_address(sm_address, srcport) ||
	    !query_smp_attribute(node_info, &local, IB_ATTR_NODE_INFO, srcport))
		return -1;
	build_gid(local_gid, IB_DEFAULT_SUBN_PREFIX,
		  field_get64(node_info, FIELD(IB_NODE_PORT_GUID_F)));
	build_gid(portid->gid,
		  field_get64(portid->gid, FIELD(IB_GID_PREFIX_F)) ?: IB_DEFAULT_SUBN_PREFIX,
		  guid ? *guid : field_get64(portid->gid, FIELD(IB_GID_GUID_F)));
	portid->lid = ib_path_query_via(srcport, local_gid, portid->gid, sm_address, path_record);
	if (portid->lid < 0)
		return -1;
	portid->sl = field_get(path_record, FIELD(IB_SA_PR_SL_F));
	return 0;
}
