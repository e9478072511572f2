/* Resolves a RoCE GID to the MAC address of the next hop. */
#ifndef SYS_NEIGHBOUR_H
#define SYS_NEIGHBOUR_H

#include <infiniband/verbs.h>

enum { NO_VLAN = 0xffff };

/*
 * Waits up to three seconds for neighbour resolution. `vlan` may be NULL. Returns EINVAL if no
 * interface has the address of `source`, and EHOSTUNREACH if `destination` cannot be resolved.
 */
int neighbour_resolve(const struct ibv_gid_entry *source, const union ibv_gid *destination,
		      uint8_t mac[ETH_ALEN], uint16_t *vlan);

#endif
