#include "scheduler.h"
#include "packet/packet.h"

#include <errno.h>

/* Returns the hop count of the route that `request` takes, which is 0 if it is LID-routed. */
static size_t get_hop_count(const struct mad_batch_request *request)
{
	if (!packet_class_is_smi(request->mgmt_class) ||
	    packet_get_smp_class(&request->dest) != IB_SMI_DIRECT_CLASS)
		return 0;
	return MIN((unsigned int)request->dest.drpath.cnt, IB_SUBNET_PATH_HOPS_MAX - 1U);
}

/* Element 0 of a route is unused. */
static bool has_same_destination(const struct mad_batch_request *first,
				 const struct mad_batch_request *second)
{
	size_t hop_count = get_hop_count(first);

	return first->dest.lid == second->dest.lid && hop_count == get_hop_count(second) &&
	       !memcmp(first->dest.drpath.p + 1, second->dest.drpath.p + 1, hop_count);
}

static uint32_t hash_destination(const struct mad_batch_request *request)
{
	constexpr uint64_t GOLDEN_RATIO = 0x9e3779b97f4a7c15;
	uint64_t hash = (uint64_t)request->dest.lid * GOLDEN_RATIO;

	for (size_t hop = get_hop_count(request); hop; hop--)
		hash = (hash ^ hash >> 32 ^ request->dest.drpath.p[hop]) * GOLDEN_RATIO;
	return hash >> 32;
}

static void enqueue_if_ready(struct scheduler *scheduler, struct scheduler_node *node)
{
	struct ready_queue *queue;

	if (node->is_ready || !node->head || node->inflight_count >= scheduler->node_limit)
		return;
	queue = node->head->is_smp ? &scheduler->smp_queue : &scheduler->gmp_queue;
	node->is_ready = true;
	node->next_ready = nullptr;
	*(queue->head ? &queue->tail->next_ready : &queue->head) = node;
	queue->tail = node;
}

/* `table` is a hash table with linear probing. Its 2 * `count` buckets are initially NULL. */
static void group_by_node(struct scheduler *scheduler, const struct mad_batch_request *requests,
			  size_t count, struct scheduler_node **table)
{
	size_t node_count = 0;

	for (size_t i = 0; i < count; i++) {
		struct scheduler_entry *entry = &scheduler->entries[i];
		size_t bucket = hash_destination(&requests[i]) % (2 * count);
		struct scheduler_node *node;

		while ((node = table[bucket]) &&
		       !has_same_destination(&requests[node->head - scheduler->entries],
					     &requests[i]))
			bucket = (bucket + 1) % (2 * count);
		if (!node)
			node = table[bucket] = &scheduler->nodes[node_count++];
		entry->node = node;
		entry->is_smp = packet_class_is_smi(requests[i].mgmt_class);
		*(node->head ? &node->tail->next : &node->head) = entry;
		node->tail = entry;
		enqueue_if_ready(scheduler, node);
	}
}

int scheduler_init(struct scheduler *scheduler, const struct mad_batch_request *requests,
		   size_t count, const struct mad_batch_options *options)
{
	struct scheduler_node **table = calloc(count, 2 * sizeof(struct scheduler_node *));
	int err;

	*scheduler = (struct scheduler){ .entries = calloc(count, sizeof(*scheduler->entries)),
					 .nodes = calloc(count, sizeof(*scheduler->nodes)),
					 .smp_credits = options->smp_window,
					 .node_limit = options->node_limit };
	err = table && scheduler->entries && scheduler->nodes ? 0 : ENOMEM;
	if (!err)
		group_by_node(scheduler, requests, count, table);
	free(table);
	return err;
}

void scheduler_destroy(struct scheduler *scheduler)
{
	free(scheduler->entries);
	free(scheduler->nodes);
}

bool scheduler_start_request(struct scheduler *scheduler, size_t *index)
{
	bool is_smp = scheduler->smp_credits && scheduler->smp_queue.head;
	struct ready_queue *queue = is_smp ? &scheduler->smp_queue : &scheduler->gmp_queue;
	struct scheduler_node *node = queue->head;

	if (!node)
		return false;
	queue->head = node->next_ready;
	*index = node->head - scheduler->entries;
	node->head = node->head->next;
	node->is_ready = false;
	node->inflight_count++;
	scheduler->smp_credits -= is_smp;
	enqueue_if_ready(scheduler, node);
	return true;
}

void scheduler_finish_request(struct scheduler *scheduler, size_t index)
{
	const struct scheduler_entry *entry = &scheduler->entries[index];

	scheduler->smp_credits += entry->is_smp;
	entry->node->inflight_count--;
	enqueue_if_ready(scheduler, entry->node);
}
