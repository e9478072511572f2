/*
 * Entry to and exit from the device. A section is an RCU read-side critical section that also
 * collects wake-ups, so that their system calls are made at its end, with no queue locked.
 */
#ifndef SOFT_CORE_SECTION_H
#define SOFT_CORE_SECTION_H

#include "soft/base/rcu.h"
#include "soft/core/node.h"

enum { MAX_DEFERRED_DOORBELLS = 16, MAX_DEFERRED_EVENTS = 16 };

struct section {
	alignas(2 * CACHE_LINE_SIZE) uint8_t doorbell_count;
	uint8_t event_count;
	uint8_t progress_wake_mode; /* the least mode in which to wake it, or WAKE_NEVER */
	bool has_transmitted;
	bool has_served_one_sided; /* a request that produces no completion here */

	/* The polling history of the thread. See poll_for_cq(). */
	bool has_skipped_acks, is_cpu_contended;
	uint8_t poll_count; /* since the thread last armed a CQ, modulo 256 */
	unsigned int idle_poll_count;
	uint64_t spin_start_ns;

	struct deferred_doorbell {
		struct doorbell *doorbell;
		enum wake_mode min_mode;
	} doorbells[MAX_DEFERRED_DOORBELLS];
	struct deferred_event {
		int fd;
		const struct file_identity *identity;
	} events[MAX_DEFERRED_EVENTS];
};

extern struct section sections[RCU_MAX_READERS];

/*
 * Marks the thread as inside a verb. Returns 0, EIO for a node that a forked child has inherited,
 * or EDEADLK in a signal handler that has interrupted a verb, whose locks may be held.
 */
static inline int verb_enter(const struct soft_node *node)
{
	if (unlikely(node->is_inherited || current_thread.is_in_verb))
		return node->is_inherited ? EIO : EDEADLK;
	current_thread.is_in_verb = true;
	atomic_signal_fence(memory_order_seq_cst);
	return 0;
}

static inline void verb_leave(void)
{
	atomic_signal_fence(memory_order_seq_cst);
	current_thread.is_in_verb = false;
}

/* As above, for verbs that make system calls: they also defer cancellation. */
int control_verb_enter(const struct soft_node *node);
void control_verb_leave(void);

/* Explains an error of verb_enter(), and returns it. */
SLOW_PATH int verb_explain_entry_error(int err);

static inline struct section *section_get_current(void)
{
	return &sections[current_thread.reader_index];
}

static inline void section_enter(void)
{
	rcu_read_lock();
}

void section_flush(struct soft_node *node, struct section *section);

static inline void section_leave(struct soft_node *node)
{
	struct section *section = section_get_current();

	if (section->doorbell_count | section->event_count | section->progress_wake_mode)
		section_flush(node, section);
	rcu_read_unlock();
}

/* These take effect at the end of the current section. */
void section_ring_doorbell(struct doorbell *doorbell, enum wake_mode min_mode);
void section_wake_progress_thread(enum wake_mode min_mode);

/* Increments the eventfd `fd`, unless the program has replaced it with another kind of file. */
void section_signal_eventfd(int fd, const struct file_identity *identity);

/* Discards the sections of the threads that a forked child does not have. */
void section_reset_after_fork(void);

#endif
