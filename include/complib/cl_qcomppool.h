/* A pool of objects with several components, one of which embeds a cl_pool_item_t. */
#ifndef _CL_QUICK_COMPOSITE_POOL_H_
#define _CL_QUICK_COMPOSITE_POOL_H_

#include <complib/cl_qlist.h>

BEGIN_C_DECLS

typedef struct _cl_pool_item {
	cl_list_item_t list_item;
} cl_pool_item_t;

/* The header that precedes each object of a cl_pool_t or cl_cpool_t. */
typedef struct _cl_pool_obj {
	cl_pool_item_t pool_item;
	const void *p_object;
} cl_pool_obj_t;

/* Initialises a new, zeroed object, and stores the address of its pool item in `*item`. */
typedef cl_status_t (*cl_pfn_qcpool_init_t)(void **components, uint32_t count, void *context,
					    cl_pool_item_t **item);
typedef void (*cl_pfn_qcpool_dtor_t)(const cl_pool_item_t *item, void *context);

typedef struct _cl_qcpool {
	uint32_t num_components;
	size_t *component_sizes;
	void **p_components;
	size_t num_objects;
	size_t max_objects;
	size_t grow_size;
	cl_pfn_qcpool_init_t pfn_init;
	cl_pfn_qcpool_dtor_t pfn_dtor;
	const void *context;
	cl_qlist_t free_list;
	cl_qlist_t alloc_list;
	cl_state_t state;
} cl_qcpool_t;

void cl_qcpool_construct(cl_qcpool_t *pool);

/*
 * Allocates `min` objects, and `step` more whenever the pool is empty, up to `max` (0 for no
 * limit). Without `init` there must be one component, which begins with the item. `fini` may be
 * NULL.
 */
cl_status_t cl_qcpool_init(cl_qcpool_t *pool, size_t min, size_t max, size_t step,
			   const size_t *sizes, uint32_t count, cl_pfn_qcpool_init_t init,
			   cl_pfn_qcpool_dtor_t fini, const void *context);

/* Frees every object, but calls `fini` only for those that are in the pool. */
void cl_qcpool_destroy(cl_qcpool_t *pool);

cl_status_t cl_qcpool_grow(cl_qcpool_t *pool, size_t count);

/* Returns the most recently freed object, or NULL if the pool is empty and cannot grow. */
cl_pool_item_t *cl_qcpool_get(cl_qcpool_t *pool);

static inline uint32_t cl_is_qcpool_inited(const cl_qcpool_t *pool)
{
	return pool->state == CL_INITIALIZED;
}

/* Returns the number of free objects. */
static inline size_t cl_qcpool_count(cl_qcpool_t *pool)
{
	return pool->free_list.count;
}

static inline void cl_qcpool_put(cl_qcpool_t *pool, cl_pool_item_t *item)
{
	cl_qlist_insert_head(&pool->free_list, &item->list_item);
}

static inline void cl_qcpool_put_list(cl_qcpool_t *pool, cl_qlist_t *items)
{
	cl_qlist_insert_list_head(&pool->free_list, items);
}

static inline void *__cl_qcpool_get_object(cl_qcpool_t *pool)
{
	cl_pool_obj_t *header = (cl_pool_obj_t *)cl_qcpool_get(pool);

	return header ? (void *)header->p_object : NULL;
}

static inline void __cl_qcpool_put_object(cl_qcpool_t *pool, void *object)
{
	cl_qcpool_put(pool, &((cl_pool_obj_t *)object - 1)->pool_item);
}

END_C_DECLS

#endif
