/* A sorted map from 64-bit keys to pointers. Lookups return NULL for an absent key. */
#ifndef _CL_MAP_H_
#define _CL_MAP_H_

#include <complib/cl_qmap.h>

BEGIN_C_DECLS

typedef struct _cl_map {
	cl_qmap_t qmap;
	cl_qpool_t pool;
} cl_map_t;

typedef const cl_map_item_t *cl_map_iterator_t;

void cl_map_construct(cl_map_t *map);
cl_status_t cl_map_init(cl_map_t *map, uint32_t reserve);
void cl_map_destroy(cl_map_t *map);

/* Returns `object`, or the object that already has `key`, or NULL if allocation fails. */
void *cl_map_insert(cl_map_t *map, uint64_t key, const void *object);

void *cl_map_get(const cl_map_t *map, uint64_t key);
/* Returns the first object whose key is greater than `key`. */
void *cl_map_get_next(const cl_map_t *map, uint64_t key);

void *cl_map_remove(cl_map_t *map, uint64_t key);
void cl_map_remove_item(cl_map_t *map, cl_map_iterator_t iterator);
void cl_map_remove_all(cl_map_t *map);

/*
 * As in cl_qmap.h, except that a merge also removes from `from` the entries that are already in
 * `map`. If allocation fails, no map is modified.
 */
cl_status_t cl_map_merge(cl_map_t *map, cl_map_t *from);
cl_status_t cl_map_delta(cl_map_t *before, cl_map_t *after, cl_map_t *added, cl_map_t *removed);

static inline boolean_t cl_is_map_inited(const cl_map_t *map)
{
	return cl_is_qpool_inited(&map->pool);
}

static inline size_t cl_map_count(const cl_map_t *map)
{
	return map->qmap.count;
}

static inline boolean_t cl_is_map_empty(const cl_map_t *map)
{
	return cl_is_qmap_empty(&map->qmap);
}

static inline cl_map_iterator_t cl_map_end(const cl_map_t *map)
{
	return cl_qmap_end(&map->qmap);
}

static inline cl_map_iterator_t cl_map_head(const cl_map_t *map)
{
	return cl_qmap_head(&map->qmap);
}

static inline cl_map_iterator_t cl_map_tail(const cl_map_t *map)
{
	return cl_qmap_tail(&map->qmap);
}

static inline cl_map_iterator_t cl_map_next(cl_map_iterator_t iterator)
{
	return cl_qmap_next(iterator);
}

static inline cl_map_iterator_t cl_map_prev(cl_map_iterator_t iterator)
{
	return cl_qmap_prev(iterator);
}

static inline uint64_t cl_map_key(cl_map_iterator_t iterator)
{
	return iterator->key;
}

static inline void *cl_map_obj(cl_map_iterator_t iterator)
{
	return cl_qmap_obj((const cl_map_obj_t *)iterator);
}

END_C_DECLS

#endif
