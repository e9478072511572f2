/* Address handles, and derivation of their attributes from completions and GIDs. */
#include "api/api.h"
#include "sys/neighbour.h"

#include <netinet/in.h>
#include <netinet/ip.h>

/* The next header of an InfiniBand or RoCE v1 packet (IBTA volume 1, 8.3.5). */
enum { NEXT_HEADER_BTH = 0x1b };

struct ibv_ah *verbs_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ibv_ah *ah = get_provider_ops(pd->context)->create_ah(pd, attr);

	if (ah) {
		ah->context = pd->context;
		ah->pd = pd;
	}
	return ah;
}
CURRENT(create_ah);

int verbs_destroy_ah(struct ibv_ah *ah)
{
	return get_provider_ops(ah->context)->destroy_ah(ah);
}
CURRENT(destroy_ah);

/* Addresses parsed from the GRH, IPv6 or IPv4 header of a received packet. */
struct received_grh {
	struct ibv_global_route reply_route;
	union ibv_gid local_gid;
	bool is_roce_v2;
};

static bool has_valid_checksum(const struct iphdr *header)
{
	uint16_t words[sizeof(*header) / sizeof(uint16_t)];
	uint32_t sum = 0;

	memcpy(words, header, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		sum += words[i];
	return sum % 0xffff == 0;
}

static union ibv_gid convert_ipv4_to_gid(uint32_t address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, 0xff } };

	memcpy(gid.raw + 12, &address, sizeof(address));
	return gid;
}

/*
 * An IPv4 header occupies the last 20 of the GRH's 40 bytes, and the first 20 are undefined (IBTA
 * annex A17.4.5.2). If they contain IP version 6 by chance, the IPv4 checksum disambiguates.
 */
static int parse_grh(const void *bytes, struct received_grh *received)
{
	struct ibv_grh grh;
	struct iphdr ip;
	uint32_t version_tclass_flow;

	memcpy(&grh, bytes, sizeof(grh));
	memcpy(&ip, (const char *)bytes + sizeof(grh) - sizeof(ip), sizeof(ip));
	version_tclass_flow = ntohl(grh.version_tclass_flow);
	if (ip.version == 4 &&
	    (version_tclass_flow >> 28 != 6 || (ip.ihl == 5 && has_valid_checksum(&ip)))) {
		*received = (struct received_grh){
			{ convert_ipv4_to_gid(ip.saddr), version_tclass_flow & 0xfffff, 0, ip.ttl,
			  ip.tos },
			convert_ipv4_to_gid(ip.daddr),
			true,
		};
		return IN_MULTICAST(ntohl(ip.daddr)) ? EINVAL : 0;
	}
	*received = (struct received_grh){
		{ grh.sgid, version_tclass_flow & 0xfffff, 0, grh.hop_limit,
		  version_tclass_flow >> 20 },
		grh.dgid,
		grh.next_hdr == IPPROTO_UDP,
	};
	if (version_tclass_flow >> 28 != 6)
		return EPROTONOSUPPORT;
	/* GID tables contain no multicast addresses. */
	if (grh.dgid.raw[0] == 0xff)
		return EINVAL;
	return received->is_roce_v2 || grh.next_hdr == NEXT_HEADER_BTH ? 0 : EPROTONOSUPPORT;
}

static int init_reply_ah_attr(struct ibv_context *context, uint8_t port, struct ibv_wc *wc,
			      struct ibv_grh *grh, struct ibv_ah_attr *attr)
{
	struct received_grh received;
	uint32_t index;
	int err;

	memset(attr, 0, sizeof(*attr));
	attr->port_num = port;
	attr->dlid = wc->slid;
	attr->src_path_bits = wc->dlid_path_bits;
	attr->sl = wc->sl;
	attr->is_global = (wc->wc_flags & IBV_WC_GRH) != 0;
	if (!attr->is_global)
		return 0;
	err = parse_grh(grh, &received);
	if (!err)
		err = verbs_find_gid(context, port, &received.local_gid, received.is_roce_v2,
				     &index);
	/* sgid_index has 8 bits, so a larger index would select a different GID. */
	if (err || index > UINT8_MAX)
		return set_errno_and_return_minus_one(err ?: ERANGE);
	/* Keep the padding zero: programs hash and compare ibv_ah_attr bytewise. */
	memcpy(&attr->grh, &received.reply_route,
	       offsetofend(struct ibv_global_route, traffic_class));
	attr->grh.sgid_index = index;
	return 0;
}

int ibv_init_ah_from_wc(struct ibv_context *context, uint8_t port, struct ibv_wc *wc,
			struct ibv_grh *grh, struct ibv_ah_attr *attr)
{
	return INTERCEPT_VERB(init_ah_from_wc, context,
			      init_reply_ah_attr(context, port, wc, grh, attr), IN(context),
			      IN(port), IN(wc), IN(grh), OUT(attr));
}

struct ibv_ah *ibv_create_ah_from_wc(struct ibv_pd *pd, struct ibv_wc *wc, struct ibv_grh *grh,
				     uint8_t port)
{
	struct ibv_ah_attr attr;

	return ibv_init_ah_from_wc(pd->context, port, wc, grh, &attr) ? nullptr
								      : verbs_create_ah(pd, &attr);
}

static int resolve_l2_address(struct ibv_context *context, struct ibv_ah_attr *attr,
			      uint8_t mac[ETHERNET_LL_SIZE], uint16_t *vlan)
{
	struct ibv_gid_entry source = {};
	int err = get_context_private(context)->core->query_gid(
		context, attr->port_num, attr->grh.sgid_index, 0, GID_VALUE | GID_INTERFACE,
		SPAN(source));

	if (err && err != ENODATA)
		return set_errno_and_return_minus_one(err);
	return -set_errno_and_return(err ? EINVAL
					 : neighbour_resolve(&source, &attr->grh.dgid, mac, vlan));
}

int ibv_resolve_eth_l2_from_gid(struct ibv_context *context, struct ibv_ah_attr *attr,
				uint8_t mac[ETHERNET_LL_SIZE], uint16_t *vlan)
{
	uint8_t *eth_mac = mac;

	return INTERCEPT_VERB(resolve_eth_l2_from_gid, context,
			      resolve_l2_address(context, attr, mac, vlan), IN(context), IN(attr),
			      OUT_AS(eth_mac, AS_MAC));
}
