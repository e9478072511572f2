/* A snapshot of a function's control-flow graph, with post-dominators and a worklist. */
#ifndef WORKER_BACKEND_X86_CFG_H
#define WORKER_BACKEND_X86_CFG_H

#include <llvm-c/Core.h>

#include "worker/backend/pointer_map.h"

struct cfg_block {
	LLVMBasicBlockRef ref;
	struct cfg_block *post_dominator; /* immediate; null if the block reaches no exit */
	/*
	 * The number, from 1, of the barrier that ends the block, or 0. Such a block has one
	 * successor, and is its only predecessor.
	 */
	unsigned barrier;
	bool is_divergent; /* some work-items may execute it while others do not */
	size_t instruction_count;
	unsigned postorder_index, traversal_id;
};

struct cfg {
	struct cfg_block *blocks; /* in the order of the function */
	size_t block_count;
	struct pointer_map blocks_by_ref;
	struct cfg_block exit; /* post-dominates the blocks that have no successor */

	/* The blocks added since worklist_reset(). The first `visited_count` have been taken. */
	struct cfg_block **worklist;
	size_t worklist_size, visited_count;
	unsigned traversal_id;
};

void cfg_init(struct cfg *cfg, LLVMValueRef function);
void cfg_destroy(struct cfg *cfg);

/* Returns null for a block that was created after cfg_init(). */
struct cfg_block *cfg_find_block(const struct cfg *cfg, LLVMBasicBlockRef ref);

/* Returns the successor of a block that ends in a barrier. */
struct cfg_block *cfg_get_resume_block(const struct cfg *cfg, const struct cfg_block *barrier);

/* Starts a traversal, in which a block is added at most once. */
void worklist_reset(struct cfg *cfg);
void worklist_add_block(struct cfg *cfg, struct cfg_block *block);
void worklist_add_successors(struct cfg *cfg, const struct cfg_block *block);
void worklist_add_predecessors(struct cfg *cfg, const struct cfg_block *block);

/* Returns null if all added blocks have been taken. */
struct cfg_block *worklist_take_block(struct cfg *cfg);

/* Adds all blocks that those in the worklist reach without crossing a barrier. */
void worklist_expand_to_barriers(struct cfg *cfg);

static inline bool worklist_has_block(const struct cfg *cfg, const struct cfg_block *block)
{
	return block->traversal_id == cfg->traversal_id;
}

#endif
