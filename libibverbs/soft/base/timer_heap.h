/* A binary min-heap of timers. The caller provides the storage and the locking. */
#ifndef SOFT_BASE_TIMER_HEAP_H
#define SOFT_BASE_TIMER_HEAP_H

#include <stdint.h>

struct timer {
	uint64_t deadline_ns;
	uint32_t heap_index; /* 0 if the timer is not in the heap */
	void (*expire)(struct timer *timer);
};

struct timer_heap {
	struct timer **timers; /* from index 1 to `count` */
	uint32_t count;
};

void timer_heap_insert(struct timer_heap *heap, struct timer *timer);

/* Does nothing if `timer` is not in the heap. */
void timer_heap_remove(struct timer_heap *heap, struct timer *timer);

/* Returns the timer with the earliest deadline, or NULL. */
static inline struct timer *timer_heap_get_first(const struct timer_heap *heap)
{
	return heap->count ? heap->timers[1] : nullptr;
}

#endif
