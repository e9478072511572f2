#include "soft/core/context.h"

#include "soft/base/explain.h"

const uint32_t object_limits[OBJECT_TYPE_COUNT] = {
	[OBJECT_QP] = QUEUE_INDEX_COUNT - 1,
	[OBJECT_MW] = MKEY_INDEX_COUNT / 4,
	[OBJECT_MR] = MKEY_INDEX_COUNT / 4 * 3 - 1,
	[OBJECT_AH] = 1 << 20,
	[OBJECT_SRQ] = QUEUE_INDEX_COUNT - 1,
	[OBJECT_CQ] = 1 << 16,
	[OBJECT_XRCD] = 1 << 16,
	[OBJECT_PD] = 1 << 16,
};

static const char *const object_names[OBJECT_TYPE_COUNT] = {
	[OBJECT_QP] = "QP",   [OBJECT_MW] = "MW", [OBJECT_MR] = "MR",	  [OBJECT_AH] = "AH",
	[OBJECT_SRQ] = "SRQ", [OBJECT_CQ] = "CQ", [OBJECT_XRCD] = "XRCD", [OBJECT_PD] = "PD",
};

static void adjust_parent_references(const struct soft_object *object, int change)
{
	for (size_t i = 0; i < ARRAY_SIZE(object->parents); i++)
		if (object->parents[i])
			object->parents[i]->reference_count += change;
}

/* A PD is only a number, so a child may use its parent's, as librdmacm does. */
static bool has_inherited_parent(const struct soft_object *object)
{
	for (size_t i = 0; i < ARRAY_SIZE(object->parents); i++)
		if (object->parents[i] && object->parents[i]->type != OBJECT_PD &&
		    object->parents[i]->node->is_inherited)
			return true;
	return false;
}

int object_register(struct soft_context *context, enum object_type type, struct soft_object *object,
		    void *verbs_object)
{
	struct soft_node *node = context->node;
	bool is_below_limit;

	if (has_inherited_parent(object))
		return verb_explain_entry_error(EIO);
	object->verbs_object = verbs_object;
	object->node = node;
	object->type = type;
	pthread_mutex_lock(&node->control_lock);
	is_below_limit = node->object_counts[type] < object_limits[type];
	if (is_below_limit) {
		node->object_counts[type]++;
		list_append(&context->objects[type], &object->link);
		adjust_parent_references(object, 1);
	}
	pthread_mutex_unlock(&node->control_lock);
	if (is_below_limit)
		return 0;
	return soft_reject(ENOMEM, "object_limit", "the process already has {max} {object}s",
			   AS_DECIMAL(max, object_limits[type]),
			   AS_TEXT(object, object_names[type]));
}

bool object_try_reference(struct soft_object *object)
{
	int count = LOAD(object->reference_count);

	while (count >= 0 &&
	       !atomic_compare_exchange_weak(&object->reference_count, &count, count + 1))
		continue;
	return count >= 0;
}

bool object_block_references(struct soft_object *object)
{
	int no_references = 0;

	return atomic_compare_exchange_strong(&object->reference_count, &no_references, -1);
}

int object_unregister(struct soft_context *context, enum object_type type,
		      struct soft_object *object)
{
	if (!object_block_references(object) && !context->is_closing)
		return set_errno_and_return(EBUSY);
	pthread_mutex_lock(&context->node->control_lock);
	context->node->object_counts[type]--;
	list_remove(&object->link);
	pthread_mutex_unlock(&context->node->control_lock);
	return 0;
}

void object_release_parents(const struct soft_object *object)
{
	adjust_parent_references(object, -1);
}

int object_remove(struct soft_context *context, enum object_type type, struct soft_object *object)
{
	int err = object_unregister(context, type, object);

	if (!err)
		object_release_parents(object);
	return err;
}
