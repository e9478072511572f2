/* The addresses of the software devices. They are the same in every process and on every fabric. */
#ifndef SOFT_SHM_ADDRESS_H
#define SOFT_SHM_ADDRESS_H

#include <infiniband/verbs.h>

#include <endian.h>

/* Device softN has one port, whose LID is N + 1. */
enum { SOFT_MAX_DEVICES = 16, SOFT_PORT_NUMBER = 1, SOFT_PKEY = 0xffff };

/* Returns the node and port GUID: a locally administered EUI-64 that contains "soft". */
static inline __be64 soft_make_guid(uint16_t lid)
{
	return htobe64(0x0200736f66740000 | lid);
}

/* Returns the GID at index 0. */
static inline union ibv_gid soft_make_gid(uint16_t lid)
{
	return (union ibv_gid){ .global = { htobe64(0xfe80ULL << 48), soft_make_guid(lid) } };
}

static inline bool soft_is_multicast_lid(uint16_t lid)
{
	return lid >= 0xc000 && lid != 0xffff;
}

#endif
