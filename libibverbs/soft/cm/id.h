/* The lifetime of ids and channels. */
#ifndef SOFT_CM_ID_H
#define SOFT_CM_ID_H

#include "soft/cm/state.h"

#include <infiniband/verbs.h>

/* Creates an idle id. `channel` is NULL for a passive id. Returns 0 or ENOMEM. */
int cm_id_create(struct cm_channel *channel, uint16_t port_space, uint8_t qp_type,
		 struct cm_id **id);

/* Frees the id with its port, groups and undelivered requests. Its peer sees it leave. */
void cm_id_destroy(struct cm_id *id);

/* Makes `id` one side of the record `index`, which this process owns, and reverses that. */
void cm_id_attach_connection(struct cm_id *id, uint32_t index, enum cm_side side);
void cm_id_release_connection(struct cm_id *id);

void cm_group_destroy(struct cm_group *group);

/* Frees the channels whose descriptors are unregistered, with their ids. */
void cm_destroy_closed_channels(void);

static inline bool cm_id_is_datagram(const struct cm_id *id)
{
	return id->qp_type == IBV_QPT_UD;
}

#endif
