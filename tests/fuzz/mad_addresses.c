/* Fuzzes address parsing. An accepted route must be unchanged by a format and parse round trip. */
#include "../libibmad/mock_umad.h"

#include <support/support.h>

static void check_route(ib_dr_path_t *route)
{
	ib_dr_path_t reparsed = {};
	char text[512];

	if (route->cnt < 0 || route->cnt >= IB_SUBNET_PATH_HOPS_MAX)
		abort();
	if (str2drpath(&reparsed, strrchr(drpath2str(route, text, sizeof(text)), ';') + 1, 0, 0) !=
	    route->cnt)
		abort();
	if (memcmp(reparsed.p, route->p, route->cnt + 1) != 0)
		abort();
}

static void check_lid(int lid, const char *text)
{
	if (!IB_LID_VALID(lid))
		abort();
	if (lid != strtol(text, nullptr, 0))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static struct ibmad_port *port;
	char *text = strndup((const char *)bytes, size);
	ib_portid_t dest;

	if (!port)
		port = mock_umad_open_port();
	for (int dest_type = IB_DEST_LID; text && dest_type <= IB_DEST_GID; dest_type++) {
		if (ib_resolve_portid_str_via(&dest, text, dest_type, &(ib_portid_t){ .lid = 1 },
					      port) < 0)
			continue;
		if (dest_type == IB_DEST_DRPATH || dest_type == IB_DEST_DRSLID)
			check_route(&dest.drpath);
		if (dest_type == IB_DEST_LID || dest_type == IB_DEST_DRSLID)
			check_lid(dest.lid, text);
		if (dest_type == IB_DEST_GUID &&
		    mad_get_field64(dest.gid, 0, IB_GID_GUID_F) != strtoull(text, nullptr, 0))
			abort();
		portid2str(&dest);
	}
	free(text);
	return 0;
}
