/* The settings that configure the devices, and the GID table of their ports. */
#ifndef SOFT_SHM_PORT_H
#define SOFT_SHM_PORT_H

#include "soft/shm/address.h"

enum { SOFT_IB_GID_TABLE_LENGTH = 8, SOFT_ROCE_GID_TABLE_LENGTH = 64 };

/* The entries from `count` on are unused. */
struct soft_gid_table {
	unsigned int count;
	struct ibv_gid_entry entries[SOFT_ROCE_GID_TABLE_LENGTH];
};

/* Returns the value of UNDERSTUDY_SOFT_DEVICES: 0 if it is unset, and -1 if it is invalid. */
int soft_get_device_count(void);

/* Returns whether UNDERSTUDY_SOFT_LINK selects Ethernet ports. */
bool soft_is_roce_selected(void);

static inline uint32_t soft_get_port_capabilities(bool is_roce)
{
	return is_roce ? IBV_PORT_CM_SUP | IBV_PORT_IP_BASED_GIDS
		       : IBV_PORT_SYS_IMAGE_GUID_SUP | IBV_PORT_EXTENDED_SPEEDS_SUP;
}

static inline unsigned int soft_get_gid_table_length(bool is_roce)
{
	return is_roce ? SOFT_ROCE_GID_TABLE_LENGTH : SOFT_IB_GID_TABLE_LENGTH;
}

/*
 * Fills the table of the device whose LID on InfiniBand is `lid`. A RoCE port has each GID as RoCE
 * v1 and then as v2: first soft_make_gid(), then the host's IPv4, IPv6 and loopback addresses.
 * Returns 0, or the errno value of getifaddrs().
 */
int soft_read_gid_table(uint16_t lid, bool is_roce, struct soft_gid_table *table);

#endif
