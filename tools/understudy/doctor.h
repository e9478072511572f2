/* State and checks of understudy doctor. */
#ifndef DOCTOR_H
#define DOCTOR_H

#include "report.h"

#include <infiniband/verbs.h>
#include <inttypes.h>

/* These are resolved with dlsym() in Understudy's libibverbs, never in the system's. */
// clang-format off
#define DOCTOR_VERBS(X)                                                                            \
	X(ibv_get_device_list) X(ibv_free_device_list) X(ibv_get_device_guid) X(ibv_open_device)   \
	X(ibv_close_device) X(ibv_query_device) X(ibv_query_port) X(_ibv_query_gid_ex)             \
	X(ibv_port_state_str) X(ibv_is_fork_initialized) X(ibv_alloc_pd) X(ibv_dealloc_pd)         \
	X(ibv_reg_mr) X(ibv_dereg_mr) X(ibv_create_cq) X(ibv_destroy_cq) X(ibv_create_qp)          \
	X(ibv_destroy_qp)
// clang-format on

/* These macros expand to direct calls, and this program does not link libibverbs. */
#undef ibv_query_port
#undef ibv_reg_mr

struct doctor {
	struct report report;
	bool has_kernel_device;
	bool has_infiniband_port; /* on a kernel device */
#define VERB(name) typeof(name) *name;
	DOCTOR_VERBS(VERB)
#undef VERB
};

/* Adds the rows of `device` to the report, and creates a PD, MR, CQ and QP on it. */
void doctor_check_device(struct doctor *doctor, struct ibv_device *device);

/* Checks the device nodes and resource limits. Call it after checking all devices. */
void doctor_check_host(struct doctor *doctor);

#endif
