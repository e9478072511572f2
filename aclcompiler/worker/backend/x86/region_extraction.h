/* Copies one parallel region of a work-item function into a function of its own. */
#ifndef WORKER_BACKEND_X86_REGION_EXTRACTION_H
#define WORKER_BACKEND_X86_REGION_EXTRACTION_H

#include "worker/backend/x86/barrier_spill.h"

/*
 * Returns the region that resumes after the `entry_count` barriers of `entries`, or that starts at
 * the kernel's entry if there is none. Call it after spill_live_values().
 *
 * `resume_address` is null if state->is_convergent. Otherwise it is a variable of the context,
 * which holds the number of the work-item's barrier, or 0 if the work-item has returned.
 */
struct parallel_region extract_region(struct spill_state *state, struct cfg_block *const *entries,
				      unsigned entry_count, LLVMValueRef resume_address);

/* Fills the worklist of `cfg` with the blocks of that region. */
void list_region_blocks(struct cfg *cfg, struct cfg_block *const *entries, unsigned entry_count);

#endif
