#include "sys/fork_ranges.h"

#include "sys/pages.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <unistd.h>

/* Segments never overlap. A segment with refcount 0 exists only while `lock` is held. */
struct segment {
	struct range range;
	size_t refcount;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *segments;

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return a->end <= b->start ? -1 : a->start >= b->end;
}

/* Returns any segment that overlaps `range`, or NULL. */
static struct segment *find_overlap(struct range range)
{
	void **node = range.start < range.end ? tfind(&range, &segments, compare_ranges) : nullptr;

	return node ? *node : nullptr;
}

static struct segment *find_first_overlap(uintptr_t start, uintptr_t end)
{
	struct segment *first = nullptr;

	for (struct segment *found; (found = find_overlap((struct range){ start, end }));) {
		first = found;
		end = found->range.start;
	}
	return first;
}

static int insert_segment(uintptr_t start, uintptr_t end, size_t refcount)
{
	struct segment *segment = malloc(sizeof(*segment));

	if (!segment)
		return ENOMEM;
	*segment = (struct segment){ { start, end }, refcount };
	if (tsearch(segment, &segments, compare_ranges))
		return 0;
	free(segment);
	return ENOMEM;
}

static void erase_segment(struct segment *segment)
{
	tdelete(segment, &segments, compare_ranges);
	free(segment);
}

static int split_segment(uintptr_t address)
{
	struct segment *segment = find_overlap((struct range){ address, address + 1 });
	uintptr_t end;
	int err;

	if (!segment || segment->range.start == address)
		return 0;
	end = segment->range.end;
	segment->range.end = address;
	err = insert_segment(address, end, segment->refcount);
	if (err)
		segment->range.end = end;
	return err;
}

static void merge_segments(uintptr_t address)
{
	struct segment *lower = find_overlap((struct range){ address - 1, address });
	struct segment *upper = find_overlap((struct range){ address, address + 1 });

	if (lower && upper && lower != upper && lower->refcount == upper->refcount) {
		uintptr_t end = upper->range.end;

		erase_segment(upper);
		lower->range.end = end;
	}
}

static int fill_gaps(struct range range)
{
	for (uintptr_t cursor = range.start; cursor < range.end;) {
		struct segment *next = find_first_overlap(cursor, range.end);
		uintptr_t gap_end = next ? next->range.start : range.end;

		if (cursor < gap_end && insert_segment(cursor, gap_end, 0))
			return ENOMEM;
		cursor = next ? next->range.end : range.end;
	}
	return 0;
}

static void adjust_refcounts(struct range range, int delta)
{
	for (struct segment *segment; (segment = find_first_overlap(range.start, range.end));) {
		segment->refcount += delta;
		range.start = segment->range.end;
	}
}

static bool is_referenced(struct range range)
{
	for (struct segment *segment; (segment = find_first_overlap(range.start, range.end));) {
		if (segment->refcount)
			return true;
		range.start = segment->range.end;
	}
	return false;
}

/*
 * Clears MADV_DONTFORK on the segments in `range` with refcount 0 and erases them. Merges segments
 * with equal refcounts at both ends of `range`.
 */
static void release_unused_segments(struct range range)
{
	uintptr_t cursor = range.start;

	for (struct segment *segment; (segment = find_first_overlap(cursor, range.end));) {
		cursor = segment->range.end;
		if (!segment->refcount) {
			pages_clear_dontfork(segment->range, is_referenced);
			erase_segment(segment);
		}
	}
	merge_segments(range.start);
	merge_segments(range.end);
}

static int update_range(void *base, size_t size, int delta)
{
	uintptr_t mask = getpagesize() - 1;
	struct range range = { (uintptr_t)base & ~mask };
	int err;

	if (!base || !size)
		return 0;
	if (ckd_add(&range.end, (uintptr_t)base, size) || range.end > ~mask)
		return EINVAL;
	range.end = (range.end + mask) & ~mask;

	pthread_mutex_lock(&lock);
	err = split_segment(range.start) ?: split_segment(range.end);
	if (!err && delta > 0)
		err = fill_gaps(range) ?: pages_set_dontfork(range);
	if (!err)
		adjust_refcounts(range, delta);
	release_unused_segments(range);
	pthread_mutex_unlock(&lock);
	return err;
}

int fork_ranges_add(void *base, size_t size)
{
	return update_range(base, size, 1);
}

int fork_ranges_remove(void *base, size_t size)
{
	return update_range(base, size, -1);
}
