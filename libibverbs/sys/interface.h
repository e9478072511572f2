/* Relates RoCE GIDs to the network interfaces of the caller's network namespace. */
#ifndef SYS_INTERFACE_H
#define SYS_INTERFACE_H

#include <infiniband/verbs.h>

#include <netinet/in.h>

struct address {
	uint8_t family;
	uint8_t size;
	uint8_t bytes[16];
};

union socket_address {
	struct sockaddr generic;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static inline bool gid_is_link_local(const union ibv_gid *gid)
{
	return gid->raw[0] == 0xfe && (gid->raw[1] & 0xc0) == 0x80;
}

struct address gid_to_address(const union ibv_gid *gid);

/* Returns the index of the interface that has `address`, 0 if none has it, or -1 on failure. */
int interface_find_by_address(const struct address *address);

/*
 * Returns true if `entry`, from a kernel device's GID table, belongs to an interface in another
 * network namespace. By default, that table shows the entries of all namespaces.
 */
bool interface_is_in_other_namespace(const struct ibv_gid_entry *entry);

#endif
