/* Finds a kernel's machine code in each of the forms that .text has had. */
#ifndef BIF_CODE_H
#define BIF_CODE_H

#include "bif/bif.h"
#include "bif/code_header.h"
#include "bif/elf_view.h"

enum occupancy_limit {
	OCCUPANCY_LIMIT_HARDWARE, /* the SIMD's number of wave slots */
	OCCUPANCY_LIMIT_GROUP_SIZE,
	OCCUPANCY_LIMIT_LOCAL_MEMORY,
	OCCUPANCY_LIMIT_VGPRS,
	OCCUPANCY_LIMIT_SGPRS,
};

struct kernel_code {
	struct span whole; /* the kernel's part of .text */
	struct span instructions;
	uint64_t address; /* of the instructions, within their code object */
	/* code_find() sets the counts that the file records; bif/statistics.h derives the rest. */
	aclKernelStats stats;
	unsigned agpr_count, vgpr_spill_count, sgpr_spill_count;
	unsigned vgpr_block_count; /* that the descriptor allocates; 0 if there is none */
	bool is_wgp_mode;
	enum occupancy_limit occupancy_limit;
};

acl_error code_find(const struct bif *bif, struct span kernel, struct kernel_code *code);

/* Whether the bytes are an HSA code object. */
bool code_is_object(struct span text);

/* The MessagePack maps that describe a code object's kernels, one after another. */
struct span code_get_kernel_notes(const struct elf_view *object);

/* Whether a function of the code object is one that kernels call, and not itself a kernel. */
bool code_is_helper(const struct elf_symbol *symbol);

/* Returns the target ID of a code object, such as "gfx90a:xnack+". It is empty before version 4. */
struct span code_get_target_id(struct span file);

/* `header` is an amd_kernel_code_t. */
aclKernelStats code_get_header_stats(struct span header);
unsigned code_get_header_generation(struct span header);

/* A header's `target`, or the one that the code names if an old driver numbered it otherwise. */
aclTargetInfo code_infer_target(const struct bif *bif, aclTargetInfo target);

#endif
