#include "sys/interface.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

/* RoCE encodes an IPv4 address as ::ffff:a.b.c.d, and IPv4 multicast also as ff0e::ffff:a.b.c.d. */
struct address gid_to_address(const union ibv_gid *gid)
{
	static const uint8_t ipv4_mapped_prefix[10] = { [8] = 0xff, 0xff };
	unsigned int prefix = gid->raw[0] << 8 | gid->raw[1];
	struct address address = { AF_INET6, 16 };

	if ((!prefix || prefix == 0xff0e) &&
	    !memcmp(gid->raw + 2, ipv4_mapped_prefix, sizeof(ipv4_mapped_prefix)))
		address = (struct address){ AF_INET, 4 };
	memcpy(address.bytes, gid->raw + 16 - address.size, address.size);
	return address;
}

int interface_find_by_address(const struct address *address)
{
	struct ifaddrs *interfaces;
	int interface = 0;

	if (getifaddrs(&interfaces))
		return -1;
	for (struct ifaddrs *entry = interfaces; entry && !interface; entry = entry->ifa_next) {
		const union socket_address *entry_address = (void *)entry->ifa_addr;

		if (entry_address && entry_address->generic.sa_family == address->family &&
		    !memcmp(address->family == AF_INET ? (void *)&entry_address->v4.sin_addr
						       : (void *)&entry_address->v6.sin6_addr,
			    address->bytes, address->size))
			interface = if_nametoindex(entry->ifa_name);
	}
	freeifaddrs(interfaces);
	return interface;
}

bool interface_is_in_other_namespace(const struct ibv_gid_entry *entry)
{
	struct address address = gid_to_address(&entry->gid);
	char name[IF_NAMESIZE];

	if (!entry->ndev_ifindex)
		return false;
	if (!if_indextoname(entry->ndev_ifindex, name))
		return errno == ENXIO;
	/*
	 * Each namespace numbers its own interfaces, so compare the address too. A port's default
	 * GID, which is link-local, need not be an address of its interface.
	 */
	return !gid_is_link_local(&entry->gid) && !interface_find_by_address(&address);
}
