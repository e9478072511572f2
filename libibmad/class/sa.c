/* Subnet administration. */
#include "class.h"
#include "rpc/port.h"

/* Bit n of a component mask selects field n of the record. */
enum { PATH_DGID = 1 << 2, PATH_SGID = 1 << 3, NODE_PORT_GUID = 1 << 8 };

void sa_key_set(struct ibmad_port *srcport, uint64_t key)
{
	if (srcport)
		atomic_store_explicit(&srcport->sa_key, key, memory_order_relaxed);
}

uint64_t sa_key_get(const struct ibmad_port *srcport)
{
	return srcport ? atomic_load(&srcport->sa_key) : 0;
}

uint8_t *sa_rpc_call(const struct ibmad_port *srcport, void *rcvbuf, ib_portid_t *portid,
		     ib_sa_call_t *sa, unsigned timeout)
{
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS,
			 .method = sa->method,
			 .attr = { sa->attrid, sa->mod },
			 .dataoffs = IB_SA_DATA_OFFS,
			 .datasz = IB_SA_DATA_SIZE,
			 .mkey = sa_key_get(srcport),
			 .trid = sa->trid,
			 .mask = sa->mask,
			 .timeout = timeout };
	uint8_t *records;

	class_trace_request(__func__, &rpc, portid);
	if (!class_check_lid(__func__, portid))
		return set_errno_and_return_null(EINVAL);
	class_set_gsi_address(portid);
	records = mad_rpc_rmpp(srcport, &rpc, portid, nullptr, rcvbuf);
	sa->recsz = rpc.recsz;
	return records;
}

/* Queries the SA for the record that matches `record` in the fields of `mask`; overwrites it. */
static bool get_record(const struct ibmad_port *port, ib_portid_t *sa, unsigned int attribute,
		       uint64_t mask, void *record)
{
	ib_sa_call_t call = { .method = IB_MAD_METHOD_GET, .attrid = attribute, .mask = mask };

	return sa_rpc_call(port, record, sa, &call, 0);
}

int ib_path_query_via(const struct ibmad_port *srcport, ibmad_gid_t srcgid, ibmad_gid_t destgid,
		      ib_portid_t *sm_id, void *buf)
{
	memset(buf, 0, IB_SA_PR_RECSZ);
	field_set_bytes(buf, FIELD(IB_SA_PR_SGID_F), srcgid);
	field_set_bytes(buf, FIELD(IB_SA_PR_DGID_F), destgid);
	if (get_record(srcport, sm_id, IB_SA_ATTR_PATHRECORD, PATH_DGID | PATH_SGID, buf))
		return field_get(buf, FIELD(IB_SA_PR_DLID_F));
	log_warn(__func__, "sa call path_query failed");
	return -1;
}

int ib_node_query_via(const struct ibmad_port *srcport, uint64_t guid, ib_portid_t *sm_id,
		      void *buf)
{
	memset(buf, 0, IB_SA_NR_RECSZ);
	field_set64(buf, FIELD(IB_SA_NR_PORT_GUID_F), guid);
	if (get_record(srcport, sm_id, IB_SA_ATTR_NODERECORD, NODE_PORT_GUID, buf))
		return 0;
	log_warn(__func__, "sa call node_query failed");
	return -1;
}
