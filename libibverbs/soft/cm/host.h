/* Hosts and their IP addresses. A host is a network namespace. */
#ifndef SOFT_CM_HOST_H
#define SOFT_CM_HOST_H

#include "soft/cm/address.h"

/* Returns the ID of the calling process's host. */
uint64_t cm_host_read_id(void);

/* Publishes this host's addresses to the fabric, unless that was done in the last second. */
void cm_host_publish_addresses(void);

bool cm_host_is_local(const union cm_address *address);

/* Publishes this host's addresses if another host has asked for them. */
void cm_host_serve_address_request(void);

/* Finds another host that has published `address`, and asks the hosts to publish again. */
bool cm_host_find_remote(const union cm_address *address, uint64_t *host_id);

/* Returns whether the kernel has a route, and sets `source_ip` to its source address. */
bool cm_host_find_route(const union cm_address *destination, struct in6_addr *source_ip);

/* Returns this host's first address of `family` that is not a loopback address, or a wildcard. */
struct in6_addr cm_host_get_default_ip(sa_family_t family);

#endif
