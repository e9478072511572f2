/* Conversions between public structs and the kernel's RDMA CM structs, used by librdmacm. */
#include "cmd/field_lists.h"

#include <infiniband/sa.h>
#include <rdma/ib_user_sa.h>
#include <string.h>

// clang-format off
#define PATH_MEMBERS(X) \
	X(slid) X(dlid) X(pkey) X(sl) X(flow_label) X(traffic_class) X(hop_limit) X(raw_traffic) \
	X(reversible) X(numb_path) X(preference) X(mtu) X(mtu_selector) X(rate) X(rate_selector) \
	X(packet_life_time) X(packet_life_time_selector)
// clang-format on

void ibv_copy_ah_attr_from_kern(struct ibv_ah_attr *to, struct ib_uverbs_ah_attr *from)
{
	memcpy(&to->grh.dgid, from->grh.dgid, sizeof(to->grh.dgid));
	ROUTE_MEMBERS(COPY_GRH_MEMBER)
	ADDRESS_MEMBERS(COPY_MEMBER)
}

/* Does not modify `to->qp_state`, which callers set before the call. */
void ibv_copy_qp_attr_from_kern(struct ibv_qp_attr *to, struct ib_uverbs_qp_attr *from)
{
	to->en_sqd_async_notify = from->en_sqd_async_notify;
	to->sq_draining = from->sq_draining;
	QP_MEMBERS(COPY_QP_MEMBER)
	CAP_MEMBERS(COPY_INTO_CAP)
	ibv_copy_ah_attr_from_kern(&to->ah_attr, &from->ah_attr);
	ibv_copy_ah_attr_from_kern(&to->alt_ah_attr, &from->alt_ah_attr);
}

void ibv_copy_path_rec_from_kern(struct ibv_sa_path_rec *to, struct ib_user_path_rec *from)
{
	memcpy(&to->sgid, from->sgid, sizeof(to->sgid));
	memcpy(&to->dgid, from->dgid, sizeof(to->dgid));
	PATH_MEMBERS(COPY_MEMBER)
}

void ibv_copy_path_rec_to_kern(struct ib_user_path_rec *to, struct ibv_sa_path_rec *from)
{
	memcpy(to->sgid, &from->sgid, sizeof(to->sgid));
	memcpy(to->dgid, &from->dgid, sizeof(to->dgid));
	PATH_MEMBERS(COPY_MEMBER)
}
