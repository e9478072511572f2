#include "soft/cm/path.h"

#include "soft/cm/host.h"
#include "soft/cm/util.h"
#include "soft/shm/port.h"

#include <unistd.h>

enum { FIRST_MULTICAST_LID = 0xc000, MULTICAST_LID_COUNT = 0x3fff, HOP_LIMIT = 64 };
enum { DEFAULT_ROCE_V2_GID_INDEX = 1 };

static struct in6_addr make_gid(uint16_t lid)
{
	union ibv_gid gid = soft_make_gid(lid);
	struct in6_addr address;

	memcpy(&address, &gid, sizeof(address));
	return address;
}

/* An IP address belongs to soft0, and a GID to its device. */
static int find_port(const union cm_address *address, struct cm_parameters *port)
{
	bool is_gid = address->family == AF_IB && !cm_address_is_loopback(address) &&
		      !cm_address_is_multicast(address);

	for (int lid = 1; lid <= soft_get_device_count(); lid++) {
		struct in6_addr gid = make_gid(lid);

		if (!is_gid || IN6_ARE_ADDR_EQUAL(&gid, &address->ib.gid)) {
			port->lid = lid;
			port->gid = gid;
			return 0;
		}
	}
	return EADDRNOTAVAIL;
}

/* Selects the RoCE v2 entry of the source address, or else that of the device's default GID. */
static void select_roce_gid(struct cm_id *id)
{
	const struct soft_gid_table *table = &cm_manager.gid_table;
	struct in6_addr ip = cm_address_get_ip(&id->source);

	cm_host_publish_addresses();
	id->gid_index = DEFAULT_ROCE_V2_GID_INDEX;
	for (unsigned int i = 0; i < table->count && id->source.family != AF_IB; i++)
		if (table->entries[i].gid_type == IBV_GID_TYPE_ROCE_V2 &&
		    !memcmp(&table->entries[i].gid, &ip, sizeof(ip))) {
			id->gid_index = i;
			id->local.gid = ip;
			return;
		}
}

int cm_path_bind_device(struct cm_id *id)
{
	int err = find_port(&id->source, &id->local);

	if (!err && cm_manager.is_roce)
		select_roce_gid(id);
	return err;
}

int cm_path_resolve_destination(struct cm_id *id)
{
	int err = cm_path_bind_device(id) ?: find_port(&id->destination, &id->remote);

	if (cm_manager.is_roce && id->destination.family != AF_IB)
		id->remote.gid = cm_address_get_ip(&id->destination);
	return err;
}

bool cm_path_is_down(const struct cm_id *id)
{
	struct soft_monitor *monitor = &cm_manager.monitor, opened;

	if (!monitor->table) {
		if (soft_monitor_open(&opened, cm_manager.directory))
			return false;
		close(opened.fd);
		*monitor = (struct soft_monitor){ -1, opened.table };
	}
	return soft_monitor_is_port_down(monitor, id->local.lid - 1) ||
	       soft_monitor_is_port_down(monitor, id->remote.lid - 1);
}

static struct ib_uverbs_ah_attr make_ah_attr(const struct cm_id *id, uint16_t lid,
					     const struct in6_addr *gid, bool is_global)
{
	struct ib_uverbs_ah_attr attr = {
		.dlid = cm_manager.is_roce ? 0 : lid,
		.is_global = is_global,
		.port_num = SOFT_PORT_NUMBER,
	};

	if (is_global) {
		memcpy(attr.grh.dgid, gid, sizeof(*gid));
		attr.grh.sgid_index = id->gid_index;
		attr.grh.hop_limit = HOP_LIMIT;
		attr.grh.traffic_class = id->tos;
	}
	return attr;
}

struct ib_uverbs_ah_attr cm_path_get_peer_ah_attr(const struct cm_id *id)
{
	return make_ah_attr(id, id->remote.lid, &id->remote.gid, cm_manager.is_roce);
}

/* On InfiniBand, RFC 4391 maps IP groups to MGIDs. RDMA_PS_UDP has a signature of its own. */
static struct in6_addr make_mgid(const struct cm_id *id, const union cm_address *group)
{
	constexpr uint32_t assigned_prefix = 0xff12a01b;
	constexpr uint32_t scope_mask = 0x000f0000;
	uint32_t signature = id->port_space == RDMA_PS_UDP ? 0x01 : 0x1b;
	struct in6_addr mgid = cm_address_get_ip(group);

	if (cm_address_is_wildcard(group))
		return (struct in6_addr){ .s6_addr32 = { htonl(assigned_prefix),
							 htonl((uint32_t)SOFT_PKEY << 16),
							 cm_get_random(), cm_get_random() } };
	if (group->family == AF_IB ||
	    (ntohl(mgid.s6_addr32[0]) | scope_mask) == (assigned_prefix | scope_mask))
		return mgid;
	if (cm_manager.is_roce) {
		if (group->family == AF_INET)
			mgid.s6_addr16[0] = htons(0xff0e);
		return mgid;
	}
	if (group->family == AF_INET) {
		mgid.s6_addr32[2] = 0;
		mgid.s6_addr32[3] &= htonl(0x0fffffff);
	}
	mgid.s6_addr32[0] = htonl((group->family == AF_INET ? 0xff124000 : 0xff126000) | signature);
	mgid.s6_addr16[2] = htons(SOFT_PKEY);
	return mgid;
}

struct ib_uverbs_ah_attr cm_path_get_group_ah_attr(const struct cm_id *id,
						   const union cm_address *group)
{
	struct in6_addr mgid = make_mgid(id, group);

	return make_ah_attr(id,
			    FIRST_MULTICAST_LID + ntohl(mgid.s6_addr32[3]) % MULTICAST_LID_COUNT,
			    &mgid, true);
}
