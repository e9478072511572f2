/* Commands that modify and query queue pairs. */
#include "cmd/cmd.h"

/* IBV_QP_RATE_LIMIT and higher mask bits require the extended command. */
enum { LEGACY_ATTR_MASK = IBV_QP_RATE_LIMIT - 1 };

static void copy_path_to_kernel(struct ib_uverbs_qp_dest *to, const struct ibv_ah_attr *from)
{
	memcpy(to->dgid, &from->grh.dgid, sizeof(to->dgid));
	ROUTE_MEMBERS(COPY_FROM_GRH)
	ADDRESS_MEMBERS(COPY_MEMBER)
}

static void copy_path_from_kernel(struct ibv_ah_attr *to, const struct ib_uverbs_qp_dest *from)
{
	memcpy(&to->grh.dgid, from->dgid, sizeof(from->dgid));
	ROUTE_MEMBERS(COPY_INTO_GRH)
	ADDRESS_MEMBERS(COPY_MEMBER)
}

/* Members outside the mask may be uninitialised, so they are not read. */
#define COPY_IF_SELECTED(bit, name) \
	if (mask & IBV_QP_##bit)    \
		to->name = from->name;

static void copy_qp_attr_to_kernel(struct ib_uverbs_modify_qp *to, const struct ibv_qp *qp,
				   const struct ibv_qp_attr *from, int mask)
{
	to->qp_handle = qp->handle;
	to->attr_mask = mask;
	COPY_IF_SELECTED(STATE, qp_state)
	COPY_IF_SELECTED(EN_SQD_ASYNC_NOTIFY, en_sqd_async_notify)
	QP_MEMBERS(COPY_IF_SELECTED)
	if (mask & IBV_QP_AV)
		copy_path_to_kernel(&to->dest, &from->ah_attr);
	if (mask & IBV_QP_ALT_PATH)
		copy_path_to_kernel(&to->alt_dest, &from->alt_ah_attr);
}

int cmd_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, void *cmd, size_t cmd_size)
{
	struct ib_uverbs_modify_qp request = {};

	if (mask & ~LEGACY_ATTR_MASK)
		return set_errno_and_return(EOPNOTSUPP);
	copy_qp_attr_to_kernel(&request, qp, attr, mask);
	return set_errno_and_return(write_provider_command(qp->context, COMMAND(MODIFY_QP),
							   SPAN(request), make_span(cmd, cmd_size),
							   NO_SPAN, 0));
}
PRIVATE_SINCE_34(cmd_modify_qp, ibv_cmd_modify_qp);

int cmd_modify_qp_ex(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, void *cmd,
		     size_t cmd_size, struct ib_uverbs_ex_modify_qp_resp *resp, size_t resp_size)
{
	struct ib_uverbs_ex_modify_qp request = {
		.rate_limit = mask & IBV_QP_RATE_LIMIT ? attr->rate_limit : 0,
	};

	copy_qp_attr_to_kernel(&request.base, qp, attr, mask);
	return set_errno_and_return(write_provider_command(
		qp->context, EX_COMMAND(MODIFY_QP), SPAN(request), make_span(cmd, cmd_size),
		make_span(resp, resp_size), sizeof(*resp)));
}
PRIVATE_SINCE_34(cmd_modify_qp_ex, ibv_cmd_modify_qp_ex);

static void copy_qp_attr_from_kernel(struct ibv_qp_attr *to,
				     const struct ib_uverbs_query_qp_resp *from)
{
	to->qp_state = from->qp_state;
	to->sq_draining = from->sq_draining;
	QP_MEMBERS(COPY_QP_MEMBER)
	CAP_MEMBERS(COPY_INTO_CAP)
	copy_path_from_kernel(&to->ah_attr, &from->dest);
	copy_path_from_kernel(&to->alt_ah_attr, &from->alt_dest);
}

int cmd_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask,
		 struct ibv_qp_init_attr *init, void *cmd, size_t cmd_size)
{
	struct ib_uverbs_query_qp request = { .qp_handle = qp->handle, .attr_mask = mask };
	struct ib_uverbs_query_qp_resp response = {};
	int err = EOPNOTSUPP;

	if (!(mask & ~LEGACY_ATTR_MASK))
		err = write_provider_command(qp->context, COMMAND(QUERY_QP), SPAN(request),
					     make_span(cmd, cmd_size), SPAN(response),
					     sizeof(response));
	if (err)
		return set_errno_and_return(err);
	copy_qp_attr_from_kernel(attr, &response);
	/* Copy by field: `init` may be an ibv_qp_init_attr_ex, with comp_mask in the padding. */
	init->qp_type = qp->qp_type;
	init->qp_context = qp->qp_context;
	init->srq = qp->srq;
	init->send_cq = qp->send_cq;
	init->recv_cq = qp->recv_cq;
	init->cap = attr->cap;
	init->sq_sig_all = response.sq_sig_all;
	return 0;
}
PRIVATE_SINCE_34(cmd_query_qp, ibv_cmd_query_qp);

static int send_mcast_command(struct ibv_qp *qp, uint32_t command, const union ibv_gid *gid,
			      uint16_t lid)
{
	struct ib_uverbs_attach_mcast request = { .qp_handle = qp->handle, .mlid = lid };

	static_assert(sizeof(request) == sizeof(struct ib_uverbs_detach_mcast),
		      "ATTACH_MCAST and DETACH_MCAST must have the same request size");
	memcpy(request.gid, gid, sizeof(request.gid));
	return write_command(qp->context, command, SPAN(request), NO_SPAN, nullptr);
}

int cmd_attach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	return set_errno_and_return(send_mcast_command(qp, COMMAND(ATTACH_MCAST), gid, lid));
}
PRIVATE_SINCE_34(cmd_attach_mcast, ibv_cmd_attach_mcast);

int cmd_detach_mcast(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid)
{
	return set_errno_and_return(
		filter_disassociate_error(send_mcast_command(qp, COMMAND(DETACH_MCAST), gid, lid)));
}
PRIVATE_SINCE_34(cmd_detach_mcast, ibv_cmd_detach_mcast);
