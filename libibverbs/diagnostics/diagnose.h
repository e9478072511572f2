/*
 * Finds the cause of a failed verb. Each function that takes a `struct verb_failure` returns true
 * if it has filled in the diagnosis, and otherwise leaves the diagnosis unchanged.
 */
#ifndef DIAGNOSTICS_DIAGNOSE_H
#define DIAGNOSTICS_DIAGNOSE_H

#include "diagnostics/call.h"

#include <internal/diagnosis.h>

struct verb_failure {
	const struct call *call;
	struct ibv_context *context;
	int err;
	struct diagnosis *diagnosis;
	struct ibv_device_attr device_attr; /* zeroed if `context` is NULL or the query fails */
};

/*
 * Fills in `diagnosis` for the failed `call` and reports it, unless it is a duplicate. Returns
 * false if there is nothing to report.
 */
bool diagnose_call(const struct call *call, struct diagnosis *diagnosis);

/* Checks `parameter`, whose value is `value`, against a device attribute. A limit of 0 is unknown.
 */
bool diagnose_limit(struct verb_failure *failure, const char *parameter, uint64_t value,
		    const char *limit_name, uint64_t limit);
#define DIAGNOSE_LIMIT(failure, parameter, value, limit) \
	diagnose_limit(failure, parameter, value, #limit, (failure)->device_attr.limit)

const char *diagnose_get_provider_name(const struct verb_failure *failure);

/* diagnose_device.c. The first function applies when the kernel has no RDMA device. */
void diagnose_empty_device_list(struct diagnosis *diagnosis);
bool diagnose_get_device_list(struct verb_failure *failure);
bool diagnose_open_device(struct verb_failure *failure);

/* diagnose_mr.c. `pin_bytes` is the size that the call pins: an estimate unless `is_exact`. */
bool diagnose_memlock(struct verb_failure *failure, uint64_t pin_bytes, bool is_exact);
bool diagnose_reg_mr(struct verb_failure *failure);
bool diagnose_reg_mr_ex(struct verb_failure *failure);
bool diagnose_rereg_mr(struct verb_failure *failure);

/* diagnose_vma.c */
bool diagnose_vmas(struct verb_failure *failure, uintptr_t start, size_t length, bool needs_write);

/* diagnose_queue.c */
bool diagnose_create_cq(struct verb_failure *failure);
bool diagnose_create_qp(struct verb_failure *failure);
bool diagnose_create_srq(struct verb_failure *failure);

/*
 * diagnose_ah.c. diagnose_port_num() also queries the port into `port_attr`. `prefix` is the member
 * path of `ah_attr` in the verb's argument, such as "alt_ah_attr.".
 */
bool diagnose_port_num(struct verb_failure *failure, const char *parameter, uint32_t port_num,
		       struct ibv_port_attr *port_attr);
bool diagnose_ah_attr(struct verb_failure *failure, const char *prefix,
		      const struct ibv_ah_attr *ah_attr);
bool diagnose_create_ah(struct verb_failure *failure);
bool diagnose_resolve_eth_l2(struct verb_failure *failure);
bool diagnose_port_query(struct verb_failure *failure);

/* diagnose_modify_qp.c */
bool diagnose_modify_qp(struct verb_failure *failure);

#endif
