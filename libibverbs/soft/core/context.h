/* An open device, and the bookkeeping that all its objects share. */
#ifndef SOFT_CORE_CONTEXT_H
#define SOFT_CORE_CONTEXT_H

#include "provider/context.h"
#include "soft/core/opcode.h"
#include "soft/core/section.h"
#include "soft/shm/port.h"

enum {
	COMPLETION_VECTOR_COUNT = 4,
	MAX_QUEUE_DEPTH = 1 << 15,
	MAX_CQE = (1 << 22) - 1,
	MAX_INLINE_DATA = 1024,
	MAX_RD_ATOMIC = 16,
	MAX_MCAST_GROUPS = 256,
	MAX_MCAST_QP_ATTACH = 256,
	ROCE_ADDRESS_COUNT = 1 << 14, /* see path.h */
};

constexpr uint64_t MAX_MR_SIZE = 1ULL << 40;

extern const uint32_t object_limits[OBJECT_TYPE_COUNT];

/* An object has one for each kind of event that it can raise, so raising never allocates. */
struct event {
	struct list link;
	int fd;
	void *element;
	enum ibv_event_type type;
	uint32_t pending_count, delivered_count;
};

struct soft_context {
	struct verbs_context verbs;
	struct soft_node *_Atomic node; /* see process_adopt_context() */
	uint8_t device_index;
	bool is_roce, is_closing;
	_Atomic uint32_t roce_addresses[ROCE_ADDRESS_COUNT / 32]; /* bitmap of the port's GIDs */

	struct spinlock event_lock;
	struct list events; /* that wait to be read, from any of the context's descriptors */
	struct event port_events[2];

	/* These need the node's control_lock. */
	struct list link;
	struct list objects[OBJECT_TYPE_COUNT];
	uint32_t port_transition_count; /* the last one reported */
	struct soft_gid_table gid_table;
	uint64_t gid_table_time_ns;
};

enum { MAX_OBJECT_PARENTS = 4 };

struct soft_object {
	struct list link;
	void *verbs_object;
	struct soft_node *node; /* the parent's, in a forked child */
	enum object_type type;
	atomic_int reference_count; /* negative once it can no longer be referenced */
	struct soft_object *parents[MAX_OBJECT_PARENTS]; /* those that it references, or NULL */
};

static inline struct soft_context *to_soft_context(const struct ibv_context *context)
{
	return container_of(context, struct soft_context, verbs.context);
}

static inline struct soft_node *get_soft_node(const struct ibv_context *context)
{
	return to_soft_context(context)->node;
}

/* Returns the LID that the device has on InfiniBand, from which its GUID is derived. */
static inline uint16_t context_get_lid(const struct soft_context *context)
{
	return context->device_index + 1;
}

/* Adds `object` to the context, and references its `parents`. Returns 0, EIO or ENOMEM. */
int object_register(struct soft_context *context, enum object_type type, struct soft_object *object,
		    void *verbs_object);

/* Returns EBUSY while `object` is referenced. Its parents stay referenced. */
int object_unregister(struct soft_context *context, enum object_type type,
		      struct soft_object *object);
void object_release_parents(const struct soft_object *object);

/* Both steps, for an object that no section can find. */
int object_remove(struct soft_context *context, enum object_type type, struct soft_object *object);

/* Fails once object_block_references() has succeeded, which fails while there are references. */
bool object_try_reference(struct soft_object *object);
bool object_block_references(struct soft_object *object);

#endif
