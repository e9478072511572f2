#include "soft/base/timer_heap.h"

static void store_timer(struct timer_heap *heap, uint32_t index, struct timer *timer)
{
	heap->timers[index] = timer;
	timer->heap_index = index;
}

/* Stores `timer` in the hole at `index`, or as far above or below it as the heap order requires. */
static void sift_timer(struct timer_heap *heap, uint32_t index, struct timer *timer)
{
	struct timer **timers = heap->timers;

	for (; index > 1 && timers[index / 2]->deadline_ns > timer->deadline_ns; index /= 2)
		store_timer(heap, index, timers[index / 2]);
	for (uint32_t child; (child = 2 * index) <= heap->count; index = child) {
		if (child < heap->count &&
		    timers[child + 1]->deadline_ns < timers[child]->deadline_ns)
			child++;
		if (timers[child]->deadline_ns >= timer->deadline_ns)
			break;
		store_timer(heap, index, timers[child]);
	}
	store_timer(heap, index, timer);
}

void timer_heap_insert(struct timer_heap *heap, struct timer *timer)
{
	sift_timer(heap, ++heap->count, timer);
}

void timer_heap_remove(struct timer_heap *heap, struct timer *timer)
{
	struct timer *last;

	if (!timer->heap_index)
		return;
	last = heap->timers[heap->count--];
	if (last != timer)
		sift_timer(heap, timer->heap_index, last);
	timer->heap_index = 0;
}
