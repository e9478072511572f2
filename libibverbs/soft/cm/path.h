/* The mapping from socket addresses to the devices' LIDs and GIDs. */
#ifndef SOFT_CM_PATH_H
#define SOFT_CM_PATH_H

#include "soft/cm/state.h"

/* Selects the device and GID for the id's source address. Returns 0 or EADDRNOTAVAIL. */
int cm_path_bind_device(struct cm_id *id);

/* Also sets the LID and GID of the id's destination. Returns 0 or an errno value. */
int cm_path_resolve_destination(struct cm_id *id);

/* Returns whether `understudy soft set-port` has taken down the port at either end. */
bool cm_path_is_down(const struct cm_id *id);

struct ib_uverbs_ah_attr cm_path_get_peer_ah_attr(const struct cm_id *id);

/* Returns the address vector of a multicast group. A wildcard `group` gets a new MGID. */
struct ib_uverbs_ah_attr cm_path_get_group_ah_attr(const struct cm_id *id,
						   const union cm_address *group);

#endif
