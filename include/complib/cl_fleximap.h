/*
 * Like cl_qmap.h, for keys of any type. A key pointer must stay valid while its item is in a map.
 */
#ifndef _CL_FLEXIMAP_H_
#define _CL_FLEXIMAP_H_

#include <complib/cl_qmap.h>

BEGIN_C_DECLS

typedef struct _cl_fmap_item {
	cl_pool_item_t pool_item;
	struct _cl_fmap_item *p_left;
	struct _cl_fmap_item *p_right;
	struct _cl_fmap_item *p_up;
	cl_map_color_t color;
	const void *p_key;
} cl_fmap_item_t;

/* Returns a negative, zero or positive value, as strcmp does. */
typedef int (*cl_pfn_fmap_cmp_t)(const void *search_key, const void *item_key);
typedef void (*cl_pfn_fmap_apply_t)(cl_fmap_item_t *item, void *context);

typedef struct _cl_fmap {
	cl_fmap_item_t root;
	cl_fmap_item_t nil;
	cl_state_t state;
	size_t count;
	cl_pfn_fmap_cmp_t pfn_compare;
} cl_fmap_t;

void cl_fmap_init(cl_fmap_t *map, cl_pfn_fmap_cmp_t compare);

/* cl_fmap_get with a coarser comparator. If `compare` is NULL, uses the map's comparator. */
cl_fmap_item_t *cl_fmap_match(const cl_fmap_t *map, const void *key, cl_pfn_fmap_cmp_t compare);

/* Returns `item`, or the item that already has the key. */
cl_fmap_item_t *cl_fmap_insert(cl_fmap_t *map, const void *key, cl_fmap_item_t *item);

cl_fmap_item_t *cl_fmap_get(const cl_fmap_t *map, const void *key);
/* Returns the first item whose key is greater than `key`. */
cl_fmap_item_t *cl_fmap_get_next(const cl_fmap_t *map, const void *key);

cl_fmap_item_t *cl_fmap_remove(cl_fmap_t *map, const void *key);
void cl_fmap_remove_item(cl_fmap_t *map, cl_fmap_item_t *item);

/* Moves the items of `from` whose keys are not in `map`. The others stay in `from`. */
void cl_fmap_merge(cl_fmap_t *map, cl_fmap_t *from);

/* Moves items that are only in `after` to `added`, and those only in `before` to `removed`. */
void cl_fmap_delta(cl_fmap_t *before, cl_fmap_t *after, cl_fmap_t *added, cl_fmap_t *removed);

void cl_fmap_apply_func(const cl_fmap_t *map, cl_pfn_fmap_apply_t callback, const void *context);

static inline size_t cl_fmap_count(const cl_fmap_t *map)
{
	return map->count;
}

static inline boolean_t cl_is_fmap_empty(const cl_fmap_t *map)
{
	return !map->count;
}

static inline const cl_fmap_item_t *cl_fmap_end(const cl_fmap_t *map)
{
	return &map->nil;
}

static inline cl_fmap_item_t *cl_fmap_next(const cl_fmap_item_t *item)
{
	return (cl_fmap_item_t *)item->pool_item.list_item.p_next;
}

static inline cl_fmap_item_t *cl_fmap_prev(const cl_fmap_item_t *item)
{
	return (cl_fmap_item_t *)item->pool_item.list_item.p_prev;
}

static inline cl_fmap_item_t *cl_fmap_head(const cl_fmap_t *map)
{
	return cl_fmap_next(&map->nil);
}

static inline cl_fmap_item_t *cl_fmap_tail(const cl_fmap_t *map)
{
	return cl_fmap_prev(&map->nil);
}

static inline void cl_fmap_remove_all(cl_fmap_t *map)
{
	cl_list_item_t *end = &map->nil.pool_item.list_item;

	end->p_next = end->p_prev = end;
	map->root.p_left = &map->nil;
	map->count = 0;
}

static inline const void *cl_fmap_key(const cl_fmap_item_t *item)
{
	return item->p_key;
}

END_C_DECLS

#endif
