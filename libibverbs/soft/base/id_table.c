#include "soft/base/id_table.h"

#include <errno.h>
#include <stdlib.h>

enum { INITIAL_SIZE = 64 };

int id_table_init(struct id_table *table, uint32_t capacity)
{
	*table = (struct id_table){ calloc(capacity, sizeof(*table->objects)), capacity };
	return table->objects ? 0 : ENOMEM;
}

void id_table_destroy(struct id_table *table)
{
	free(table->objects);
	free(table->slots);
}

void id_table_free(struct id_table *table, uint32_t index)
{
	table->slots[index].next_free = 0;
	if (table->first_free)
		table->slots[table->last_free].next_free = index;
	else
		table->first_free = index;
	table->last_free = index;
}

static int grow_table(struct id_table *table)
{
	uint32_t old_size = LOAD(table->size), size = old_size ? 2 * old_size : INITIAL_SIZE;
	struct id_slot *slots = size <= table->capacity
					? reallocarray(table->slots, size, sizeof(*slots))
					: nullptr;

	if (!slots)
		return ENOMEM;
	table->slots = slots;
	for (uint32_t index = old_size ?: 1; index < size; index++) {
		slots[index].generation = 0;
		id_table_free(table, index);
	}
	STORE(table->size, size);
	return 0;
}

int id_table_allocate(struct id_table *table, uint32_t *index)
{
	if (!table->first_free && grow_table(table))
		return ENOMEM;
	*index = table->first_free;
	table->first_free = table->slots[*index].next_free;
	table->slots[*index].generation++;
	return 0;
}
