/* Sets of node slots in shared memory. */
#ifndef SOFT_SHM_NODE_BITMAP_H
#define SOFT_SHM_NODE_BITMAP_H

#include "soft/shm/shm_layout.h"

static inline void node_bitmap_add(struct node_bitmap *bitmap, unsigned int slot)
{
	bitmap->words[slot / 32] |= 1U << slot % 32;
}

static inline void node_bitmap_remove(struct node_bitmap *bitmap, unsigned int slot)
{
	if (LOAD(bitmap->words[slot / 32]) & 1U << slot % 32)
		bitmap->words[slot / 32] &= ~(1U << slot % 32);
}

/* Returns the first member from `slot` on, or NODE_SLOT_COUNT. */
static inline unsigned int node_bitmap_find_next(const struct node_bitmap *bitmap,
						 unsigned int slot)
{
	for (; slot < NODE_SLOT_COUNT; slot = (slot | 31) + 1) {
		uint32_t remaining_bits = LOAD(bitmap->words[slot / 32]) >> slot % 32;

		if (remaining_bits)
			return slot + __builtin_ctz(remaining_bits);
	}
	return NODE_SLOT_COUNT;
}

#endif
