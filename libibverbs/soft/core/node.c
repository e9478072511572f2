#include "soft/core/node.h"

#include "soft/core/memory_watch.h"
#include "soft/core/section.h"
#include "soft/shm/block.h"
#include "soft/shm/cma.h"

#include <internal/settings.h>

#include <stdlib.h>

static void free_node(struct soft_node *node)
{
	id_table_destroy(&node->qps);
	id_table_destroy(&node->srqs);
	id_table_destroy(&node->mkeys);
	free(node->allocation);
}

/* Most of a node is never touched, so it is aligned by hand: only calloc() clears lazily. */
int node_create(struct soft_node **result)
{
	char *allocation = calloc(1, sizeof(**result) + CACHE_LINE_SIZE);
	struct soft_node *node;
	int err;

	if (!allocation)
		return ENOMEM;
	node = (struct soft_node *)(allocation + -(uintptr_t)allocation % CACHE_LINE_SIZE);
	node->allocation = allocation;
	err = id_table_init(&node->qps, QUEUE_INDEX_COUNT)
		      ?: id_table_init(&node->srqs, QUEUE_INDEX_COUNT)
		      ?: id_table_init(&node->mkeys, MKEY_INDEX_COUNT)
		      ?: fabric_join(&node->fabric);
	if (err) {
		free_node(node);
		return err;
	}
	pthread_mutex_init(&node->control_lock, nullptr);
	list_init(&node->contexts);
	list_init(&node->xrc_qp_handles);
	list_init(&node->ready_queue.qps);
	node->timers.timers = node->timer_storage;
	node->uses_cma = !setting_is_enabled("UNDERSTUDY_SOFT_RINGS_ONLY");
	cma_publish_token(&node->fabric);
	memory_watch_start(&node->fabric, node->uses_cma);
	*result = node;
	return 0;
}

void node_destroy(struct soft_node *node)
{
	memory_watch_stop();
	fabric_leave(&node->fabric);
	pthread_mutex_destroy(&node->control_lock);
	free_node(node);
}

static int allocate_index(struct soft_node *node, struct id_table *table, uint32_t *index,
			  uint8_t *generation)
{
	int err;

	pthread_mutex_lock(&node->control_lock);
	err = id_table_allocate(table, index);
	*generation = err ? 0 : table->slots[*index].generation;
	pthread_mutex_unlock(&node->control_lock);
	return err;
}

int node_allocate_queue_number(struct soft_node *node, struct id_table *table, uint32_t *number)
{
	uint8_t generation;
	uint32_t index;
	int err = allocate_index(node, table, &index, &generation);

	if (!err)
		*number = node_get_slot(node) << 16 |
			  (uint16_t)((generation - 1) * QUEUE_INDEX_COUNT + index);
	return err;
}

void node_free_queue_number(struct soft_node *node, struct id_table *table, uint32_t number)
{
	pthread_mutex_lock(&node->control_lock);
	id_table_free(table, get_queue_index(number));
	pthread_mutex_unlock(&node->control_lock);
}

/* Nodes start at different key tags, so that a program that confuses their keys fails. */
static uint8_t get_first_key_tag(const struct soft_node *node)
{
	return node->fabric.node_id * 37;
}

int node_allocate_mkey(struct soft_node *node, uint32_t *key)
{
	uint8_t generation;
	uint32_t index;
	int err = allocate_index(node, &node->mkeys, &index, &generation);

	if (!err)
		*key = index << 8 | (uint8_t)(generation + get_first_key_tag(node));
	return err;
}

void node_free_mkey(struct soft_node *node, uint32_t key)
{
	pthread_mutex_lock(&node->control_lock);
	node->mkeys.slots[get_mkey_index(key)].generation = key - get_first_key_tag(node);
	id_table_free(&node->mkeys, get_mkey_index(key));
	pthread_mutex_unlock(&node->control_lock);
}

static void allocate_table_block(struct soft_node *node, _Atomic uint16_t *entry)
{
	pthread_mutex_lock(&node->control_lock);
	if (!LOAD(*entry))
		STORE(*entry, block_allocate(&node->fabric, false));
	pthread_mutex_unlock(&node->control_lock);
}

struct qp_context *node_allocate_qp_context(struct soft_node *node, uint32_t qp_num)
{
	struct shm_node *self = node->fabric.self;

	allocate_table_block(node,
			     &self->qp_blocks[get_queue_index(qp_num) / QP_CONTEXTS_PER_BLOCK]);
	return block_get_qp_context(&node->fabric, self, qp_num);
}

struct shm_mkey *node_allocate_shm_mkey(struct soft_node *node, uint32_t key)
{
	struct shm_node *self = node->fabric.self;

	allocate_table_block(node, &self->mkey_blocks[get_mkey_index(key) / MKEYS_PER_BLOCK]);
	return block_get_mkey(&node->fabric, self, key);
}

SLOW_PATH void node_start_timer(struct soft_node *node, struct timer *timer, uint64_t deadline_ns,
				void (*expire)(struct timer *timer))
{
	spinlock_acquire(&node->timer_lock);
	timer_heap_remove(&node->timers, timer);
	timer->deadline_ns = deadline_ns;
	timer->expire = expire;
	timer_heap_insert(&node->timers, timer);
	if (deadline_ns < node->wake_deadline_ns) {
		node->wake_deadline_ns = deadline_ns;
		section_wake_progress_thread(WAKE_IF_URGENT);
	}
	spinlock_release(&node->timer_lock);
}

SLOW_PATH void node_cancel_timer(struct soft_node *node, struct timer *timer)
{
	spinlock_acquire(&node->timer_lock);
	timer_heap_remove(&node->timers, timer);
	spinlock_release(&node->timer_lock);
}

uint32_t node_count_timers(struct soft_node *node)
{
	uint32_t timer_count;

	spinlock_acquire(&node->timer_lock);
	timer_count = node->timers.count;
	spinlock_release(&node->timer_lock);
	return timer_count;
}
