#include "soft/shm/shared_object.h"

#include "soft/base/clock.h"
#include "soft/base/explain.h"
#include "soft/base/spinlock.h"
#include "soft/shm/node_bitmap.h"

#include <string.h>

constexpr uint64_t LOCK_TIMEOUT_NS = 10 * NS_PER_S;

int shared_object_lock_table(const struct fabric *fabric)
{
	_Atomic uint32_t *lock_owner = &fabric->table->xrc_lock_owner;
	uint64_t deadline_ns = get_time_ns() + LOCK_TIMEOUT_NS;

	for (unsigned int attempt_count = 0;; back_off(&attempt_count)) {
		uint32_t owner_id = LOAD(*lock_owner);

		if ((!owner_id || !fabric_probe_node(fabric, owner_id)) &&
		    atomic_compare_exchange_strong(lock_owner, &owner_id, fabric->node_id))
			return 0;
		if (get_time_ns() > deadline_ns)
			return soft_reject(ETIMEDOUT, "xrc_table_locked",
					   "process {pid} is stopped while it opens an XRC object",
					   AS_DECIMAL(pid, fabric_get_node(fabric, owner_id)->pid));
	}
}

void shared_object_unlock_table(const struct fabric *fabric)
{
	STORE(fabric->table->xrc_lock_owner, 0);
}

unsigned int shared_object_find_user(const struct fabric *fabric,
				     const struct shared_object *object, unsigned int slot)
{
	for (; (slot = node_bitmap_find_next(&object->references, slot)) < NODE_SLOT_COUNT;
	     slot++) {
		uint32_t node_id = fabric_get_live_node_id(fabric, slot);

		if (node_id && fabric_probe_node(fabric, node_id))
			break;
	}
	return slot;
}

int shared_object_find_by_name(const struct fabric *fabric, const struct shared_object *objects,
			       int object_count, const uint64_t name[static 3])
{
	for (int index = 0; index < object_count; index++)
		if (!memcmp(objects[index].name, name, sizeof(objects->name)) &&
		    shared_object_is_referenced(fabric, &objects[index]))
			return index;
	return -1;
}

int shared_object_find_unused(const struct fabric *fabric, const struct shared_object *objects,
			      int object_count)
{
	for (int index = 0; index < object_count; index++)
		if (!shared_object_is_referenced(fabric, &objects[index]))
			return index;
	return -1;
}
