#include "soft/cm/handle.h"

#include <errno.h>
#include <stdlib.h>

int cm_handle_allocate(struct cm_handle_table *table, void *object, uint32_t *handle)
{
	if (!table->objects)
		table->objects = calloc(CM_MAX_HANDLES, sizeof(*table->objects));
	if (!table->objects || table->count == CM_MAX_HANDLES)
		return ENOMEM;
	do
		*handle = table->next_handle++ % CM_MAX_HANDLES;
	while (table->objects[*handle]);
	table->objects[*handle] = object;
	table->count++;
	return 0;
}

void cm_handle_release(struct cm_handle_table *table, uint32_t handle)
{
	table->objects[handle] = nullptr;
	table->count--;
}

void *cm_handle_get_object(const struct cm_handle_table *table, uint32_t handle)
{
	return table->objects && handle < CM_MAX_HANDLES ? table->objects[handle] : nullptr;
}
