#include "soft/core/path.h"

#include "soft/base/explain.h"

#include <netinet/in.h>
#include <netinet/ip.h>

enum {
	FIRST_ROCE_ADDRESS = ROCE_ADDRESS_COUNT,
	FIRST_MULTICAST_LID = 0xc000,
	NEXT_HEADER_BTH = 0x1b,
	UDP_HEADER_SIZE = 8,
	IPV4_HEADER_OFFSET = GRH_SIZE - sizeof(struct iphdr),
};

/* A program may query every index in turn, so the host's addresses are cached for this long. */
constexpr uint64_t GID_TABLE_LIFETIME_NS = 20 * NS_PER_MS;

/* FNV-1a */
static uint64_t hash_bytes(const uint8_t *bytes, size_t size, uint64_t seed)
{
	uint64_t hash = 0xcbf29ce484222325 ^ seed << 32;

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * 0x100000001b3;
	return hash ^ hash >> 32;
}

static uint16_t get_roce_address(const union ibv_gid *gid, unsigned int gid_type)
{
	return FIRST_ROCE_ADDRESS +
	       hash_bytes(gid->raw, sizeof(*gid), gid_type) % ROCE_ADDRESS_COUNT;
}

bool path_is_local_roce_address(const struct soft_context *context, uint16_t dlid)
{
	unsigned int index = dlid - FIRST_ROCE_ADDRESS;

	return index < ROCE_ADDRESS_COUNT &&
	       LOAD(context->roce_addresses[index / 32]) & 1U << index % 32;
}

int path_refresh_gid_table(struct soft_context *context)
{
	uint32_t addresses[ARRAY_SIZE(context->roce_addresses)] = {};
	const struct soft_gid_table *table = &context->gid_table;
	int err = soft_read_gid_table(context_get_lid(context), context->is_roce,
				      &context->gid_table);

	for (unsigned int i = 0; i < table->count; i++) {
		unsigned int index =
			get_roce_address(&table->entries[i].gid, table->entries[i].gid_type) -
			FIRST_ROCE_ADDRESS;

		addresses[index / 32] |= 1U << index % 32;
	}
	for (size_t i = 0; i < ARRAY_SIZE(addresses) && !err; i++)
		STORE(context->roce_addresses[i], addresses[i]);
	context->gid_table_time_ns = err ? 0 : get_time_ns();
	return err;
}

int path_read_gid_table(struct soft_context *context, struct soft_gid_table *table)
{
	int err = 0;

	pthread_mutex_lock(&context->node->control_lock);
	if (!context->gid_table_time_ns ||
	    (context->is_roce &&
	     get_time_ns() - context->gid_table_time_ns > GID_TABLE_LIFETIME_NS))
		err = path_refresh_gid_table(context);
	*table = context->gid_table;
	pthread_mutex_unlock(&context->node->control_lock);
	return err;
}

/* Matches ::ffff:a.b.c.d, and ff0e::ffff:a.b.c.d, which names an IPv4 multicast group. */
static bool is_ipv4_gid(const union ibv_gid *gid)
{
	static const uint8_t infix[10] = { [8] = 0xff, 0xff };
	unsigned int prefix = gid->raw[0] << 8 | gid->raw[1];

	return (!prefix || prefix == 0xff0e) && !memcmp(gid->raw + 2, infix, sizeof(infix));
}

uint64_t path_get_mcast_group_id(const struct soft_context *context, const union ibv_gid *gid,
				 uint16_t lid)
{
	if (context->is_roce && is_ipv4_gid(gid) && gid->raw[12] >> 4 == 0xe)
		return hash_bytes(gid->raw + 12, 4, 0) ?: 1;
	if (gid->raw[0] != 0xff || !(context->is_roce || soft_is_multicast_lid(lid)))
		return 0;
	return hash_bytes(gid->raw, sizeof(*gid), context->is_roce ? 0 : lid) ?: 1;
}

/* IBTA volume 1, 8.3, and annex A17.4.5.2 for IPv4, whose header is the last 20 bytes. */
static void init_grh(struct path *path, const struct ibv_global_route *route,
		     const struct ibv_gid_entry *source)
{
	bool is_roce_v2 = source->gid_type == IBV_GID_TYPE_ROCE_V2;
	struct ibv_grh grh = {
		.version_tclass_flow = htobe32(6U << 28 | route->traffic_class << 20 |
					       (route->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.next_hdr = is_roce_v2 ? IPPROTO_UDP : NEXT_HEADER_BTH,
		.hop_limit = route->hop_limit,
		.sgid = source->gid,
		.dgid = route->dgid,
	};
	struct iphdr ip = {
		.ihl = 5,
		.version = 4,
		.tos = route->traffic_class,
		.frag_off = htons(IP_DF),
		.ttl = route->hop_limit,
		.protocol = IPPROTO_UDP,
	};

	path->has_grh = true;
	memcpy(&ip.saddr, source->gid.raw + 12, sizeof(ip.saddr));
	memcpy(&ip.daddr, route->dgid.raw + 12, sizeof(ip.daddr));
	if (is_roce_v2 && is_ipv4_gid(&source->gid))
		memcpy(path->grh + IPV4_HEADER_OFFSET, &ip, sizeof(ip));
	else
		memcpy(path->grh, &grh, sizeof(grh));
}

static void complete_ipv4_header(uint8_t *destination, uint16_t udp_length)
{
	uint16_t words[sizeof(struct iphdr) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, destination, sizeof(words));
	words[offsetof(struct iphdr, tot_len) / 2] = htons(sizeof(words) + udp_length);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	words[offsetof(struct iphdr, check) / 2] = 0xffff - sum % 0xffff;
	memcpy(destination, words, sizeof(words));
}

/* The length includes the BTH, the DETH, any immediate data, the padding and the ICRC. */
void path_write_grh(const struct path *path, const struct packet_header *header, uint8_t *grh)
{
	uint16_t length =
		roundup(header->length, 4) + (header->opcode == IBV_WR_SEND_WITH_IMM ? 28 : 24);

	memcpy(grh, path->grh, GRH_SIZE);
	if (!path->grh[0]) {
		complete_ipv4_header(grh + IPV4_HEADER_OFFSET, length + UDP_HEADER_SIZE);
		return;
	}
	if (path->grh[offsetof(struct ibv_grh, next_hdr)] == IPPROTO_UDP)
		length += UDP_HEADER_SIZE;
	length = htons(length);
	memcpy(grh + offsetof(struct ibv_grh, paylen), &length, sizeof(length));
}

static enum path_type classify_ib_path(const struct ibv_ah_attr *attr, bool is_group)
{
	union ibv_gid port_gid = soft_make_gid(attr->dlid);

	if (soft_is_multicast_lid(attr->dlid))
		return is_group ? PATH_MULTICAST : PATH_MULTICAST_WITHOUT_GRH;
	if (!attr->dlid || attr->dlid > SOFT_MAX_DEVICES)
		return PATH_UNKNOWN_LID;
	return attr->is_global && memcmp(&port_gid, &attr->grh.dgid, sizeof(port_gid)) != 0
		       ? PATH_WRONG_GID
		       : PATH_UNICAST;
}

/* RoCE has no SL. ConnectX reports the network header's type in `wc.sl`, where UCX reads it. */
static uint8_t get_roce_packet_type(const struct ibv_gid_entry *source)
{
	enum { PACKET_TYPE_GRH, PACKET_TYPE_IPV6, PACKET_TYPE_IPV4 };

	if (source->gid_type != IBV_GID_TYPE_ROCE_V2)
		return PACKET_TYPE_GRH;
	return is_ipv4_gid(&source->gid) ? PACKET_TYPE_IPV4 : PACKET_TYPE_IPV6;
}

static int resolve_roce_path(const struct ibv_global_route *route,
			     const struct ibv_gid_entry *source, struct path *path)
{
	if (source->gid_type == IBV_GID_TYPE_ROCE_V2 &&
	    is_ipv4_gid(&source->gid) != is_ipv4_gid(&route->dgid))
		return ENETUNREACH;
	path->type = path->mcast_group_id ? PATH_MULTICAST : PATH_UNICAST;
	path->sl = get_roce_packet_type(source);
	path->slid = get_roce_address(&source->gid, source->gid_type);
	path->dlid = path->mcast_group_id ? FIRST_MULTICAST_LID
					  : get_roce_address(&route->dgid, source->gid_type);
	return 0;
}

int path_resolve(struct soft_context *context, const struct ibv_ah_attr *attr, struct path *path)
{
	struct soft_gid_table table;
	int err = path_read_gid_table(context, &table);

	if (err)
		return err;
	if (attr->port_num != SOFT_PORT_NUMBER || (context->is_roce && !attr->is_global) ||
	    (attr->is_global && attr->grh.sgid_index >= table.count))
		return EINVAL;
	if (attr->sl > 15)
		return soft_reject(EINVAL, "invalid_sl", "ah_attr.sl {sl} exceeds 15",
				   AS_DECIMAL(sl, attr->sl));
	*path = (struct path){ .slid = context_get_lid(context),
			       .dlid = attr->dlid,
			       .sl = attr->sl };
	if (attr->is_global) {
		init_grh(path, &attr->grh, &table.entries[attr->grh.sgid_index]);
		path->mcast_group_id =
			path_get_mcast_group_id(context, &attr->grh.dgid, attr->dlid);
	}
	if (context->is_roce)
		return resolve_roce_path(&attr->grh, &table.entries[attr->grh.sgid_index], path);
	path->type = classify_ib_path(attr, path->mcast_group_id);
	return 0;
}

void path_explain_unreachable(const struct path *path, uint32_t qp_num)
{
	if (path->type == PATH_UNKNOWN_LID)
		soft_explain_with_remedy(
			"unknown_dlid", "QP {qp_num}: no port has ah_attr.dlid {dlid}",
			"use the peer's port_attr.lid, or address by GID alone under "
			"\"understudy run --soft=roce\"",
			AS_HEX(qp_num, qp_num), AS_DECIMAL(dlid, path->dlid));
	else if (path->type == PATH_WRONG_GID)
		soft_explain("wrong_dgid",
			     "QP {qp_num}: ah_attr.grh.dgid is not the GID of ah_attr.dlid {dlid}",
			     AS_HEX(qp_num, qp_num), AS_DECIMAL(dlid, path->dlid));
	else
		soft_explain("invalid_multicast",
			     "QP {qp_num}: multicast ah_attr.dlid {dlid} requires a UD QP, a "
			     "multicast grh.dgid and remote_qpn 0xffffff",
			     AS_HEX(qp_num, qp_num), AS_HEX(dlid, path->dlid));
}
