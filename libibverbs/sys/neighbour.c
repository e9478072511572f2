#include "sys/neighbour.h"

#include "sys/route.h"

#include <internal/util.h>

#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { RESOLVE_TIMEOUT_MS = 3000, MAX_POLL_INTERVAL_MS = 128, DISCARD_PORT = 9 };

static union socket_address make_socket_address(const struct address *address, int interface,
						int port)
{
	union socket_address result = { .v6 = { address->family, htons(port) } };

	if (address->family == AF_INET) {
		memcpy(&result.v4.sin_addr, address->bytes, address->size);
	} else {
		memcpy(&result.v6.sin6_addr, address->bytes, address->size);
		result.v6.sin6_scope_id = interface;
	}
	return result;
}

/* Multicast (RFC 1112, 2464) and link-local EUI-64 (RFC 4291) addresses encode their MAC. */
static bool derive_mac(const struct address *address, uint8_t mac[ETH_ALEN])
{
	static const uint8_t link_local[8] = { 0xfe, 0x80 };
	const uint8_t *bytes = address->bytes;
	bool v6 = address->family == AF_INET6;

	if (!v6 && bytes[0] >> 4 == 0xe)
		memcpy(mac, (uint8_t[]){ 0x01, 0x00, 0x5e, bytes[1] & 0x7f, bytes[2], bytes[3] },
		       ETH_ALEN);
	else if (v6 && bytes[0] == 0xff)
		memcpy(mac, (uint8_t[]){ 0x33, 0x33, bytes[12], bytes[13], bytes[14], bytes[15] },
		       ETH_ALEN);
	else if (v6 && !memcmp(bytes, link_local, sizeof(link_local)) && bytes[11] == 0xff &&
		 bytes[12] == 0xfe)
		memcpy(mac,
		       (uint8_t[]){ bytes[8] ^ 2, bytes[9], bytes[10], bytes[13], bytes[14],
				    bytes[15] },
		       ETH_ALEN);
	else
		return false;
	return true;
}

/* An unprivileged process can trigger address resolution only by sending a packet. */
static int solicit_neighbour(struct netlink_socket *netlink, int interface,
			     const struct address *source, const struct address *next_hop,
			     uint8_t mac[ETH_ALEN])
{
	union socket_address local_address = make_socket_address(source, interface, 0);
	union socket_address remote_address =
		make_socket_address(next_hop, interface, DISCARD_PORT);
	int fd = socket(next_hop->family, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	int err;

	if (fd < 0)
		return errno;
	err = bind(fd, &local_address.generic, sizeof(local_address)) ? errno : ENOENT;
	for (int elapsed_ms = 0, interval_ms = 1; err == ENOENT && elapsed_ms < RESOLVE_TIMEOUT_MS;
	     elapsed_ms += interval_ms) {
		interval_ms = MIN(MAX(elapsed_ms, 1), MAX_POLL_INTERVAL_MS);
		sendto(fd, "", 0, 0, &remote_address.generic, sizeof(remote_address));
		poll(nullptr, 0, interval_ms);
		err = route_find_neighbour(netlink, interface, next_hop, mac);
	}
	close(fd);
	return err;
}

static int resolve_next_hop(struct netlink_socket *netlink, int interface,
			    const struct address *source, const struct address *destination,
			    uint8_t mac[ETH_ALEN], uint16_t *vlan)
{
	struct route route;
	struct link link = {};
	int err = route_find(netlink, interface, destination, &route);

	if (!err && (route.is_local || vlan))
		err = route_query_link(netlink, interface, &link);
	if (err)
		return err;
	if (vlan)
		*vlan = link.has_vlan ? link.vlan : NO_VLAN;
	if (route.is_local) {
		memcpy(mac, link.mac, ETH_ALEN);
		return link.is_ethernet ? 0 : ENOENT;
	}
	if (derive_mac(&route.next_hop, mac))
		return 0;
	err = route_find_neighbour(netlink, interface, &route.next_hop, mac);
	return err == ENOENT ? solicit_neighbour(netlink, interface, source, &route.next_hop, mac)
			     : err;
}

int neighbour_resolve(const struct ibv_gid_entry *source, const union ibv_gid *destination,
		      uint8_t mac[ETH_ALEN], uint16_t *vlan)
{
	struct address source_address = gid_to_address(&source->gid),
		       destination_address = gid_to_address(destination);
	int interface = (int)source->ndev_ifindex ?: interface_find_by_address(&source_address);
	struct netlink_socket netlink;
	int err;

	if (interface <= 0)
		return EINVAL;
	err = netlink_open(NETLINK_ROUTE, &netlink);
	if (err)
		return err;
	err = resolve_next_hop(&netlink, interface, &source_address, &destination_address, mac,
			       vlan);
	netlink_close(&netlink);
	return err && err != ENOMEM ? EHOSTUNREACH : err;
}
