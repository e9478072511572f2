/*
 * Selects the next request of a batch: round robin over the nodes, within the SMP window and the
 * limit for each node. Every operation takes constant time.
 */
#ifndef MAD_SCHEDULER_H
#define MAD_SCHEDULER_H

#include <infiniband/mad_batch.h>

/* The state of a request. It has the request's index. */
struct scheduler_entry {
	struct scheduler_node *node;
	struct scheduler_entry *next; /* to the same node */
	bool is_smp;
};

/* A destination: a LID, a directed route, or both. */
struct scheduler_node {
	struct scheduler_entry *head, *tail; /* requests not yet started */
	struct scheduler_node *next_ready;
	unsigned int inflight_count;
	bool is_ready, has_timed_out;
};

struct ready_queue {
	struct scheduler_node *head, *tail;
};

struct scheduler {
	struct scheduler_entry *entries;
	struct scheduler_node *nodes;
	struct ready_queue smp_queue, gmp_queue; /* by the class of a node's first request */
	unsigned int smp_credits, node_limit;
};

/* `count` must not be 0. Returns 0 or ENOMEM. scheduler_destroy() is required in either case. */
int scheduler_init(struct scheduler *scheduler, const struct mad_batch_request *requests,
		   size_t count, const struct mad_batch_options *options);
void scheduler_destroy(struct scheduler *scheduler);

/* Stores the index of a request that may start, and counts it as in flight. False if none may. */
bool scheduler_start_request(struct scheduler *scheduler, size_t *index);
void scheduler_finish_request(struct scheduler *scheduler, size_t index);

static inline struct scheduler_node *scheduler_get_node(struct scheduler *scheduler, size_t index)
{
	return scheduler->entries[index].node;
}

#endif
