#include "soft/cm/address.h"

#include <arpa/inet.h>
#include <string.h>

size_t cm_address_get_size(sa_family_t family)
{
	switch (family) {
	case AF_INET:
		return sizeof(struct sockaddr_in);
	case AF_INET6:
		return sizeof(struct sockaddr_in6);
	case AF_IB:
		return sizeof(struct cm_sockaddr_ib);
	default:
		return 0;
	}
}

bool cm_address_parse(union cm_address *address, const void *sockaddr, size_t size)
{
	size_t required_size;

	memset(address, 0, sizeof(*address));
	memcpy(&address->family, sockaddr, sizeof(address->family));
	required_size = cm_address_get_size(address->family);
	if (!required_size || required_size > size)
		return false;
	memcpy(address, sockaddr, required_size);
	return true;
}

uint16_t cm_address_get_port(const union cm_address *address)
{
	if (address->family == AF_IB)
		return be64toh(address->ib.service_id & address->ib.service_id_mask);
	return ntohs(address->ipv4.sin_port);
}

void cm_address_set_port(union cm_address *address, uint16_t port)
{
	if (address->family == AF_IB) {
		address->ib.service_id &= ~htobe64(UINT16_MAX);
		address->ib.service_id |= htobe64(port);
		address->ib.service_id_mask = UINT64_MAX;
	} else {
		address->ipv4.sin_port = htons(port);
	}
}

struct in6_addr cm_address_get_ip(const union cm_address *address)
{
	in_addr_t ipv4 = address->ipv4.sin_addr.s_addr;

	if (address->family == AF_INET)
		return (struct in6_addr){ .s6_addr32 = { 0, 0, ipv4 ? htonl(0xffff) : 0, ipv4 } };
	return address->family == AF_IB ? address->ib.gid : address->ipv6.sin6_addr;
}

void cm_address_set_ip(union cm_address *address, const struct in6_addr *ip)
{
	if (address->family == AF_INET)
		address->ipv4.sin_addr.s_addr = ip->s6_addr32[3];
	else if (address->family == AF_IB)
		address->ib.gid = *ip;
	else
		address->ipv6.sin6_addr = *ip;
}

bool cm_address_is_wildcard(const union cm_address *address)
{
	struct in6_addr ip = cm_address_get_ip(address);

	return IN6_IS_ADDR_UNSPECIFIED(&ip);
}

bool cm_address_is_loopback(const union cm_address *address)
{
	struct in6_addr ip = cm_address_get_ip(address);

	return IN6_IS_ADDR_V4MAPPED(&ip) ? ip.s6_addr[12] == IN_LOOPBACKNET
					 : IN6_IS_ADDR_LOOPBACK(&ip);
}

bool cm_address_is_multicast(const union cm_address *address)
{
	struct in6_addr ip = cm_address_get_ip(address);

	return IN6_IS_ADDR_V4MAPPED(&ip) ? IN_MULTICAST(ntohl(ip.s6_addr32[3]))
					 : IN6_IS_ADDR_MULTICAST(&ip);
}

const char *cm_address_format(const union cm_address *address, char text[static INET6_ADDRSTRLEN])
{
	struct in6_addr ip = cm_address_get_ip(address);

	if (address->family == AF_INET)
		return inet_ntop(AF_INET, &address->ipv4.sin_addr, text, INET6_ADDRSTRLEN);
	return inet_ntop(AF_INET6, &ip, text, INET6_ADDRSTRLEN);
}
