#include <complib/cl_map.h>

#include "container/pool_wrappers.h"
#include "container/rbtree.h"

void cl_map_construct(cl_map_t *map)
{
	cl_qmap_init(&map->qmap);
	cl_qpool_construct(&map->pool);
}

cl_status_t cl_map_init(cl_map_t *map, uint32_t reserve)
{
	cl_map_construct(map);
	return pool_init_unbounded(&map->pool, reserve, sizeof(cl_map_obj_t));
}

void cl_map_destroy(cl_map_t *map)
{
	cl_qpool_destroy(&map->pool);
	cl_map_construct(map);
}

void *cl_map_insert(cl_map_t *map, uint64_t key, const void *object)
{
	struct rbtree tree = qmap_to_rbtree(&map->qmap);
	struct rb_position position = rbtree_find_insert_position(tree, &key, false);
	cl_map_obj_t *entry;

	if (position.match != tree.nil)
		return cl_map_obj((cl_map_iterator_t)position.match);
	entry = (cl_map_obj_t *)cl_qpool_get(&map->pool);
	if (!entry)
		return nullptr;
	entry->item.key = key;
	entry->p_object = object;
	rbtree_link(tree, position, (struct rb_node *)entry);
	return (void *)object;
}

static void *get_object_or_null(const cl_map_t *map, cl_map_iterator_t iterator)
{
	return iterator == cl_map_end(map) ? nullptr : cl_map_obj(iterator);
}

void *cl_map_get(const cl_map_t *map, uint64_t key)
{
	return get_object_or_null(map,
				  (cl_map_iterator_t)rbtree_find(qmap_to_rbtree(&map->qmap), &key));
}

void *cl_map_get_next(const cl_map_t *map, uint64_t key)
{
	return get_object_or_null(map, cl_qmap_get_next(&map->qmap, key));
}

void cl_map_remove_item(cl_map_t *map, cl_map_iterator_t iterator)
{
	cl_map_item_t *item = (cl_map_item_t *)iterator;

	if (iterator == cl_map_end(map))
		return;
	cl_qmap_remove_item(&map->qmap, item);
	cl_qpool_put(&map->pool, &item->pool_item);
}

void *cl_map_remove(cl_map_t *map, uint64_t key)
{
	cl_map_iterator_t iterator = cl_qmap_get(&map->qmap, key);

	cl_map_remove_item(map, iterator);
	return get_object_or_null(map, iterator);
}

void cl_map_remove_all(cl_map_t *map)
{
	for (cl_map_item_t *item = cl_qmap_head(&map->qmap), *next; item != cl_map_end(map);
	     item = next) {
		next = cl_qmap_next(item);
		cl_qpool_put(&map->pool, &item->pool_item);
	}
	cl_qmap_remove_all(&map->qmap);
}

/*
 * `to` must have a free pool item. The entry stays in `from` if `to` maps its key to another
 * object.
 */
static void move_entry(cl_map_t *to, cl_map_t *from, cl_map_iterator_t iterator)
{
	if (cl_map_insert(to, cl_map_key(iterator), cl_map_obj(iterator)) == cl_map_obj(iterator))
		cl_map_remove_item(from, iterator);
}

cl_status_t cl_map_merge(cl_map_t *map, cl_map_t *from)
{
	if (map == from)
		return CL_SUCCESS;
	if (pool_reserve(&map->pool, cl_map_count(from)))
		return CL_INSUFFICIENT_MEMORY;
	for (cl_map_iterator_t iterator = cl_map_head(from), next; iterator != cl_map_end(from);
	     iterator = next) {
		next = cl_map_next(iterator);
		move_entry(map, from, iterator);
	}
	return CL_SUCCESS;
}

/* The entries that cl_map_delta moves: index 0 is for removed entries, and 1 for added ones. */
struct map_transfer {
	cl_map_t *from, *to;
	size_t count;
};

static void count_transfer(struct rb_node *node, bool in_after, void *transfers)
{
	((struct map_transfer *)transfers)[in_after].count++;
}

static void apply_transfer(struct rb_node *node, bool in_after, void *transfers)
{
	const struct map_transfer *transfer = (struct map_transfer *)transfers + in_after;

	move_entry(transfer->to, transfer->from, (cl_map_iterator_t)node);
}

cl_status_t cl_map_delta(cl_map_t *before, cl_map_t *after, cl_map_t *added, cl_map_t *removed)
{
	struct rbtree old = qmap_to_rbtree(&before->qmap), new = qmap_to_rbtree(&after->qmap);
	struct map_transfer transfers[] = { { before, removed }, { after, added } };

	rbtree_compare(old, new, count_transfer, transfers);
	if (pool_reserve(&removed->pool, transfers[0].count) ||
	    pool_reserve(&added->pool,
			 transfers[1].count + (added == removed ? transfers[0].count : 0)))
		return CL_INSUFFICIENT_MEMORY;
	rbtree_compare(old, new, apply_transfer, transfers);
	return CL_SUCCESS;
}
