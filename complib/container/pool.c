/* The allocator that all four pool types use. */
#include <complib/cl_qcomppool.h>
#include <stdckdint.h>

#include <stdlib.h>

#include "container/block.h"
#include "internal/util.h"

void cl_qcpool_construct(cl_qcpool_t *pool)
{
	*pool = (cl_qcpool_t){ .state = CL_UNINITIALIZED };
}

/* Stores `sizes`, each rounded up to the pointer size, followed by `count` pointer slots. */
static cl_status_t set_components(cl_qcpool_t *pool, const size_t *sizes, uint32_t count)
{
	size_t *rounded = calloc(count, sizeof(size_t) + sizeof(void *)), total = 0;

	if (!rounded)
		return CL_INSUFFICIENT_MEMORY;
	pool->num_components = count;
	pool->component_sizes = rounded;
	pool->p_components = (void **)(rounded + count);
	for (uint32_t i = 0; i < count; i++) {
		rounded[i] = sizes[i];
		if (!block_round_up(&rounded[i], sizeof(void *)) ||
		    ckd_add(&total, total, rounded[i]))
			return CL_INSUFFICIENT_MEMORY;
	}
	return CL_SUCCESS;
}

cl_status_t cl_qcpool_init(cl_qcpool_t *pool, size_t min, size_t max, size_t step,
			   const size_t *sizes, uint32_t count, cl_pfn_qcpool_init_t init,
			   cl_pfn_qcpool_dtor_t fini, const void *context)
{
	cl_status_t status;

	cl_qcpool_construct(pool);
	if (!count || (max && max < min) ||
	    (!init && (count > 1 || sizes[0] < sizeof(cl_pool_item_t))))
		return CL_INVALID_SETTING;
	*pool = (cl_qcpool_t){
		.max_objects = max ?: SIZE_MAX,
		.grow_size = step,
		.pfn_init = init,
		.pfn_dtor = fini,
		.context = context,
		.state = CL_INITIALIZED,
	};
	cl_qlist_init(&pool->free_list);
	cl_qlist_init(&pool->alloc_list);
	status = set_components(pool, sizes, count);
	if (!status && min)
		status = cl_qcpool_grow(pool, min);
	if (status)
		cl_qcpool_destroy(pool);
	return status;
}

void cl_qcpool_destroy(cl_qcpool_t *pool)
{
	if (cl_is_qcpool_inited(pool)) {
		while (pool->pfn_dtor && cl_qcpool_count(pool))
			pool->pfn_dtor(cl_qcpool_get(pool), (void *)pool->context);
		block_free_all(&pool->alloc_list);
		free(pool->component_sizes);
	}
	cl_qcpool_construct(pool);
}

/* Calls `pfn_init` on the object at `memory`. If that fails, calls `pfn_dtor` on the item. */
static cl_status_t init_object(cl_qcpool_t *pool, char *memory, cl_pool_item_t **item)
{
	void *context = (void *)pool->context;
	cl_status_t status;

	for (uint32_t i = 0; i < pool->num_components; i++) {
		pool->p_components[i] = memory;
		memory += pool->component_sizes[i];
	}
	*item = nullptr;
	status = pool->pfn_init(pool->p_components, pool->num_components, context, item);
	if (!*item)
		return status ?: CL_INVALID_SETTING;
	if (status && pool->pfn_dtor)
		pool->pfn_dtor(*item, context);
	return status;
}

cl_status_t cl_qcpool_grow(cl_qcpool_t *pool, size_t count)
{
	size_t max_new_objects = pool->max_objects - pool->num_objects, size = 0;
	char *memory;

	count = MIN(count, max_new_objects);
	for (uint32_t i = 0; i < pool->num_components; i++)
		size += pool->component_sizes[i];
	memory = max_new_objects ? block_allocate(&pool->alloc_list, count, size) : nullptr;
	if (!memory)
		return CL_INSUFFICIENT_MEMORY;
	for (; count; count--, memory += size) {
		cl_pool_item_t *item = (cl_pool_item_t *)memory;
		cl_status_t status = pool->pfn_init ? init_object(pool, memory, &item) : CL_SUCCESS;

		if (status)
			return status;
		cl_qcpool_put(pool, item);
		pool->num_objects++;
	}
	return CL_SUCCESS;
}

/* Grows an empty pool. A failed cl_qcpool_grow may still have added some objects. */
static bool grow_empty_pool(cl_qcpool_t *pool)
{
	if (pool->grow_size)
		cl_qcpool_grow(pool, pool->grow_size);
	return cl_qcpool_count(pool);
}

/* The free list must not be empty. Its sentinel precedes the item, which saves a dependent load. */
static cl_pool_item_t *remove_first_item(cl_qcpool_t *pool)
{
	cl_list_item_t *sentinel = &pool->free_list.end, *item = sentinel->p_next;
	cl_list_item_t *next = item->p_next;

	sentinel->p_next = next;
	next->p_prev = sentinel;
	pool->free_list.count--;
	return (cl_pool_item_t *)item;
}

/* Not inlined, so that cl_qcpool_get needs no stack frame. */
[[gnu::cold, gnu::noinline]] static cl_pool_item_t *grow_and_get_item(cl_qcpool_t *pool)
{
	return grow_empty_pool(pool) ? remove_first_item(pool) : nullptr;
}

cl_pool_item_t *cl_qcpool_get(cl_qcpool_t *pool)
{
	return cl_qcpool_count(pool) ? remove_first_item(pool) : grow_and_get_item(pool);
}

/* Exported, but not declared in a public header. */
cl_pool_item_t *cl_qcpool_get_tail(cl_qcpool_t *pool);

cl_pool_item_t *cl_qcpool_get_tail(cl_qcpool_t *pool)
{
	if (!cl_qcpool_count(pool) && !grow_empty_pool(pool))
		return nullptr;
	return (cl_pool_item_t *)cl_qlist_remove_tail(&pool->free_list);
}
