/*
 * This process's membership of a fabric. After joining, it needs no descriptor, file name or
 * permission: the whole file is mapped, and blocks are allocated and freed through the mapping.
 *
 * A node has a write lock on the byte of the file whose offset is its slot. The lock belongs to the
 * open file description, which the mapping keeps, so the kernel releases it when the process ends.
 */
#ifndef SOFT_SHM_FABRIC_H
#define SOFT_SHM_FABRIC_H

#include "soft/base/descriptor.h"
#include "soft/shm/directory.h"
#include "soft/shm/shm_layout.h"

struct fabric {
	struct fabric_table *table; /* the start of the mapping */
	struct shm_node *self;
	uint32_t node_id;
	uint32_t block_count;	       /* in the mapping */
	uint32_t optional_block_limit; /* no optional block is allocated from this index on */
	struct owned_fd file;
	_Atomic uint32_t accessible_blocks[SHM_MAX_BLOCKS / 32]; /* the others are PROT_NONE */
	char path[SOFT_PATH_SIZE];
};

/* `fabric` must be zeroed. Returns 0 or an errno value, which it explains. */
int fabric_join(struct fabric *fabric);

/* Releases the node's blocks and the mapping, and removes the fabric if it has no other member. */
void fabric_leave(struct fabric *fabric);

/* For exit(), while other threads may run: removes the fabric's files if it has no other member. */
void fabric_unlink_if_last(struct fabric *fabric);

/* In a forked child, which does not inherit the mapping: closes the descriptor. */
void fabric_detach_after_fork(struct fabric *fabric);

/* As shm_node_is_alive(), but asks the kernel about a node that has no robust futex. */
bool fabric_probe_node(const struct fabric *fabric, uint32_t node_id);

static inline struct shm_node *fabric_get_node(const struct fabric *fabric, uint32_t node_id)
{
	return &fabric->table->nodes[get_node_slot(node_id)];
}

/* Returns the ID of the live node in `slot`, or 0. */
static inline uint32_t fabric_get_live_node_id(const struct fabric *fabric, unsigned int slot)
{
	const struct shm_node *node = &fabric->table->nodes[slot];
	uint32_t node_id = LOAD(node->id);

	return get_node_slot(node_id) == slot && shm_node_is_alive(node, node_id) ? node_id : 0;
}

/* Adds the counters of a QP that is being destroyed to those of its port, and clears its number. */
void fabric_retire_qp_context(const struct fabric *fabric, struct qp_context *context);

#endif
