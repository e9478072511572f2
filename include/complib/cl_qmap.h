/*
 * An intrusive sorted map with 64-bit keys. It never allocates, and needs no destructor. Functions
 * return cl_qmap_end, never NULL, if there is no item.
 */
#ifndef _CL_QMAP_H_
#define _CL_QMAP_H_

#include <complib/cl_qpool.h>

BEGIN_C_DECLS

typedef enum _cl_map_color { CL_MAP_RED, CL_MAP_BLACK } cl_map_color_t;

typedef struct _cl_map_item {
	cl_pool_item_t pool_item;
	struct _cl_map_item *p_left;
	struct _cl_map_item *p_right;
	struct _cl_map_item *p_up;
	cl_map_color_t color;
	uint64_t key;
} cl_map_item_t;

typedef struct _cl_map_obj {
	cl_map_item_t item;
	const void *p_object;
} cl_map_obj_t;

typedef struct _cl_qmap {
	cl_map_item_t root;
	cl_map_item_t nil;
	cl_state_t state;
	size_t count;
} cl_qmap_t;

typedef void (*cl_pfn_qmap_apply_t)(cl_map_item_t *item, void *context);

void cl_qmap_init(cl_qmap_t *map);

/* Returns `item`, or the item that already has the key. */
cl_map_item_t *cl_qmap_insert(cl_qmap_t *map, uint64_t key, cl_map_item_t *item);

cl_map_item_t *cl_qmap_get(const cl_qmap_t *map, uint64_t key);
/* Returns the first item whose key is greater than `key`. */
cl_map_item_t *cl_qmap_get_next(const cl_qmap_t *map, uint64_t key);

cl_map_item_t *cl_qmap_remove(cl_qmap_t *map, uint64_t key);
void cl_qmap_remove_item(cl_qmap_t *map, cl_map_item_t *item);

/* Moves the items of `from` whose keys are not in `map`. The others stay in `from`. */
void cl_qmap_merge(cl_qmap_t *map, cl_qmap_t *from);

/* Moves items that are only in `after` to `added`, and those only in `before` to `removed`. */
void cl_qmap_delta(cl_qmap_t *before, cl_qmap_t *after, cl_qmap_t *added, cl_qmap_t *removed);

void cl_qmap_apply_func(const cl_qmap_t *map, cl_pfn_qmap_apply_t callback, const void *context);

static inline uint32_t cl_qmap_count(const cl_qmap_t *map)
{
	return (uint32_t)map->count;
}

static inline boolean_t cl_is_qmap_empty(const cl_qmap_t *map)
{
	return !map->count;
}

static inline const cl_map_item_t *cl_qmap_end(const cl_qmap_t *map)
{
	return &map->nil;
}

static inline cl_map_item_t *cl_qmap_next(const cl_map_item_t *item)
{
	return (cl_map_item_t *)item->pool_item.list_item.p_next;
}

static inline cl_map_item_t *cl_qmap_prev(const cl_map_item_t *item)
{
	return (cl_map_item_t *)item->pool_item.list_item.p_prev;
}

static inline cl_map_item_t *cl_qmap_head(const cl_qmap_t *map)
{
	return cl_qmap_next(&map->nil);
}

static inline cl_map_item_t *cl_qmap_tail(const cl_qmap_t *map)
{
	return cl_qmap_prev(&map->nil);
}

static inline void cl_qmap_remove_all(cl_qmap_t *map)
{
	cl_list_item_t *end = &map->nil.pool_item.list_item;

	end->p_next = end->p_prev = end;
	map->root.p_left = &map->nil;
	map->count = 0;
}

static inline uint64_t cl_qmap_key(const cl_map_item_t *item)
{
	return item->key;
}

static inline void cl_qmap_set_obj(cl_map_obj_t *wrapper, const void *object)
{
	wrapper->p_object = object;
}

static inline void *cl_qmap_obj(const cl_map_obj_t *wrapper)
{
	return (void *)wrapper->p_object;
}

END_C_DECLS

#endif
