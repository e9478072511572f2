/* A kernel's use of registers and memory, and the occupancy that results. */
#ifndef BIF_STATISTICS_H
#define BIF_STATISTICS_H

#include "bif/code.h"

/*
 * Like code_find(), but fills in all of code->stats and code->occupancy_limit. Fails with
 * ACL_UNSUPPORTED unless the binary is for a GCN, CDNA or RDNA processor.
 */
acl_error statistics_load(const struct bif *bif, struct span kernel, struct kernel_code *code);

/* `header` is an amd_kernel_code_t. */
aclKernelStats statistics_from_header(struct span header);

#endif
