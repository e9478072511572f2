/* An intrusive tree of half-open intervals, which may overlap. It is a treap and never allocates.
 */
#ifndef SOFT_BASE_INTERVAL_TREE_H
#define SOFT_BASE_INTERVAL_TREE_H

#include <stdint.h>

struct interval {
	uintptr_t start, end;
	uintptr_t subtree_end; /* the largest `end` in this subtree */
	struct interval *children[2];
};

void interval_tree_insert(struct interval **root, struct interval *interval);
void interval_tree_remove(struct interval **root, struct interval *interval);

/* Returns an interval that overlaps [start, end), the one with the lowest start, or NULL. */
struct interval *interval_tree_find_first(struct interval *root, uintptr_t start, uintptr_t end);

/* Returns the largest end of the intervals that start at or before `position`, or 0. */
uintptr_t interval_tree_find_max_end(const struct interval *root, uintptr_t position);

/* Calls `callback`, which must not change the tree, for each interval that overlaps [start, end).
 */
void interval_tree_visit_overlaps(struct interval *root, uintptr_t start, uintptr_t end,
				  void (*callback)(struct interval *, uintptr_t start,
						   uintptr_t end));

#endif
