#include "soft/cm/host.h"

#include "soft/cm/connection.h"
#include "soft/cm/util.h"

#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr uint64_t ADDRESS_REQUEST_INTERVAL_NS = 250 * CM_MILLISECOND_NS;

uint64_t cm_host_read_id(void)
{
	struct stat status;

	return stat("/proc/thread-self/ns/net", &status) ? 0 : status.st_ino;
}

static bool parse_interface_address(const struct ifaddrs *interface, struct in6_addr *ip)
{
	union cm_address address;

	if (!interface->ifa_addr ||
	    !cm_address_parse(&address, interface->ifa_addr, sizeof(struct sockaddr_in6)))
		return false;
	*ip = cm_address_get_ip(&address);
	return !cm_address_is_loopback(&address);
}

/* Keeps the previous list if the new one cannot be read. */
static void reload_addresses(void)
{
	struct cm_process *process = cm_manager.process;
	struct in6_addr *addresses;
	struct ifaddrs *interfaces;
	size_t count = 0;

	if (getifaddrs(&interfaces))
		return;
	for (const struct ifaddrs *entry = interfaces; entry; entry = entry->ifa_next)
		count++;
	addresses = calloc(count + 1, sizeof(*addresses));
	count = 0;
	for (const struct ifaddrs *entry = interfaces; addresses && entry; entry = entry->ifa_next)
		count += parse_interface_address(entry, &addresses[count]);
	freeifaddrs(interfaces);
	if (!addresses)
		return;
	soft_read_gid_table(1, cm_manager.is_roce, &cm_manager.gid_table);
	free(cm_manager.host_addresses);
	cm_manager.host_addresses = addresses;
	cm_manager.host_address_count = count;
	cm_manager.host_addresses_expiry_ns = cm_get_time_ns() + CM_SECOND_NS;
	count = MIN(count, CM_MAX_HOST_ADDRESSES);
	memcpy(process->addresses, addresses, count * sizeof(*addresses));
	process->address_count = count;
}

void cm_host_publish_addresses(void)
{
	if (cm_get_time_ns() >= cm_manager.host_addresses_expiry_ns)
		reload_addresses();
}

static bool contains_address(const struct in6_addr *list, size_t count,
			     const union cm_address *address)
{
	struct in6_addr ip = cm_address_get_ip(address);

	for (size_t i = 0; i < count; i++)
		if (IN6_ARE_ADDR_EQUAL(&list[i], &ip))
			return true;
	return false;
}

bool cm_host_is_local(const union cm_address *address)
{
	if (cm_address_is_loopback(address))
		return true;
	cm_host_publish_addresses();
	if (contains_address(cm_manager.host_addresses, cm_manager.host_address_count, address))
		return true;
	reload_addresses();
	return contains_address(cm_manager.host_addresses, cm_manager.host_address_count, address);
}

void cm_host_serve_address_request(void)
{
	if (atomic_exchange(&cm_manager.process->are_addresses_requested, false))
		reload_addresses();
}

/* Returns the process in `slot` if it is alive and on another host, or NULL. */
static struct cm_process *get_remote_process(unsigned int slot)
{
	cm_token token = cm_segment_read_liveness(&cm_manager.segment, slot).token;
	struct cm_process *process = cm_segment_get_process(&cm_manager.segment, token);

	return process && process->host_id != cm_manager.process->host_id ? process : nullptr;
}

/* An idle listener does not notice that its host has gained or lost an address. */
static void request_addresses(void)
{
	uint64_t now_ns = cm_get_time_ns();

	if (now_ns < cm_manager.next_address_request_ns)
		return;
	cm_manager.next_address_request_ns = now_ns + ADDRESS_REQUEST_INTERVAL_NS;
	for (unsigned int slot = 0; slot < CM_MAX_PROCESSES; slot++) {
		struct cm_process *process = get_remote_process(slot);

		if (process && !atomic_exchange(&process->are_addresses_requested, true))
			cm_ring_doorbell(process);
	}
}

bool cm_host_find_remote(const union cm_address *address, uint64_t *host_id)
{
	request_addresses();
	for (unsigned int slot = 0; slot < CM_MAX_PROCESSES; slot++) {
		struct cm_process *process = get_remote_process(slot);
		size_t count = process ? process->address_count : 0;

		if (count && contains_address(process->addresses, MIN(count, CM_MAX_HOST_ADDRESSES),
					      address)) {
			*host_id = process->host_id;
			return true;
		}
	}
	return false;
}

struct in6_addr cm_host_get_default_ip(sa_family_t family)
{
	for (size_t i = 0; i < cm_manager.host_address_count; i++)
		if (IN6_IS_ADDR_V4MAPPED(&cm_manager.host_addresses[i]) == (family == AF_INET))
			return cm_manager.host_addresses[i];
	return in6addr_any;
}

static bool parse_route(struct nlmsghdr *reply, ssize_t size, struct in6_addr *source_ip)
{
	int remaining_size;

	if (size < (ssize_t)NLMSG_SPACE(sizeof(struct rtmsg)) || reply->nlmsg_len > (size_t)size ||
	    reply->nlmsg_type != RTM_NEWROUTE)
		return false;
	remaining_size = RTM_PAYLOAD(reply);
	for (struct rtattr *attribute = RTM_RTA(NLMSG_DATA(reply));
	     RTA_OK(attribute, remaining_size); attribute = RTA_NEXT(attribute, remaining_size)) {
		size_t address_size = RTA_PAYLOAD(attribute);

		if (attribute->rta_type != RTA_PREFSRC || address_size > sizeof(*source_ip))
			continue;
		*source_ip = (struct in6_addr){ .s6_addr32[2] = htonl(0xffff) };
		memcpy(source_ip->s6_addr + sizeof(*source_ip) - address_size, RTA_DATA(attribute),
		       address_size);
		return true;
	}
	return false;
}

bool cm_host_find_route(const union cm_address *destination, struct in6_addr *source_ip)
{
	struct in6_addr ip = cm_address_get_ip(destination);
	size_t ip_size = destination->family == AF_INET ? sizeof(struct in_addr) : sizeof(ip);
	struct {
		struct nlmsghdr header;
		struct rtmsg route;
		struct rtattr attribute;
		uint8_t ip[sizeof(ip)];
	} request = {
		.header = { NLMSG_SPACE(sizeof(struct rtmsg)) + RTA_LENGTH(ip_size), RTM_GETROUTE,
			    NLM_F_REQUEST },
		.route = { .rtm_family = destination->family, .rtm_dst_len = 8 * ip_size },
		.attribute = { RTA_LENGTH(ip_size), RTA_DST },
	};
	struct nlmsghdr reply[64];
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	bool has_route;

	if (fd < 0)
		return false;
	memcpy(request.ip, ip.s6_addr + sizeof(ip) - ip_size, ip_size);
	has_route = send(fd, &request, request.header.nlmsg_len, 0) > 0 &&
		    parse_route(reply, recv(fd, reply, sizeof(reply), MSG_DONTWAIT), source_ip);
	close(fd);
	return has_route;
}
