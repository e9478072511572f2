#include "container/block.h"

#include <stdckdint.h>
#include <stdlib.h>

#include "internal/util.h"

struct block {
	cl_list_item_t link;
	max_align_t elements[];
};

void *block_allocate(cl_qlist_t *blocks, size_t count, size_t size)
{
	struct block *block;
	size_t bytes;

	if (ckd_mul(&bytes, count, size) || bytes > PTRDIFF_MAX - sizeof(*block))
		return nullptr;
	block = calloc(1, sizeof(*block) + bytes);
	if (!block)
		return nullptr;
	cl_qlist_insert_tail(blocks, &block->link);
	return block->elements;
}

void block_free_all(cl_qlist_t *blocks)
{
	for (cl_list_item_t *link = cl_qlist_head(blocks), *next; link != &blocks->end;
	     link = next) {
		next = link->p_next;
		free(link);
	}
	cl_qlist_remove_all(blocks);
}

void *block_extend_pointers(void *array, size_t count, size_t new_count)
{
	void **extended;

	if (new_count > PTRDIFF_MAX / sizeof(*extended))
		return nullptr;
	extended = realloc(array, new_count * sizeof(*extended));
	if (extended)
		memset(extended + count, 0, (new_count - count) * sizeof(*extended));
	return extended;
}

size_t block_get_next_capacity(size_t capacity, size_t size, size_t step)
{
	size_t next = MAX(size, capacity + capacity / 2);

	return step && block_round_up(&next, step) ? next : SIZE_MAX;
}
