/*
 * Address vectors. Packets are routed by QP number; their addresses only decide whether the
 * responder accepts them. On RoCE, a hash of each GID and its type takes the place of the LID.
 */
#ifndef SOFT_CORE_PATH_H
#define SOFT_CORE_PATH_H

#include "soft/core/context.h"

enum path_type {
	PATH_UNICAST,
	PATH_MULTICAST,
	PATH_UNKNOWN_LID,
	PATH_WRONG_GID,
	PATH_MULTICAST_WITHOUT_GRH,
};

struct path {
	uint64_t mcast_group_id;
	uint16_t slid, dlid;
	uint8_t sl;
	uint8_t type; /* enum path_type */
	bool has_grh;
	alignas(4) uint8_t grh[GRH_SIZE]; /* without the length and the checksum */
};

/* Validates and converts `attr`, in a control verb. Returns 0 or an errno value. */
int path_resolve(struct soft_context *context, const struct ibv_ah_attr *attr, struct path *path);

/* Explains why the packets of QP `qp_num` cannot be delivered along `path`. */
SLOW_PATH void path_explain_unreachable(const struct path *path, uint32_t qp_num);

/* Writes the GRH_SIZE bytes that precede the payload of the datagram `header`. */
void path_write_grh(const struct path *path, const struct packet_header *header, uint8_t *grh);

/* Returns the ID of a multicast group, or 0 if `gid` and `lid` are not multicast addresses. */
uint64_t path_get_mcast_group_id(const struct soft_context *context, const union ibv_gid *gid,
				 uint16_t lid);

/* Returns whether a datagram's `dlid` is one of the GIDs of a RoCE port. */
bool path_is_local_roce_address(const struct soft_context *context, uint16_t dlid);

/* Reads the host's addresses. Needs control_lock once the context has a node. */
int path_refresh_gid_table(struct soft_context *context);

/* Copies the port's GID table, in a control verb. Returns 0 or an errno value. */
int path_read_gid_table(struct soft_context *context, struct soft_gid_table *table);

#endif
