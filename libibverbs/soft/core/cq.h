/* A completion queue. Entries are linked, so that removing one QP's takes time linear in them. */
#ifndef SOFT_CORE_CQ_H
#define SOFT_CORE_CQ_H

#include "soft/core/events.h"

/* The entries that one work queue has in a CQ, in order. */
struct cq_source {
	struct cqe *first, *last;
	/* As on an adapter, polling a completion frees the send queue up to it. */
	_Atomic uint32_t polled_position;
};

struct cqe {
	struct list link;
	struct cqe *next; /* of the same source, or in the free list */
	struct cq_source *source;
	uint32_t position;
	bool is_solicited; /* or an error */
	uint64_t timestamp_ns;
	struct ibv_wc wc;
};

enum cq_arm_state { CQ_UNARMED, CQ_ARMED_FOR_SOLICITED, CQ_ARMED_FOR_ALL };

struct cq {
	union {
		struct ibv_cq verbs;
		struct ibv_cq_ex extended;
	};
	struct soft_object object;
	struct soft_context *context;
	int channel_fd; /* or -1 */
	bool ignores_overrun, has_timestamps;
	atomic_uint lane;	  /* plus 1, or 0 until a QP sends with it */
	atomic_uint poller_index; /* the RCU reader index of the thread that last polled it */

	struct spinlock lock;
	atomic_bool has_overrun;
	enum cq_arm_state arm_state;
	bool has_unreported, has_unreported_solicited; /* entries added since the last event */
	_Atomic uint32_t count;
	uint32_t solicited_count;
	uint32_t capacity, used_count; /* the entries from `used_count` on are untouched */
	struct cqe *entries, *free_list;
	struct list queue;
	struct event completion_event, error_event;

	pthread_mutex_t poll_lock; /* held from ibv_start_poll() to ibv_end_poll() */
	struct cqe current;
};

static inline struct cq *to_cq(const struct ibv_cq *cq)
{
	return cq ? container_of(cq, struct cq, verbs) : nullptr;
}

/* Needs a section. `source` may be NULL. Polling the entry sets its polled_position to `position`.
 */
void cq_add_completion(struct cq *cq, struct cq_source *source, uint32_t position,
		       const struct ibv_wc *wc, bool is_solicited);

/* Removes the entries of a QP that is reset or destroyed. */
void cq_purge_source(struct cq *cq, struct cq_source *source);

/* The remaining functions need the CQ's lock. */

/* Returns the oldest entry, which is valid until the lock is released, or NULL. */
const struct cqe *cq_take_completion(struct cq *cq);

void cq_set_arm_state(struct cq *cq, enum cq_arm_state arm_state);

/*
 * Needs a section. As on ConnectX, an unpolled completion that was added since the last event
 * raises the event at once. UCX depends on that: it does not poll between arming and waiting.
 */
void cq_arm(struct cq *cq, enum cq_arm_state arm_state);

/* Moves the completions to `entries`, where they must fit. Returns the previous array. */
struct cqe *cq_replace_entries(struct cq *cq, struct cqe *entries, uint32_t capacity);

#endif
