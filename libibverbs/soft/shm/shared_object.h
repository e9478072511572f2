/* XRC domains and XRC receive QPs, which exist while any live node references them. */
#ifndef SOFT_SHM_SHARED_OBJECT_H
#define SOFT_SHM_SHARED_OBJECT_H

#include "soft/shm/fabric.h"

/*
 * Serializes creating and opening these objects, in all nodes. The lock of a dead node is taken
 * over. Returns 0, or ETIMEDOUT if a stopped node keeps it.
 */
int shared_object_lock_table(const struct fabric *fabric);
void shared_object_unlock_table(const struct fabric *fabric);

/* Returns the first slot from `slot` on whose live node references `object`, or NODE_SLOT_COUNT. */
unsigned int shared_object_find_user(const struct fabric *fabric,
				     const struct shared_object *object, unsigned int slot);

static inline bool shared_object_is_referenced(const struct fabric *fabric,
					       const struct shared_object *object)
{
	return shared_object_find_user(fabric, object, 0) < NODE_SLOT_COUNT;
}

/* Returns the index of the referenced object called `name`, or -1. Needs the lock. */
int shared_object_find_by_name(const struct fabric *fabric, const struct shared_object *objects,
			       int object_count, const uint64_t name[static 3]);

/* Returns the index of an unreferenced object, or -1. Needs the lock. */
int shared_object_find_unused(const struct fabric *fabric, const struct shared_object *objects,
			      int object_count);

#endif
