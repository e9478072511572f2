/* Single-entry rtnetlink queries of the route, link and neighbour tables. */
#ifndef SYS_ROUTE_H
#define SYS_ROUTE_H

#include "sys/interface.h"
#include "sys/netlink.h"

#include <linux/if_ether.h>

struct route {
	bool is_local;		 /* the destination is this host */
	struct address next_hop; /* the gateway, or else the destination */
};

struct link {
	bool is_ethernet;
	uint8_t mac[ETH_ALEN];
	bool has_vlan;
	uint16_t vlan;
};

int route_find(struct netlink_socket *netlink, int interface, const struct address *destination,
	       struct route *route);
int route_query_link(struct netlink_socket *netlink, int interface, struct link *link);

/* Returns ENOENT if the neighbour table has no valid entry for `neighbour`. */
int route_find_neighbour(struct netlink_socket *netlink, int interface,
			 const struct address *neighbour, uint8_t mac[ETH_ALEN]);

#endif
