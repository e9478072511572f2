#include "soft/shm/port.h"

#include <internal/settings.h>

#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <string.h>

int soft_get_device_count(void)
{
	const char *text = setting_get_text("UNDERSTUDY_SOFT_DEVICES");
	unsigned long count;
	char *end;

	if (!setting_value_is_enabled(text))
		return 0;
	count = strtoul(text, &end, 10);
	if (end == text || end[strspn(end, " \t\r\n")] || count > SOFT_MAX_DEVICES)
		return -1;
	return count;
}

bool soft_is_roce_selected(void)
{
	return !strcasecmp(setting_get_text("UNDERSTUDY_SOFT_LINK") ?: "", "roce");
}

static void append_gid(struct soft_gid_table *table, union ibv_gid gid, enum ibv_gid_type type,
		       uint32_t interface_index)
{
	if (table->count == SOFT_ROCE_GID_TABLE_LENGTH)
		return;
	table->entries[table->count] = (struct ibv_gid_entry){ gid, table->count, SOFT_PORT_NUMBER,
							       type, interface_index };
	table->count++;
}

static void append_roce_gid(struct soft_gid_table *table, union ibv_gid gid,
			    uint32_t interface_index)
{
	append_gid(table, gid, IBV_GID_TYPE_ROCE_V1, interface_index);
	append_gid(table, gid, IBV_GID_TYPE_ROCE_V2, interface_index);
}

static union ibv_gid convert_address_to_gid(const struct sockaddr *address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, 0xff } };

	if (address->sa_family == AF_INET)
		memcpy(gid.raw + 12, &((const struct sockaddr_in *)address)->sin_addr, 4);
	else
		memcpy(gid.raw, &((const struct sockaddr_in6 *)address)->sin6_addr, sizeof(gid));
	return gid;
}

static void append_addresses(struct soft_gid_table *table, const struct ifaddrs *addresses,
			     int family, unsigned int loopback_flag)
{
	for (const struct ifaddrs *entry = addresses; entry; entry = entry->ifa_next)
		if (entry->ifa_addr && entry->ifa_addr->sa_family == family &&
		    (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) == (IFF_UP | loopback_flag))
			append_roce_gid(table, convert_address_to_gid(entry->ifa_addr),
					if_nametoindex(entry->ifa_name));
}

int soft_read_gid_table(uint16_t lid, bool is_roce, struct soft_gid_table *table)
{
	struct ifaddrs *addresses;

	table->count = 0;
	if (!is_roce) {
		append_gid(table, soft_make_gid(lid), IBV_GID_TYPE_IB, 0);
		return 0;
	}
	append_roce_gid(table, soft_make_gid(lid), 0);
	if (getifaddrs(&addresses))
		return errno;
	append_addresses(table, addresses, AF_INET, 0);
	append_addresses(table, addresses, AF_INET6, 0);
	append_addresses(table, addresses, AF_INET, IFF_LOOPBACK);
	append_addresses(table, addresses, AF_INET6, IFF_LOOPBACK);
	freeifaddrs(addresses);
	/* The default GID belongs to the first interface. */
	if (table->count > 2)
		table->entries[0].ndev_ifindex = table->entries[1].ndev_ifindex =
			table->entries[2].ndev_ifindex;
	return 0;
}
