#include "sys/route.h"

#include <errno.h>
#include <linux/if_link.h>
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>
#include <string.h>

static int parse_route(const void *header, struct netlink_payload attributes, void *result)
{
	const struct rtmsg *message = header;
	struct route *route = result;

	route->is_local = message->rtm_type == RTN_LOCAL;
	netlink_get_attribute(attributes, RTA_GATEWAY, route->next_hop.bytes, route->next_hop.size);
	return 0;
}

int route_find(struct netlink_socket *netlink, int interface, const struct address *destination,
	       struct route *route)
{
	const struct rtmsg header = {
		.rtm_family = destination->family,
		.rtm_dst_len = destination->size * 8,
	};
	const struct netlink_request request = {
		.type = RTM_GETROUTE,
		.header = &header,
		.header_size = sizeof(header),
		.attributes = {
			{ RTA_DST, destination->bytes, destination->size },
			{ RTA_OIF, &interface, sizeof(interface) },
		},
	};

	*route = (struct route){ .next_hop = *destination };
	return netlink_execute_request(netlink, &request, parse_route, route);
}

static int parse_link(const void *header, struct netlink_payload attributes, void *result)
{
	struct netlink_payload info = netlink_find_attribute(attributes, IFLA_LINKINFO);
	struct link *link = result;
	char kind[16];

	link->is_ethernet = netlink_get_attribute(attributes, IFLA_ADDRESS, link->mac, ETH_ALEN);
	link->has_vlan = netlink_get_string(info, IFLA_INFO_KIND, kind, sizeof(kind)) &&
			 !strcmp(kind, "vlan") &&
			 netlink_get_attribute(netlink_find_attribute(info, IFLA_INFO_DATA),
					       IFLA_VLAN_ID, &link->vlan, sizeof(link->vlan));
	return 0;
}

int route_query_link(struct netlink_socket *netlink, int interface, struct link *link)
{
	static const uint32_t filter = RTEXT_FILTER_SKIP_STATS;
	const struct ifinfomsg header = { .ifi_index = interface };
	const struct netlink_request request = {
		.type = RTM_GETLINK,
		.header = &header,
		.header_size = sizeof(header),
		.attributes = { { IFLA_EXT_MASK, &filter, sizeof(filter) } },
	};

	*link = (struct link){};
	return netlink_execute_request(netlink, &request, parse_link, link);
}

struct neighbour_search {
	int interface;
	const struct address *address;
	uint8_t *mac;
	bool found;
};

/* The kernel omits NDA_LLADDR unless the entry is valid. */
static int parse_neighbour(const void *header, struct netlink_payload attributes, void *result)
{
	const struct ndmsg *message = header;
	struct neighbour_search *search = result;
	size_t size = search->address->size;
	uint8_t bytes[16];

	if (message->ndm_ifindex == search->interface &&
	    netlink_get_attribute(attributes, NDA_DST, bytes, size) &&
	    !memcmp(bytes, search->address->bytes, size))
		search->found |=
			netlink_get_attribute(attributes, NDA_LLADDR, search->mac, ETH_ALEN);
	return 0;
}

int route_find_neighbour(struct netlink_socket *netlink, int interface,
			 const struct address *neighbour, uint8_t mac[ETH_ALEN])
{
	const struct ndmsg header = { .ndm_family = neighbour->family, .ndm_ifindex = interface };
	struct neighbour_search search = { interface, neighbour, mac };
	struct netlink_request request = {
		.type = RTM_GETNEIGH,
		.header = &header,
		.header_size = sizeof(header),
		.attributes = { { NDA_DST, neighbour->bytes, neighbour->size } },
	};
	int err = netlink_execute_request(netlink, &request, parse_neighbour, &search);

	/* Kernels before 5.0 support RTM_GETNEIGH only as a dump. */
	if (err == EOPNOTSUPP) {
		request.dump = true;
		err = netlink_execute_request(netlink, &request, parse_neighbour, &search);
	}
	return err ?: search.found ? 0 : ENOENT;
}
