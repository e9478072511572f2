#include "soft/core/peer.h"

#include "soft/base/allocate.h"
#include "soft/core/section.h"
#include "soft/shm/block.h"

constexpr uint64_t STALL_TIMEOUT_NS = 500 * NS_PER_MS;

/* `link` is the first member of a tx_ring or rx_ring. */
static bool insert_ring(struct ring_table *table, struct ring_link *link)
{
	unsigned int index = 0;

	while (index < MAX_RINGS && LOAD(table->entries[index].ring))
		index++;
	if (index == MAX_RINGS)
		return false;
	link->entry = &table->entries[index];
	STORE(link->entry->poller_index, 0);
	STORE(link->entry->ring, link);
	STORE(table->size, MAX(LOAD(table->size), index + 1));
	return true;
}

static void remove_ring(struct ring_table *table, unsigned int index)
{
	unsigned int size = LOAD(table->size);

	STORE(table->entries[index].ring, nullptr);
	while (size && !LOAD(table->entries[size - 1].ring))
		size--;
	STORE(table->size, size);
}

static struct tx_ring *create_tx_ring(struct soft_node *node, uint32_t peer_id, bool is_optional)
{
	struct tx_ring *ring = allocate_cache_aligned(sizeof(*ring));
	uint32_t block_index = ring ? block_allocate(&node->fabric, is_optional) : 0;

	if (!block_index) {
		free(ring);
		return nullptr;
	}
	ring->link =
		(struct ring_link){ fabric_get_node(&node->fabric, peer_id), peer_id, block_index };
	ring->ring.shm = block_get_address(&node->fabric, block_index);
	ring->ring.shm->sender_id = node->fabric.node_id;
	list_init(&ring->waiters.qps);
	return ring;
}

static struct tx_ring *get_lane_ring(const struct soft_node *node, uint32_t peer_id,
				     unsigned int lane)
{
	struct tx_ring *ring = LOAD(node->tx_ring_by_lane[get_node_slot(peer_id)][lane]);

	return ring && ring->link.peer_id == peer_id ? ring : nullptr;
}

static struct tx_ring *find_any_ring(const struct soft_node *node, uint32_t peer_id)
{
	struct tx_ring *ring = nullptr;

	for (unsigned int lane = 0; lane < LANE_COUNT && !ring; lane++)
		ring = get_lane_ring(node, peer_id, lane);
	return ring;
}

/* Returns the lane's ring: one that another thread has assigned, `new_ring`, or another lane's. */
static struct tx_ring *assign_lane(struct soft_node *node, uint32_t peer_id, unsigned int lane,
				   struct tx_ring *new_ring)
{
	struct tx_ring *ring;

	spinlock_acquire(&node->ring_table_lock);
	ring = get_lane_ring(node, peer_id, lane);
	if (!ring && new_ring && insert_ring(&node->tx_rings, &new_ring->link)) {
		ring = new_ring;
		block_offer(&node->fabric, ring->link.block_index, peer_id);
	}
	ring = ring ?: find_any_ring(node, peer_id);
	STORE(node->tx_ring_by_lane[get_node_slot(peer_id)][lane], ring);
	spinlock_release(&node->ring_table_lock);
	return ring;
}

int peer_connect(struct soft_node *node, unsigned int slot, unsigned int lane,
		 struct tx_ring **result)
{
	uint32_t peer_id = fabric_get_live_node_id(&node->fabric, slot);
	struct tx_ring *new_ring;
	int cancel_state;

	if (!peer_id)
		return ENOENT;
	cancel_state = thread_disable_cancellation();
	new_ring = create_tx_ring(node, peer_id, find_any_ring(node, peer_id));
	*result = assign_lane(node, peer_id, lane, new_ring);
	if (new_ring && *result == new_ring)
		doorbell_raise_control_event(&new_ring->link.peer->doorbell, CONTROL_RINGS_CHANGED);
	else if (new_ring)
		peer_free_tx_ring(node, new_ring);
	thread_restore_cancellation(cancel_state);
	return *result ? 0 : ENOMEM;
}

bool peer_is_stalled(struct tx_ring *ring)
{
	uint32_t acked_count = LOAD(ring->ring.shm->acked_count);
	uint64_t now_ns = get_time_ns();
	bool is_stalled;

	spinlock_acquire(&ring->producer_lock);
	if (acked_count == LOAD(ring->ring.sent_count)) {
		ring->observed_time_ns = 0;
	} else if (acked_count != ring->observed_ack_count || !ring->observed_time_ns) {
		ring->observed_ack_count = acked_count;
		ring->observed_time_ns = now_ns;
	}
	is_stalled = ring->observed_time_ns && now_ns > ring->observed_time_ns + STALL_TIMEOUT_NS;
	spinlock_release(&ring->producer_lock);
	return is_stalled;
}

static bool accept_ring(struct soft_node *node, uint32_t block_index)
{
	struct shm_ring *shm = block_get_address(&node->fabric, block_index);
	struct rx_ring *ring = shm ? allocate_cache_aligned(sizeof(*ring)) : nullptr;

	if (!ring)
		return false;
	ring->link.peer_id = shm->sender_id;
	ring->link.peer = fabric_get_node(&node->fabric, ring->link.peer_id);
	ring->link.block_index = block_index;
	ring->ring.shm = shm;
	node->is_rx_block[block_index] = insert_ring(&node->rx_rings, &ring->link);
	if (!node->is_rx_block[block_index])
		free(ring);
	return node->is_rx_block[block_index];
}

bool peer_accept_rings(struct soft_node *node)
{
	bool has_accepted_all = true;

	for (uint32_t index = 0; (index = block_find_offered(&node->fabric, index + 1));)
		if (!node->is_rx_block[index])
			has_accepted_all &= accept_ring(node, index);
	return has_accepted_all;
}

void peer_unlink_tx_ring(struct soft_node *node, unsigned int index)
{
	struct tx_ring *ring = LOAD(node->tx_rings.entries[index].ring);
	_Atomic(struct tx_ring *) *lanes = node->tx_ring_by_lane[get_node_slot(ring->link.peer_id)];

	spinlock_acquire(&node->ring_table_lock);
	remove_ring(&node->tx_rings, index);
	for (unsigned int lane = 0; lane < LANE_COUNT; lane++)
		if (LOAD(lanes[lane]) == ring)
			STORE(lanes[lane], nullptr);
	spinlock_release(&node->ring_table_lock);
	rcu_synchronize();
}

void peer_unlink_rx_ring(struct soft_node *node, unsigned int index)
{
	remove_ring(&node->rx_rings, index);
	rcu_synchronize();
}

void peer_free_tx_ring(struct soft_node *node, struct tx_ring *ring)
{
	block_release(&node->fabric, ring->link.block_index, BLOCK_OWNER);
	free(ring);
}

void peer_free_rx_ring(struct soft_node *node, struct rx_ring *ring)
{
	block_release(&node->fabric, ring->link.block_index, BLOCK_RECEIVER);
	node->is_rx_block[ring->link.block_index] = false;
	free(ring);
}

void peer_free_all_rings(struct soft_node *node)
{
	for (unsigned int index = 0; index < LOAD(node->tx_rings.size); index++)
		free(LOAD(node->tx_rings.entries[index].ring));
	for (unsigned int index = 0; index < LOAD(node->rx_rings.size); index++)
		free(LOAD(node->rx_rings.entries[index].ring));
}
