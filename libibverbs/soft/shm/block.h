/* The pool of blocks in a fabric's file. Allocation is lock-free. */
#ifndef SOFT_SHM_BLOCK_H
#define SOFT_SHM_BLOCK_H

#include "soft/shm/fabric.h"

/* A block is free once both its users have released it. The value is a shift in block_users. */
enum block_role { BLOCK_OWNER = 0, BLOCK_RECEIVER = 32 };

/*
 * Allocates a zeroed, populated block, so that a full file system is an error here and not a later
 * SIGBUS. An optional block is refused early, to leave space for required ones. Returns its index,
 * or 0.
 */
uint32_t block_allocate(struct fabric *fabric, bool is_optional);

/* Makes node `receiver_id` the second user of a block that the caller owns. */
void block_offer(const struct fabric *fabric, uint32_t index, uint32_t receiver_id);

/* Returns the first block from `index` on that has been offered to this node, or 0. */
uint32_t block_find_offered(const struct fabric *fabric, uint32_t index);

void block_release(struct fabric *fabric, uint32_t index, enum block_role role);
void block_release_own(struct fabric *fabric);

/* Releases blocks on behalf of the users whose slots have been cleared. */
void block_release_unowned(struct fabric *fabric);

SLOW_PATH bool block_make_accessible(struct fabric *fabric, uint32_t index);

/* Returns NULL if `index` is not a block of the pool, or if it cannot be made accessible. */
static inline void *block_get_address(struct fabric *fabric, uint32_t index)
{
	if (index < FIRST_POOL_BLOCK || index >= fabric->block_count ||
	    (!(LOAD(fabric->accessible_blocks[index / 32]) & 1U << index % 32) &&
	     !block_make_accessible(fabric, index)))
		return nullptr;
	return (char *)fabric->table + (size_t)index * SHM_BLOCK_SIZE;
}

/* Each returns an entry of a table of `node`, or NULL if its block is not allocated. */
static inline struct qp_context *block_get_qp_context(struct fabric *fabric,
						      const struct shm_node *node, uint32_t qp_num)
{
	uint32_t index = get_queue_index(qp_num);
	struct qp_context *contexts =
		block_get_address(fabric, LOAD(node->qp_blocks[index / QP_CONTEXTS_PER_BLOCK]));

	return contexts ? &contexts[index % QP_CONTEXTS_PER_BLOCK] : nullptr;
}

static inline struct shm_mkey *block_get_mkey(struct fabric *fabric, const struct shm_node *node,
					      uint32_t key)
{
	uint32_t index = get_mkey_index(key) % MKEY_INDEX_COUNT;
	struct shm_mkey *mkeys =
		block_get_address(fabric, LOAD(node->mkey_blocks[index / MKEYS_PER_BLOCK]));

	return mkeys ? &mkeys[index % MKEYS_PER_BLOCK] : nullptr;
}

#endif
