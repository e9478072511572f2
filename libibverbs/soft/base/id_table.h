/*
 * Objects by index. Lookups need only an RCU read-side section; the caller serializes changes. Free
 * indexes are reused in FIFO order, and index 0 is never allocated.
 */
#ifndef SOFT_BASE_ID_TABLE_H
#define SOFT_BASE_ID_TABLE_H

#include "soft/base/compiler.h"

#include <stdint.h>

struct id_table {
	_Atomic(void *) *objects; /* `capacity` entries, so that the array never moves */
	uint32_t capacity;
	_Atomic uint32_t size; /* the indexes below this have a slot */
	struct id_slot {
		uint32_t next_free;
		uint8_t generation; /* counts the allocations of this index */
	} *slots;
	uint32_t first_free, last_free;
};

/* `capacity` is a power of two. Returns 0 or ENOMEM. */
int id_table_init(struct id_table *table, uint32_t capacity);
void id_table_destroy(struct id_table *table);

/* Reserves an index, whose object stays NULL until id_table_set(). Returns 0 or ENOMEM. */
int id_table_allocate(struct id_table *table, uint32_t *index);

/* The object at `index` must be NULL. */
void id_table_free(struct id_table *table, uint32_t index);

static inline void id_table_set(struct id_table *table, uint32_t index, void *object)
{
	STORE(table->objects[index], object);
}

static inline void *id_table_get(const struct id_table *table, uint32_t index)
{
	return index < table->capacity ? LOAD(table->objects[index]) : nullptr;
}

#endif
