// NOLINTBEGIN(misc-no-recursion): the depth of a treap is logarithmic
#include "soft/base/interval_tree.h"

#include <internal/util.h>

/* The heap order is a hash of the address: the finalizer of SplitMix64. */
static uint64_t get_priority(const struct interval *interval)
{
	uint64_t hash = (uintptr_t)interval;

	hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
	hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
	return hash ^ hash >> 31;
}

static bool is_after(const struct interval *a, const struct interval *b)
{
	return a->start != b->start ? a->start > b->start : (uintptr_t)a > (uintptr_t)b;
}

static uintptr_t get_subtree_end(const struct interval *root)
{
	return root ? root->subtree_end : 0;
}

static struct interval *update_subtree_end(struct interval *root)
{
	uintptr_t left_end = get_subtree_end(root->children[0]),
		  right_end = get_subtree_end(root->children[1]);

	root->subtree_end = MAX(root->end, MAX(left_end, right_end));
	return root;
}

void interval_tree_insert(struct interval **root, struct interval *interval)
{
	struct interval *parent = *root, *child;
	bool direction;

	if (!parent) {
		interval->children[0] = interval->children[1] = nullptr;
		*root = update_subtree_end(interval);
		return;
	}
	direction = is_after(interval, parent);
	interval_tree_insert(&parent->children[direction], interval);
	child = parent->children[direction];
	if (get_priority(child) > get_priority(parent)) {
		parent->children[direction] = child->children[!direction];
		child->children[!direction] = update_subtree_end(parent);
		*root = child;
	}
	update_subtree_end(*root);
}

static struct interval *merge_subtrees(struct interval *left, struct interval *right)
{
	if (!left || !right)
		return left ?: right;
	if (get_priority(left) > get_priority(right)) {
		left->children[1] = merge_subtrees(left->children[1], right);
		return update_subtree_end(left);
	}
	right->children[0] = merge_subtrees(left, right->children[0]);
	return update_subtree_end(right);
}

void interval_tree_remove(struct interval **root, struct interval *interval)
{
	if (*root == interval) {
		*root = merge_subtrees(interval->children[0], interval->children[1]);
		return;
	}
	interval_tree_remove(&(*root)->children[is_after(interval, *root)], interval);
	update_subtree_end(*root);
}

struct interval *interval_tree_find_first(struct interval *root, uintptr_t start, uintptr_t end)
{
	while (root) {
		if (get_subtree_end(root->children[0]) > start)
			root = root->children[0];
		else if (root->start >= end)
			return nullptr;
		else if (root->end > start)
			return root;
		else
			root = root->children[1];
	}
	return nullptr;
}

uintptr_t interval_tree_find_max_end(const struct interval *root, uintptr_t position)
{
	uintptr_t max_end = 0;

	for (; root; root = root->children[root->start <= position])
		if (root->start <= position)
			max_end = MAX(MAX(max_end, root->end), get_subtree_end(root->children[0]));
	return max_end;
}

void interval_tree_visit_overlaps(struct interval *root, uintptr_t start, uintptr_t end,
				  void (*callback)(struct interval *, uintptr_t start,
						   uintptr_t end))
{
	for (; get_subtree_end(root) > start; root = root->children[1]) {
		interval_tree_visit_overlaps(root->children[0], start, end, callback);
		if (root->start >= end)
			return;
		if (root->end > start)
			callback(root, start, end);
	}
}
// NOLINTEND(misc-no-recursion)
