#include <complib/cl_fleximap.h>

#include "container/rbtree.h"

RB_INLINE struct rbtree fmap_to_rbtree(const cl_fmap_t *map)
{
	return (struct rbtree){ (struct rb_node *)&map->root, (struct rb_node *)&map->nil,
				(size_t *)&map->count, .compare = map->pfn_compare };
}

void cl_fmap_init(cl_fmap_t *map, cl_pfn_fmap_cmp_t compare)
{
	*map = (cl_fmap_t){ .state = CL_INITIALIZED, .pfn_compare = compare };
	rbtree_init(fmap_to_rbtree(map));
}

cl_fmap_item_t *cl_fmap_match(const cl_fmap_t *map, const void *key, cl_pfn_fmap_cmp_t compare)
{
	struct rbtree tree = fmap_to_rbtree(map);

	if (compare)
		tree.compare = compare;
	return (cl_fmap_item_t *)rbtree_find(tree, key);
}

cl_fmap_item_t *cl_fmap_insert(cl_fmap_t *map, const void *key, cl_fmap_item_t *item)
{
	item->p_key = key;
	return (cl_fmap_item_t *)rbtree_insert(fmap_to_rbtree(map), key, (struct rb_node *)item);
}

cl_fmap_item_t *cl_fmap_get(const cl_fmap_t *map, const void *key)
{
	return (cl_fmap_item_t *)rbtree_find(fmap_to_rbtree(map), key);
}

cl_fmap_item_t *cl_fmap_get_next(const cl_fmap_t *map, const void *key)
{
	return (cl_fmap_item_t *)rbtree_find_above(fmap_to_rbtree(map), key);
}

cl_fmap_item_t *cl_fmap_remove(cl_fmap_t *map, const void *key)
{
	return (cl_fmap_item_t *)rbtree_unlink(fmap_to_rbtree(map),
					       rbtree_find(fmap_to_rbtree(map), key));
}

void cl_fmap_remove_item(cl_fmap_t *map, cl_fmap_item_t *item)
{
	rbtree_unlink(fmap_to_rbtree(map), (struct rb_node *)item);
}

void cl_fmap_merge(cl_fmap_t *map, cl_fmap_t *from)
{
	rbtree_merge(fmap_to_rbtree(map), fmap_to_rbtree(from));
}

void cl_fmap_delta(cl_fmap_t *before, cl_fmap_t *after, cl_fmap_t *added, cl_fmap_t *removed)
{
	rbtree_delta(fmap_to_rbtree(before), fmap_to_rbtree(after), fmap_to_rbtree(added),
		     fmap_to_rbtree(removed));
}

void cl_fmap_apply_func(const cl_fmap_t *map, cl_pfn_fmap_apply_t callback, const void *context)
{
	for (cl_fmap_item_t *item = cl_fmap_head(map); item != &map->nil; item = cl_fmap_next(item))
		callback(item, (void *)context);
}
