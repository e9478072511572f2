/*
 * The red-black tree behind qmap, fmap and map. Its nodes also form a list in key order, which the
 * public inline functions traverse. The searches are inline so that they are specialised for each
 * key type.
 */
#ifndef CONTAINER_RBTREE_H
#define CONTAINER_RBTREE_H

#include <complib/cl_fleximap.h>

#include "internal/util.h"

#define RB_INLINE static inline __attribute__((always_inline))

enum rb_direction { RB_LEFT, RB_RIGHT };

struct rb_node {
	cl_list_item_t order;
	struct rb_node *child[2];
	struct rb_node *parent;
	cl_map_color_t color;
};

#define RB_IS_PREFIX_OF(type)                                             \
	(offsetof(type, p_left) == offsetof(struct rb_node, child[0]) &&  \
	 offsetof(type, p_right) == offsetof(struct rb_node, child[1]) && \
	 offsetof(type, p_up) == offsetof(struct rb_node, parent) &&      \
	 offsetof(type, color) == offsetof(struct rb_node, color))
static_assert(RB_IS_PREFIX_OF(cl_map_item_t) && RB_IS_PREFIX_OF(cl_fmap_item_t),
	      "map items are handled as tree nodes");

/* Pointers to the members of a cl_qmap_t or a cl_fmap_t. */
struct rbtree {
	struct rb_node *top; /* sentinel whose left child is the root */
	struct rb_node *nil; /* sentinel for absent children, and end of the ordered list */
	size_t *count;
	bool numeric;		   /* keys are uint64_t, passed by address */
	cl_pfn_fmap_cmp_t compare; /* used if `numeric` is false */
};

/* A search result: `match`, or if that is nil, the empty link `parent->child[direction]`. */
struct rb_position {
	struct rb_node *match;
	struct rb_node *parent;
	enum rb_direction direction;
};

/* The out-of-line parts of rbtree_link and rbtree_unlink, which rebalance the tree. */
void rbtree_attach(struct rb_node *top, struct rb_node *parent, enum rb_direction direction,
		   struct rb_node *node);
void rbtree_detach(struct rb_node *top, struct rb_node *nil, struct rb_node *node);

/* Calls `callback` for each node whose key is in only one tree. `callback` may unlink the node. */
void rbtree_compare(struct rbtree before, struct rbtree after,
		    void (*callback)(struct rb_node *node, bool in_after, void *context),
		    void *context);

void rbtree_merge(struct rbtree tree, struct rbtree from);
void rbtree_delta(struct rbtree before, struct rbtree after, struct rbtree added,
		  struct rbtree removed);

RB_INLINE struct rbtree qmap_to_rbtree(const cl_qmap_t *map)
{
	return (struct rbtree){ (struct rb_node *)&map->root, (struct rb_node *)&map->nil,
				(size_t *)&map->count, .numeric = true };
}

RB_INLINE void rbtree_init(struct rbtree tree)
{
	struct rb_node *nil = tree.nil;

	*nil = (struct rb_node){ { &nil->order, &nil->order }, { nil, nil }, nil, CL_MAP_BLACK };
	*tree.top = (struct rb_node){ .child[RB_LEFT] = nil, .color = CL_MAP_BLACK };
	*tree.count = 0;
}

RB_INLINE struct rb_node *rb_get_next(const struct rb_node *node)
{
	return (struct rb_node *)node->order.p_next;
}

RB_INLINE struct rb_node *rb_get_prev(const struct rb_node *node)
{
	return (struct rb_node *)node->order.p_prev;
}

RB_INLINE const void *rb_get_key(struct rbtree tree, const struct rb_node *node)
{
	return tree.numeric ? &((const cl_map_item_t *)node)->key
			    : ((const cl_fmap_item_t *)node)->p_key;
}

/* Two flags, since compilers emit conditional moves for flags but branches for a signed result. */
struct rb_order {
	bool equal;
	bool before;
};

RB_INLINE struct rb_order rb_compare_key(struct rbtree tree, const void *key,
					 const struct rb_node *node)
{
	const void *node_key = rb_get_key(tree, node);
	int sign;

	if (tree.numeric)
		return (struct rb_order){ *(const uint64_t *)key == *(const uint64_t *)node_key,
					  *(const uint64_t *)key < *(const uint64_t *)node_key };
	sign = tree.compare(key, node_key);
	return (struct rb_order){ sign == 0, sign < 0 };
}

/* Selects the child without a branch, since the search direction is unpredictable. */
RB_INLINE struct rb_node *rb_select_child(const struct rb_node *node, bool left)
{
	struct rb_node *left_child = node->child[RB_LEFT], *right_child = node->child[RB_RIGHT];

	/* Optimisation barrier: without it, GCC makes each load conditional on a branch. */
	__asm__("" : "+r"(left_child), "+r"(right_child));
	return __builtin_expect_with_probability(left, true, 0.5) ? left_child : right_child;
}

/* With `skip_equal`, no node matches, and the position follows all nodes that have `key`. */
RB_INLINE struct rb_position rbtree_search(struct rbtree tree, const void *key, bool skip_equal)
{
	struct rb_position position = { tree.top->child[RB_LEFT], tree.top, RB_LEFT };

	while (position.match != tree.nil) {
		struct rb_order order = rb_compare_key(tree, key, position.match);

		if (unlikely(order.equal && !skip_equal))
			break;
		position = (struct rb_position){ rb_select_child(position.match, order.before),
						 position.match, !order.before };
	}
	return position;
}

RB_INLINE struct rb_node *rbtree_find(struct rbtree tree, const void *key)
{
	return rbtree_search(tree, key, false).match;
}

RB_INLINE struct rb_node *rbtree_find_above(struct rbtree tree, const void *key)
{
	struct rb_position position = rbtree_search(tree, key, true);

	if (position.parent == tree.top)
		return tree.nil;
	return position.direction == RB_LEFT ? position.parent : rb_get_next(position.parent);
}

/*
 * rbtree_search for a `key` that is about to be inserted. Keys are often inserted in ascending
 * order, so the tail is tested first if it is the most recently inserted node. The otherwise unused
 * right child of `top` caches that node. The public inline remove_all functions leave the pointer
 * stale, so it is compared but never dereferenced.
 */
RB_INLINE struct rb_position rbtree_find_insert_position(struct rbtree tree, const void *key,
							 bool skip_equal)
{
	struct rb_node *last = rb_get_prev(tree.nil);

	if (last == tree.top->child[RB_RIGHT]) {
		struct rb_order order = rb_compare_key(tree, key, last);

		if (!order.before && (skip_equal || !order.equal))
			return (struct rb_position){ tree.nil, last, RB_RIGHT };
	}
	return rbtree_search(tree, key, skip_equal);
}

/* Links `node`, whose key must be set, at the empty `position`. */
RB_INLINE void rbtree_link(struct rbtree tree, struct rb_position position, struct rb_node *node)
{
	struct rb_node *next = position.direction == RB_RIGHT ? rb_get_next(position.parent)
			       : position.parent == tree.top  ? tree.nil
							      : position.parent;

	__cl_primitive_insert(&next->order, &node->order);
	node->child[RB_LEFT] = node->child[RB_RIGHT] = tree.nil;
	tree.top->child[RB_RIGHT] = node;
	++*tree.count;
	rbtree_attach(tree.top, position.parent, position.direction, node);
}

/* Returns `node`, or the node that already has its key. */
RB_INLINE struct rb_node *rbtree_insert(struct rbtree tree, const void *key, struct rb_node *node)
{
	struct rb_position position = rbtree_find_insert_position(tree, key, false);

	if (position.match != tree.nil)
		return position.match;
	rbtree_link(tree, position, node);
	return node;
}

/* Removes `node` from `tree`, unless it is nil. Returns `node`. */
RB_INLINE struct rb_node *rbtree_unlink(struct rbtree tree, struct rb_node *node)
{
	if (node != tree.nil) {
		--*tree.count;
		rbtree_detach(tree.top, tree.nil, node);
	}
	return node;
}

/* Inserts `item` into a qmap used as a priority queue, after all items with the same `key`. */
static inline void rbtree_enqueue(cl_qmap_t *queue, uint64_t key, cl_map_item_t *item)
{
	struct rbtree tree = qmap_to_rbtree(queue);

	item->key = key;
	rbtree_link(tree, rbtree_find_insert_position(tree, &key, true), (struct rb_node *)item);
}

/* Changes the key of `item`, which must be in `queue`, and reorders it as rbtree_enqueue does. */
static inline void rbtree_requeue(cl_qmap_t *queue, uint64_t key, cl_map_item_t *item)
{
	const cl_map_item_t *prev = cl_qmap_prev(item), *next = cl_qmap_next(item);

	if ((prev == &queue->nil || prev->key <= key) && (next == &queue->nil || key < next->key)) {
		item->key = key;
	} else {
		rbtree_unlink(qmap_to_rbtree(queue), (struct rb_node *)item);
		rbtree_enqueue(queue, key, item);
	}
}

#endif
