/* The responses that describe an id's addresses, path and QP attributes. */
#ifndef SOFT_CM_QUERY_H
#define SOFT_CM_QUERY_H

#include "soft/cm/state.h"

#include <infiniband/sa.h>

/* struct rdma_ucm_query_path_resp with one path. */
struct cm_query_path_response {
	uint32_t path_count, reserved;
	struct ibv_path_data path;
};

void cm_query_route(const struct cm_id *id, struct rdma_ucm_query_route_resp *response);
void cm_query_path(const struct cm_id *id, struct cm_query_path_response *response);
void cm_query_addresses(const struct cm_id *id, struct rdma_ucm_query_addr_resp *response);

/* Like cm_query_addresses(), but converts IP addresses to AF_IB. */
void cm_query_gids(const struct cm_id *id, struct rdma_ucm_query_addr_resp *response);

/* Fills the attributes for the transition to `qp_state`. Returns 0 or EINVAL. */
int cm_query_qp_attr(const struct cm_id *id, uint32_t qp_state, struct ib_uverbs_qp_attr *attr);

#endif
