/* Socket addresses of the three families that the connection manager accepts. */
#ifndef SOFT_CM_ADDRESS_H
#define SOFT_CM_ADDRESS_H

#include "soft/cm/abi.h"

union cm_address {
	alignas(8) sa_family_t family;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
	struct cm_sockaddr_ib ib;
};

/* Returns the size of the family's sockaddr, or 0 for another family. */
size_t cm_address_get_size(sa_family_t family);

/* Copies a sockaddr. Returns false if its family is unknown or needs more than `size` bytes. */
bool cm_address_parse(union cm_address *address, const void *sockaddr, size_t size);

/* Ports are in host byte order. That of an AF_IB address is the low 16 bits of its service ID. */
uint16_t cm_address_get_port(const union cm_address *address);
void cm_address_set_port(union cm_address *address, uint16_t port);

/* The IPv6 address, the IPv4-mapped address or the GID. A wildcard is all zeroes in any family. */
struct in6_addr cm_address_get_ip(const union cm_address *address);
void cm_address_set_ip(union cm_address *address, const struct in6_addr *ip);

bool cm_address_is_wildcard(const union cm_address *address);
bool cm_address_is_loopback(const union cm_address *address);
bool cm_address_is_multicast(const union cm_address *address);

/* Formats the address without its port. Returns `text`. */
const char *cm_address_format(const union cm_address *address, char text[static INET6_ADDRSTRLEN]);

#endif
