#include <complib/cl_qmap.h>

#include "container/rbtree.h"

void cl_qmap_init(cl_qmap_t *map)
{
	*map = (cl_qmap_t){ .state = CL_INITIALIZED };
	rbtree_init(qmap_to_rbtree(map));
}

cl_map_item_t *cl_qmap_insert(cl_qmap_t *map, uint64_t key, cl_map_item_t *item)
{
	item->key = key;
	return (cl_map_item_t *)rbtree_insert(qmap_to_rbtree(map), &key, (struct rb_node *)item);
}

cl_map_item_t *cl_qmap_get(const cl_qmap_t *map, uint64_t key)
{
	return (cl_map_item_t *)rbtree_find(qmap_to_rbtree(map), &key);
}

cl_map_item_t *cl_qmap_get_next(const cl_qmap_t *map, uint64_t key)
{
	return (cl_map_item_t *)rbtree_find_above(qmap_to_rbtree(map), &key);
}

cl_map_item_t *cl_qmap_remove(cl_qmap_t *map, uint64_t key)
{
	return (cl_map_item_t *)rbtree_unlink(qmap_to_rbtree(map),
					      rbtree_find(qmap_to_rbtree(map), &key));
}

void cl_qmap_remove_item(cl_qmap_t *map, cl_map_item_t *item)
{
	rbtree_unlink(qmap_to_rbtree(map), (struct rb_node *)item);
}

void cl_qmap_merge(cl_qmap_t *map, cl_qmap_t *from)
{
	rbtree_merge(qmap_to_rbtree(map), qmap_to_rbtree(from));
}

void cl_qmap_delta(cl_qmap_t *before, cl_qmap_t *after, cl_qmap_t *added, cl_qmap_t *removed)
{
	rbtree_delta(qmap_to_rbtree(before), qmap_to_rbtree(after), qmap_to_rbtree(added),
		     qmap_to_rbtree(removed));
}

void cl_qmap_apply_func(const cl_qmap_t *map, cl_pfn_qmap_apply_t callback, const void *context)
{
	for (cl_map_item_t *item = cl_qmap_head(map); item != &map->nil; item = cl_qmap_next(item))
		callback(item, (void *)context);
}
