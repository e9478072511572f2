/* Overflow-checked allocation for the containers. A failed call has no side effects. */
#ifndef CONTAINER_BLOCK_H
#define CONTAINER_BLOCK_H

#include <complib/cl_qlist.h>
#include <stdckdint.h>

/*
 * Allocates `count` zeroed elements of `size` bytes, valid until block_free_all(blocks). Returns
 * NULL on failure.
 */
void *block_allocate(cl_qlist_t *blocks, size_t count, size_t size);
void block_free_all(cl_qlist_t *blocks);

/*
 * Grows `array` from `count` to `new_count` pointers, and sets the new ones to NULL. Returns its
 * new address, or NULL on failure.
 */
void *block_extend_pointers(void *array, size_t count, size_t new_count);

/*
 * Returns the smallest multiple of `step` that is at least `size` and at least 1.5 * `capacity`, so
 * that appending takes amortised constant time. On overflow, or if `step` is 0, returns SIZE_MAX,
 * for which the allocators above fail.
 */
size_t block_get_next_capacity(size_t capacity, size_t size, size_t step);

/* Rounds `*size` up to a multiple of `unit`. Returns false on overflow. */
static inline bool block_round_up(size_t *size, size_t unit)
{
	return !ckd_add(size, *size, (unit - *size % unit) % unit);
}

#endif
