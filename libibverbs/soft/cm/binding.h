/* The port table of a fabric. Each host, which is a network namespace, has its own ports. */
#ifndef SOFT_CM_BINDING_H
#define SOFT_CM_BINDING_H

#include "soft/cm/segment.h"

enum cm_binding_mode {
	CM_BINDING_EXCLUSIVE = 1,
	CM_BINDING_REUSABLE, /* shares its port with other reusable bindings */
	CM_BINDING_LISTENING,
};

/* A consistent copy of a binding. */
struct cm_binding_snapshot {
	struct cm_binding_key key;
	cm_token owner;
	enum cm_binding_mode mode;
};

/* Binds the port of `key`. Returns 0, EADDRINUSE, EADDRNOTAVAIL for a wildcard, or ENOMEM. */
int cm_binding_create(struct cm_segment *segment, cm_token owner, const struct cm_binding_key *key,
		      enum cm_binding_mode mode, struct cm_binding **binding);

/* Changes the mode, unless that conflicts with another binding. Returns as above. */
int cm_binding_set_mode(struct cm_segment *segment, struct cm_binding *binding,
			enum cm_binding_mode mode);

void cm_binding_release(struct cm_binding *binding);

/* Returns false if `binding` is free, or its owner is dead. */
bool cm_binding_read(const struct cm_segment *segment, const struct cm_binding *binding,
		     struct cm_binding_snapshot *snapshot);

/* Finds the listener that accepts requests for the host, port space and address of `key`. */
bool cm_binding_find_listener(struct cm_segment *segment, const struct cm_binding_key *key,
			      struct cm_binding_snapshot *listener);

#endif
