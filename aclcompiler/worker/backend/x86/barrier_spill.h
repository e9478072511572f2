/*
 * Spills the values of a work-item function that are live across a barrier. Each becomes an alloca
 * in a prologue block. A region that uses the alloca loads it from a spill slot on entry, and
 * stores it on exit.
 */
#ifndef WORKER_BACKEND_X86_BARRIER_SPILL_H
#define WORKER_BACKEND_X86_BARRIER_SPILL_H

#include "worker/backend/x86/uniformity.h"

/* The caller sets the members up to `is_convergent`, and zeroes the rest. */
struct spill_state {
	const struct ir *ir;
	struct work_item_function *item;
	struct cfg cfg;
	struct uniformity uniformity;
	struct cfg_block **barriers; /* barriers[i] has the barrier number i + 1 */
	unsigned barrier_count;
	bool is_convergent; /* all work-items are in the same region, and share uniform values */

	LLVMBasicBlockRef prologue; /* holds allocas and addresses; it has no terminator */
	LLVMValueRef linear_id, group_size;
	struct buffer slots, values; /* of struct spill_slot * and struct spilled_value * */
	struct pointer_map values_by_variable;
};

/* Values that are never live across the same barrier share a slot. */
struct spill_slot {
	LLVMTypeRef type;
	bool is_uniform; /* in the work-group's state; otherwise in the context */
	LLVMValueRef load_address, store_address;
	uint64_t *occupied_barriers; /* a bit set */
};

struct spilled_value {
	LLVMValueRef variable; /* the alloca */
	const struct spill_slot *slot;
	const struct cfg_block *definition;
	uint64_t *live_barriers; /* a bit set */
};

/* Afterwards an instruction uses only values of the prologue, and of its own region. */
void spill_live_values(struct spill_state *state);
void spill_state_destroy(struct spill_state *state);

/* Allocates a variable for each work-item in the context. Returns its address, in the prologue. */
LLVMValueRef spill_allocate_context(struct spill_state *state, LLVMTypeRef type,
				    unsigned alignment);

/* `barrier` is a block that ends in a barrier. */
bool spill_is_live(const struct spilled_value *value, const struct cfg_block *barrier);

#endif
