/* Uniformity analysis: which values may differ between the work-items of a work-group. */
#ifndef WORKER_BACKEND_X86_UNIFORMITY_H
#define WORKER_BACKEND_X86_UNIFORMITY_H

#include "worker/backend/x86/cfg.h"
#include "worker/backend/x86/work_item.h"

struct uniformity {
	struct pointer_map varying_instructions;
};

enum load_uniformity {
	/* One address gives one value. This is true unless the kernel has a data race. */
	LOADS_MAY_BE_UNIFORM,
	LOADS_ARE_VARYING,
};

/* Analyses item->function, whose graph is `cfg`, and sets `is_divergent` in the graph's blocks. */
void uniformity_init(struct uniformity *uniformity, const struct work_item_function *item,
		     struct cfg *cfg, enum load_uniformity loads);
void uniformity_destroy(struct uniformity *uniformity);

bool uniformity_is_varying(const struct uniformity *uniformity, LLVMValueRef instruction);

/* Records that `instruction`, which was created after the analysis, is varying. */
void uniformity_set_varying(struct uniformity *uniformity, LLVMValueRef instruction);

#endif
