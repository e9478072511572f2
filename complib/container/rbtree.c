#include "container/rbtree.h"

static bool is_red(const struct rb_node *node)
{
	return node->color == CL_MAP_RED;
}

static enum rb_direction get_child_direction(const struct rb_node *node)
{
	return node->parent->child[RB_LEFT] != node;
}

static void set_child(struct rb_node *parent, enum rb_direction direction, struct rb_node *child)
{
	parent->child[direction] = child;
	child->parent = parent;
}

/* Rotates the subtree at `node` in `direction`. The opposite child becomes the subtree's root. */
RB_INLINE void rotate_subtree(struct rb_node *node, enum rb_direction direction)
{
	struct rb_node *pivot = node->child[!direction];

	set_child(node->parent, get_child_direction(node), pivot);
	set_child(node, !direction, pivot->child[direction]);
	set_child(pivot, direction, node);
}

/*
 * Fixes a red `node` with a red parent, which is `grandparent->child[direction]`. The uncle must be
 * black.
 */
RB_INLINE void fix_red_violation(struct rb_node *node, struct rb_node *grandparent,
				 enum rb_direction direction)
{
	if (node == node->parent->child[!direction])
		rotate_subtree(node->parent, direction);
	grandparent->child[direction]->color = CL_MAP_BLACK;
	grandparent->color = CL_MAP_RED;
	rotate_subtree(grandparent, !direction);
}

void rbtree_attach(struct rb_node *top, struct rb_node *parent, enum rb_direction direction,
		   struct rb_node *node)
{
	set_child(parent, direction, node);
	node->color = CL_MAP_RED;
	for (; is_red(parent); parent = node->parent) {
		struct rb_node *grandparent = parent->parent;
		struct rb_node *left = grandparent->child[RB_LEFT];
		struct rb_node *right = grandparent->child[RB_RIGHT];

		if (left->color != right->color) {
			if (parent == left)
				fix_red_violation(node, grandparent, RB_LEFT);
			else
				fix_red_violation(node, grandparent, RB_RIGHT);
			return;
		}
		left->color = right->color = CL_MAP_BLACK;
		grandparent->color = CL_MAP_RED;
		node = grandparent;
	}
	if (parent == top)
		node->color = CL_MAP_BLACK;
}

/*
 * The black height of `parent->child[direction]` is one too low. Returns true if that was
 * corrected, or false if the sibling's black height was reduced instead, so that the fixup
 * continues at `parent`.
 */
RB_INLINE bool fix_black_deficit(struct rb_node *parent, enum rb_direction direction)
{
	struct rb_node *sibling = parent->child[!direction];

	if (is_red(sibling)) {
		sibling->color = CL_MAP_BLACK;
		parent->color = CL_MAP_RED;
		rotate_subtree(parent, direction);
		sibling = parent->child[!direction];
	}
	if (is_red(sibling->child[!direction])) {
		sibling->child[!direction]->color = CL_MAP_BLACK;
	} else if (is_red(sibling->child[direction])) {
		rotate_subtree(sibling, !direction);
	} else {
		sibling->color = CL_MAP_RED;
		return false;
	}
	parent->child[!direction]->color = parent->color;
	parent->color = CL_MAP_BLACK;
	rotate_subtree(parent, direction);
	return true;
}

/* Delete fixup. `node`, which may be nil, has replaced a black child of `parent`. */
static void restore_black_height(struct rb_node *top, struct rb_node *parent, struct rb_node *node)
{
	for (; parent != top && !is_red(node); node = parent, parent = node->parent)
		if (node == parent->child[RB_LEFT] ? fix_black_deficit(parent, RB_LEFT)
						   : fix_black_deficit(parent, RB_RIGHT))
			return;
	node->color = CL_MAP_BLACK;
}

void rbtree_detach(struct rb_node *top, struct rb_node *nil, struct rb_node *node)
{
	/* If `node` has two children, its successor is spliced out and replaces it. */
	bool has_two_children = node->child[RB_LEFT] != nil && node->child[RB_RIGHT] != nil;
	struct rb_node *spliced = has_two_children ? rb_get_next(node) : node,
		       *parent = spliced->parent;
	struct rb_node *replacement = spliced->child[spliced->child[RB_LEFT] == nil];
	bool was_black = !is_red(spliced);

	__cl_primitive_remove(&node->order);
	set_child(parent, get_child_direction(spliced), replacement);
	if (has_two_children) {
		set_child(node->parent, get_child_direction(node), spliced);
		set_child(spliced, RB_LEFT, node->child[RB_LEFT]);
		set_child(spliced, RB_RIGHT, node->child[RB_RIGHT]);
		spliced->color = node->color;
		if (parent == node)
			parent = spliced;
	}
	if (was_black)
		restore_black_height(top, parent, replacement);
}

/* `node` stays in `from` if `to` already contains its key. */
static void move_node(const struct rbtree *to, const struct rbtree *from, struct rb_node *node)
{
	struct rb_position position =
		rbtree_find_insert_position(*to, rb_get_key(*from, node), false);

	if (position.match == to->nil)
		rbtree_link(*to, position, rbtree_unlink(*from, node));
}

void rbtree_merge(struct rbtree tree, struct rbtree from)
{
	for (struct rb_node *node = rb_get_next(from.nil), *next; node != from.nil; node = next) {
		next = rb_get_next(node);
		move_node(&tree, &from, node);
	}
}

void rbtree_compare(struct rbtree before, struct rbtree after,
		    void (*callback)(struct rb_node *node, bool in_after, void *context),
		    void *context)
{
	struct rb_node *old = rb_get_next(before.nil), *new = rb_get_next(after.nil);

	while (old != before.nil || new != after.nil) {
		struct rb_order order = { .before = new == after.nil };
		struct rb_node *node;

		if (old != before.nil && new != after.nil)
			order = rb_compare_key(before, rb_get_key(before, old), new);
		node = order.before ? old : new;
		if (order.equal || order.before)
			old = rb_get_next(old);
		if (!order.before)
			new = rb_get_next(new);
		if (!order.equal)
			callback(node, !order.before, context);
	}
}

struct delta {
	const struct rbtree *from[2], *to[2];
};

static void move_difference(struct rb_node *node, bool in_after, void *context)
{
	const struct delta *delta = context;

	move_node(delta->to[in_after], delta->from[in_after], node);
}

void rbtree_delta(struct rbtree before, struct rbtree after, struct rbtree added,
		  struct rbtree removed)
{
	struct delta delta = { { &before, &after }, { &removed, &added } };

	rbtree_compare(before, after, move_difference, &delta);
}
