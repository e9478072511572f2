#include "path.h"
#include "progress.h"
#include "system.h"

#include <endian.h>
#include <infiniband/umad.h>
#include <internal/util.h>

enum {
	/* Bits of a PathRecord's component mask. */
	PATH_SGID = 1 << 3,
	PATH_REVERSIBLE = 1 << 11,
	PATH_COUNT = 1 << 12,
	/* The Reversible bit is the top bit of the byte that holds NumbPath. */
	REVERSIBLE_OFFSET = 49,
	/* The SA computes a path to every port before it responds. */
	MIN_TIMEOUT_MS = 3000,
	/* A million records. Only the pages that the response fills are touched. */
	TABLE_CAPACITY = 64 << 20,
};

/* Fills in a query for one reversible path to each port. Returns the address of the SA. */
static ib_portid_t build_query(uint8_t *record, const char *device, int port_number)
{
	ib_portid_t sa_address = { .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY };
	umad_port_t local_port;
	ibmad_gid_t gid;

	if (umad_get_port(device, port_number, &local_port) < 0)
		errx(EXIT_INTERNAL_ERROR, "cannot read the attributes of device %s, port %d",
		     device, port_number);
	sa_address.lid = (int)local_port.sm_lid;
	sa_address.sl = local_port.sm_sl;
	mad_set_field64(gid, 0, IB_GID_PREFIX_F, be64toh(local_port.gid_prefix));
	mad_set_field64(gid, 0, IB_GID_GUID_F, be64toh(local_port.port_guid));
	umad_release_port(&local_port);
	mad_set_array(record, 0, IB_SA_PR_SGID_F, gid);
	mad_set_field(record, 0, IB_SA_PR_NPATH_F, 1);
	record[REVERSIBLE_OFFSET] |= 0x80;
	return sa_address;
}

/* Returns the size in bytes of each record that it stores in `table`. */
static size_t query_path_records(uint8_t *table, const ibmad_ports_item_t *gsi,
				 const struct options *options)
{
	ib_portid_t sa_address = build_query(table, gsi->ca_name, options->port_number);
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS,
			 .method = IB_MAD_METHOD_GET_TABLE,
			 .attr.id = IB_SA_ATTR_PATHRECORD,
			 .dataoffs = IB_SA_DATA_OFFS,
			 .datasz = TABLE_CAPACITY,
			 .mask = PATH_SGID | PATH_REVERSIBLE | PATH_COUNT,
			 .timeout = MAX(options->timeout_ms, MIN_TIMEOUT_MS) };
	bool succeeded;

	if (!IB_LID_VALID(sa_address.lid))
		errx(EXIT_INTERNAL_ERROR, "no subnet manager has configured the port of device %s",
		     gsi->ca_name);
	progress_begin("Querying path records", 0);
	succeeded = mad_rpc_rmpp(gsi->port, &rpc, &sa_address, nullptr, table);
	progress_end();
	if (!succeeded)
		errx(EXIT_INTERNAL_ERROR,
		     "the SA at LID %d returned no path records; --skip-sl uses SL 0 instead",
		     sa_address.lid);
	return rpc.recsz * sizeof(uint64_t);
}

void path_resolve_service_levels(struct topology *topology, const ibmad_ports_item_t *gsi,
				 const struct options *options)
{
	uint8_t *table = allocate_zeroed(TABLE_CAPACITY, 1);
	uint8_t *sl_by_lid = allocate_zeroed(UINT16_MAX + 1, 1);
	size_t record_size = query_path_records(table, gsi, options);

	/* The table ends at the first record without a DLID. */
	for (size_t offset = 0;
	     record_size >= IB_SA_PR_RECSZ && offset + record_size <= TABLE_CAPACITY;
	     offset += record_size) {
		uint32_t lid = mad_get_field(table + offset, 0, IB_SA_PR_DLID_F);

		if (!lid)
			break;
		sl_by_lid[lid] = mad_get_field(table + offset, 0, IB_SA_PR_SL_F);
	}
	for (size_t i = 0; i < topology->port_count; i++)
		topology->ports[i].sl = sl_by_lid[topology->ports[i].lid];
	free(sl_by_lid);
	free(table);
}
