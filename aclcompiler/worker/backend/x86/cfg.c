#include "worker/backend/x86/cfg.h"

#include <limits.h>
#include <stdlib.h>

#include "worker/backend/x86/ir.h"

struct cfg_block *cfg_find_block(const struct cfg *cfg, LLVMBasicBlockRef ref)
{
	return pointer_map_get(&cfg->blocks_by_ref, ref);
}

static unsigned get_successor_count(const struct cfg_block *block)
{
	return LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block->ref));
}

static struct cfg_block *get_successor(const struct cfg *cfg, const struct cfg_block *block,
				       unsigned index)
{
	return cfg_find_block(cfg,
			      LLVMGetSuccessor(LLVMGetBasicBlockTerminator(block->ref), index));
}

struct cfg_block *cfg_get_resume_block(const struct cfg *cfg, const struct cfg_block *barrier)
{
	return get_successor(cfg, barrier, 0);
}

static LLVMUseRef get_first_incoming_edge(const struct cfg_block *block)
{
	return LLVMGetFirstUse(LLVMBasicBlockAsValue(block->ref));
}

static struct cfg_block *get_edge_source(const struct cfg *cfg, LLVMUseRef edge)
{
	return cfg_find_block(cfg, LLVMGetInstructionParent(LLVMGetUser(edge)));
}

void worklist_reset(struct cfg *cfg)
{
	cfg->traversal_id++;
	cfg->worklist_size = cfg->visited_count = 0;
}

void worklist_add_block(struct cfg *cfg, struct cfg_block *block)
{
	if (worklist_has_block(cfg, block))
		return;
	block->traversal_id = cfg->traversal_id;
	cfg->worklist[cfg->worklist_size++] = block;
}

void worklist_add_successors(struct cfg *cfg, const struct cfg_block *block)
{
	for (unsigned i = 0; i < get_successor_count(block); i++)
		worklist_add_block(cfg, get_successor(cfg, block, i));
}

void worklist_add_predecessors(struct cfg *cfg, const struct cfg_block *block)
{
	for (LLVMUseRef edge = get_first_incoming_edge(block); edge; edge = LLVMGetNextUse(edge))
		worklist_add_block(cfg, get_edge_source(cfg, edge));
}

struct cfg_block *worklist_take_block(struct cfg *cfg)
{
	return cfg->visited_count < cfg->worklist_size ? cfg->worklist[cfg->visited_count++]
						       : nullptr;
}

void worklist_expand_to_barriers(struct cfg *cfg)
{
	for (struct cfg_block *block; (block = worklist_take_block(cfg));)
		if (!block->barrier)
			worklist_add_successors(cfg, block);
}

/* Appends blocks to the worklist, in the postorder of a depth-first search of the reverse graph. */
static void list_reverse_graph(struct cfg *cfg, struct cfg_block *block)
{
	if (worklist_has_block(cfg, block))
		return;
	block->traversal_id = cfg->traversal_id;
	for (LLVMUseRef edge = get_first_incoming_edge(block); edge; edge = LLVMGetNextUse(edge))
		list_reverse_graph(cfg, get_edge_source(cfg, edge));
	block->postorder_index = cfg->worklist_size;
	cfg->worklist[cfg->worklist_size++] = block;
}

static struct cfg_block *find_common_post_dominator(struct cfg_block *a, struct cfg_block *b)
{
	while (a != b) {
		if (a->postorder_index < b->postorder_index)
			a = a->post_dominator;
		else
			b = b->post_dominator;
	}
	return a;
}

/* Returns whether the post-dominator has changed. */
static bool update_post_dominator(struct cfg *cfg, struct cfg_block *block)
{
	struct cfg_block *previous = block->post_dominator;
	struct cfg_block *common = get_successor_count(block) ? nullptr : &cfg->exit;

	for (unsigned i = 0; i < get_successor_count(block); i++) {
		struct cfg_block *successor = get_successor(cfg, block, i);

		if (successor->post_dominator)
			common = common ? find_common_post_dominator(common, successor) : successor;
	}
	block->post_dominator = common;
	return common != previous;
}

/* Cooper, Harvey and Kennedy's iterative dominance algorithm, on the reverse graph. */
static void compute_post_dominators(struct cfg *cfg)
{
	worklist_reset(cfg);
	for (size_t i = 0; i < cfg->block_count; i++)
		if (!get_successor_count(&cfg->blocks[i]))
			list_reverse_graph(cfg, &cfg->blocks[i]);
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t i = cfg->worklist_size; i--;)
			has_changed |= update_post_dominator(cfg, cfg->worklist[i]);
	}
}

void cfg_init(struct cfg *cfg, LLVMValueRef function)
{
	LLVMBasicBlockRef ref = LLVMGetFirstBasicBlock(function);

	*cfg = (struct cfg){ .block_count = LLVMCountBasicBlocks(function),
			     .exit.postorder_index = UINT_MAX };
	cfg->blocks = allocate_array(cfg->block_count, sizeof(*cfg->blocks));
	cfg->worklist = allocate_array(cfg->block_count, sizeof(*cfg->worklist));
	for (struct cfg_block *block = cfg->blocks; ref; block++) {
		block->ref = ref;
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(ref); instruction;
		     instruction = LLVMGetNextInstruction(instruction))
			block->instruction_count++;
		pointer_map_insert(&cfg->blocks_by_ref, ref, block);
		ref = LLVMGetNextBasicBlock(ref);
	}
	compute_post_dominators(cfg);
}

void cfg_destroy(struct cfg *cfg)
{
	pointer_map_destroy(&cfg->blocks_by_ref);
	free(cfg->worklist);
	free(cfg->blocks);
}
