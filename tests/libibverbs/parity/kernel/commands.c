/*
 * The write commands, as drivers/infiniband/core/uverbs_cmd.c handles them. A normalize_ function
 * zeroes the request fields that the handler ignores.
 */
#include <string.h>

#include <infiniband/verbs.h>
#include <internal/util.h>

#include "request.h"

#define CLEAR(field) memset(&(field), 0, sizeof(field))
#define REQUEST(type, name) struct ib_uverbs_##type *name = request->in
#define RESPONSE(type, name) struct ib_uverbs_##type *name = request->out

/* Removes the response pointer, which makes a classic request a prefix of the extended request. */
static void convert_to_extended(struct request *request)
{
	size_t remaining_size = request->in_size - sizeof(uint64_t);

	memmove(request->in, (char *)request->in + sizeof(uint64_t), remaining_size);
	memset((char *)request->in + remaining_size, 0, sizeof(uint64_t));
}

#define DEFINE_NORMALIZER(type, field)                        \
	static void normalize_##type(struct request *request) \
	{                                                     \
		REQUEST(type, in);                            \
		CLEAR(in->field);                             \
	}

DEFINE_NORMALIZER(query_port, reserved)
DEFINE_NORMALIZER(alloc_mw, reserved)
DEFINE_NORMALIZER(open_qp, reserved)
DEFINE_NORMALIZER(query_srq, reserved)
DEFINE_NORMALIZER(attach_mcast, reserved)
DEFINE_NORMALIZER(destroy_qp, reserved) /* also used for CQs and SRQs, which have the same layout */

static void normalize_create_cq(struct request *request)
{
	REQUEST(create_cq, in);

	CLEAR(in->reserved);
	convert_to_extended(request);
}

static void normalize_ex_create_qp(struct request *request)
{
	REQUEST(ex_create_qp, in);
	bool has_table = in->comp_mask & IB_UVERBS_CREATE_QP_MASK_IND_TABLE;

	in->sq_sig_all = !!in->sq_sig_all;
	if (in->qp_type == IB_UVERBS_QPT_XRC_INI)
		in->max_recv_wr = in->max_recv_sge = 0;
	if (has_table || in->qp_type == IB_UVERBS_QPT_XRC_INI ||
	    in->qp_type == IB_UVERBS_QPT_XRC_TGT)
		CLEAR(in->recv_cq_handle);
	if ((has_table && !in->max_send_wr) || in->qp_type == IB_UVERBS_QPT_XRC_TGT)
		CLEAR(in->send_cq_handle);
	if (!has_table)
		CLEAR(in->rwq_ind_tbl_handle);
	if (!in->is_srq)
		CLEAR(in->srq_handle);
	if (!(in->create_flags & IBV_QP_CREATE_SOURCE_QPN))
		CLEAR(in->source_qpn);
}

static void normalize_create_qp(struct request *request)
{
	REQUEST(create_qp, in);

	CLEAR(in->reserved);
	convert_to_extended(request);
	normalize_ex_create_qp(request);
}

static void normalize_modify_qp(struct request *request)
{
#define MASKED_FIELD(bit, field)                                              \
	{                                                                     \
		IBV_QP_##bit, offsetof(struct ib_uverbs_ex_modify_qp, field), \
			offsetofend(struct ib_uverbs_ex_modify_qp, field)     \
	}
	static const struct {
		uint32_t bit;
		size_t start, end;
	} fields[] = {
		MASKED_FIELD(STATE, base.qp_state),
		MASKED_FIELD(CUR_STATE, base.cur_qp_state),
		MASKED_FIELD(EN_SQD_ASYNC_NOTIFY, base.en_sqd_async_notify),
		MASKED_FIELD(ACCESS_FLAGS, base.qp_access_flags),
		MASKED_FIELD(PKEY_INDEX, base.pkey_index),
		MASKED_FIELD(PORT, base.port_num),
		MASKED_FIELD(QKEY, base.qkey),
		MASKED_FIELD(AV, base.dest),
		MASKED_FIELD(PATH_MTU, base.path_mtu),
		MASKED_FIELD(TIMEOUT, base.timeout),
		MASKED_FIELD(RETRY_CNT, base.retry_cnt),
		MASKED_FIELD(RNR_RETRY, base.rnr_retry),
		MASKED_FIELD(RQ_PSN, base.rq_psn),
		MASKED_FIELD(MAX_QP_RD_ATOMIC, base.max_rd_atomic),
		MASKED_FIELD(ALT_PATH, base.alt_dest),
		MASKED_FIELD(ALT_PATH, base.alt_pkey_index),
		MASKED_FIELD(ALT_PATH, base.alt_port_num),
		MASKED_FIELD(ALT_PATH, base.alt_timeout),
		MASKED_FIELD(MIN_RNR_TIMER, base.min_rnr_timer),
		MASKED_FIELD(SQ_PSN, base.sq_psn),
		MASKED_FIELD(MAX_DEST_RD_ATOMIC, base.max_dest_rd_atomic),
		MASKED_FIELD(PATH_MIG_STATE, base.path_mig_state),
		MASKED_FIELD(DEST_QPN, base.dest_qp_num),
		MASKED_FIELD(RATE_LIMIT, rate_limit),
	};
	REQUEST(ex_modify_qp, in);

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!(in->base.attr_mask & fields[i].bit))
			memset((char *)in + fields[i].start, 0, fields[i].end - fields[i].start);
	CLEAR(in->base.dest.reserved);
	CLEAR(in->base.alt_dest.reserved);
	CLEAR(in->base.reserved);
	CLEAR(in->reserved);
}

static void normalize_create_xsrq(struct request *request)
{
	REQUEST(create_xsrq, in);

	if (in->srq_type != IB_UVERBS_SRQT_TM)
		CLEAR(in->max_num_tags);
	if (in->srq_type != IB_UVERBS_SRQT_XRC)
		CLEAR(in->xrcd_handle);
	if (in->srq_type == IB_UVERBS_SRQT_BASIC)
		CLEAR(in->cq_handle);
}

static void normalize_create_srq(struct request *request)
{
	const struct ib_uverbs_create_srq basic = *(struct ib_uverbs_create_srq *)request->in;
	REQUEST(create_xsrq, in);

	*in = (struct ib_uverbs_create_xsrq){ .user_handle = basic.user_handle,
					      .pd_handle = basic.pd_handle,
					      .max_wr = basic.max_wr,
					      .max_sge = basic.max_sge,
					      .srq_limit = basic.srq_limit };
	request->in_size = sizeof(*in);
}

static void normalize_modify_wq(struct request *request)
{
	REQUEST(ex_modify_wq, in);

	if (!(in->attr_mask & IBV_WQ_ATTR_STATE))
		CLEAR(in->wq_state);
	if (!(in->attr_mask & IBV_WQ_ATTR_CURR_STATE))
		CLEAR(in->curr_wq_state);
	if (!(in->attr_mask & IBV_WQ_ATTR_FLAGS))
		in->flags = in->flags_mask = 0;
}

static void normalize_post_send(struct request *request)
{
	REQUEST(post_send, in);

	for (struct ib_uverbs_send_wr *wr = in->send_wr; wr < in->send_wr + in->wr_count; wr++) {
		uint32_t op = wr->opcode;
		size_t used_size = 0;

		if (in->qp_handle == UD_QP_HANDLE)
			used_size = offsetof(typeof(wr->wr.ud), reserved);
		else if (op == IBV_WR_RDMA_WRITE || op == IBV_WR_RDMA_WRITE_WITH_IMM ||
			 op == IBV_WR_RDMA_READ)
			used_size = offsetof(typeof(wr->wr.rdma), reserved);
		else if (op == IBV_WR_ATOMIC_CMP_AND_SWP || op == IBV_WR_ATOMIC_FETCH_AND_ADD)
			used_size = offsetof(typeof(wr->wr.atomic), reserved);
		memset((char *)&wr->wr + used_size, 0, sizeof(wr->wr) - used_size);
		if (op != IBV_WR_SEND_WITH_IMM && op != IBV_WR_RDMA_WRITE_WITH_IMM &&
		    op != IBV_WR_SEND_WITH_INV)
			CLEAR(wr->ex);
	}
}

/* POST_SRQ_RECV has the same layout. */
static void normalize_post_recv(struct request *request)
{
	REQUEST(post_recv, in);

	for (uint32_t i = 0; i < in->wr_count; i++)
		CLEAR(in->recv_wr[i].reserved);
}

static void fill_context_response(struct request *request)
{
	struct context_response *out = request->out;

	kernel_reset_async_fd();
	if (!request->is_ioctl)
		out->async_fd = open_async_fd();
	out->core_support = IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS;
}

/* The size of the extended response depends on the kernel version. */
static void fill_device_response(struct request *request)
{
	RESPONSE(ex_query_device_resp, out);
	size_t supported_size = kernel.version < 408   ? offsetof(typeof(*out), device_cap_flags_ex)
				: kernel.version < 501 ? offsetof(typeof(*out), xrc_odp_caps)
						       : sizeof(*out);

	out->base.phys_port_cnt = PORT_COUNT;
	out->comp_mask = 0;
	out->response_length = MIN(supported_size, request->out_size);
	memset((char *)out + supported_size, 0, sizeof(*out) - supported_size);
}

static void fill_port_response(struct request *request)
{
	REQUEST(query_port, in);
	struct port_response *out = request->out;

	out->classic.gid_tbl_len = GIDS_PER_PORT;
	out->classic.pkey_tbl_len = 3;
	out->classic.link_layer =
		in->port_num == 1 ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND;
}

static void fill_channel_response(struct request *request)
{
	RESPONSE(create_comp_channel_resp, out);

	out->fd = open_event_fd(600, &kernel.channel_write_fd);
}

static void fill_poll_response(struct request *request)
{
	REQUEST(poll_cq, in);
	RESPONSE(poll_cq_resp, out);

	out->count = MIN(in->ne, kernel.completion_count);
	out->reserved = 0;
	request->out_size = sizeof(*out) + out->count * sizeof(*out->wc);
}

static void fill_post_response(struct request *request)
{
	RESPONSE(post_send_resp, out);

	out->bad_wr = kernel.bad_wr;
}

/* A CQ response has two event counts. QP and SRQ responses contain only the first. */
static void fill_destroy_response(struct request *request)
{
	RESPONSE(destroy_cq_resp, out);

	out->comp_events_reported = kernel.events_reported;
	out->async_events_reported = 2 * kernel.events_reported;
}

static void fill_destroy_wq_response(struct request *request)
{
	RESPONSE(ex_destroy_wq_resp, out);

	*out = (typeof(*out)){ .response_length = sizeof(*out),
			       .events_reported = kernel.events_reported };
}

#define DEFINE_RESPONSE_FILLER(type)                                \
	static void fill_##type##_response(struct request *request) \
	{                                                           \
		RESPONSE(ex_##type##_resp, out);                    \
		out->comp_mask = 0;                                 \
		out->response_length = sizeof(*out);                \
	}

DEFINE_RESPONSE_FILLER(create_cq)
DEFINE_RESPONSE_FILLER(create_qp)
DEFINE_RESPONSE_FILLER(modify_qp)
DEFINE_RESPONSE_FILLER(create_wq)
DEFINE_RESPONSE_FILLER(create_rwq_ind_table)

#define IN(type) sizeof(struct ib_uverbs_##type), 0
#define IN_OUT(type, response) \
	sizeof(struct ib_uverbs_##type), sizeof(struct ib_uverbs_##response##_resp)
#define IO(type) IN_OUT(type, type)
#define QUEUE_FLAGS (DRIVER_DATA | RAISES_EVENTS)

static const struct command commands[] = {
	{ "get_context", CLASSIC(GET_CONTEXT), IO(get_context), DRIVER_DATA, nullptr,
	  fill_context_response },
	{ "query_device", CLASSIC(QUERY_DEVICE), IO(query_device), 0, nullptr,
	  fill_device_response },
	{ "query_device", EXTENDED(QUERY_DEVICE), sizeof(struct ib_uverbs_ex_query_device),
	  offsetofend(struct ib_uverbs_ex_query_device_resp, response_length), DRIVER_DATA, nullptr,
	  fill_device_response },
	{ "query_port", CLASSIC(QUERY_PORT), IO(query_port), 0, normalize_query_port,
	  fill_port_response },

	{ "alloc_pd", CLASSIC(ALLOC_PD), IO(alloc_pd), DRIVER_DATA },
	{ "dealloc_pd", CLASSIC(DEALLOC_PD), IN(dealloc_pd) },
	{ "open_xrcd", CLASSIC(OPEN_XRCD), IO(open_xrcd), DRIVER_DATA },
	{ "close_xrcd", CLASSIC(CLOSE_XRCD), IN(close_xrcd) },
	{ "reg_mr", CLASSIC(REG_MR), IO(reg_mr), DRIVER_DATA },
	{ "rereg_mr", CLASSIC(REREG_MR), IO(rereg_mr), DRIVER_DATA },
	{ "dereg_mr", CLASSIC(DEREG_MR), IN(dereg_mr) },
	{ "alloc_mw", CLASSIC(ALLOC_MW), IO(alloc_mw), DRIVER_DATA, normalize_alloc_mw },
	{ "dealloc_mw", CLASSIC(DEALLOC_MW), IN(dealloc_mw) },
	{ "create_ah", CLASSIC(CREATE_AH), IO(create_ah), DRIVER_DATA },
	{ "destroy_ah", CLASSIC(DESTROY_AH), IN(destroy_ah) },

	{ "create_channel", CLASSIC(CREATE_COMP_CHANNEL), IO(create_comp_channel), 0, nullptr,
	  fill_channel_response },
	{ "create_cq", CLASSIC(CREATE_CQ), IO(create_cq), QUEUE_FLAGS, normalize_create_cq },
	{ "create_cq", EXTENDED(CREATE_CQ), IO(ex_create_cq), QUEUE_FLAGS, nullptr,
	  fill_create_cq_response },
	{ "resize_cq", CLASSIC(RESIZE_CQ), IO(resize_cq), DRIVER_DATA },
	{ "modify_cq", EXTENDED(MODIFY_CQ), IN(ex_modify_cq), DRIVER_DATA },
	{ "poll_cq", CLASSIC(POLL_CQ), IO(poll_cq), 0, nullptr, fill_poll_response },
	{ "req_notify_cq", CLASSIC(REQ_NOTIFY_CQ), IN(req_notify_cq) },
	{ "destroy_cq", CLASSIC(DESTROY_CQ), IO(destroy_cq), 0, normalize_destroy_qp,
	  fill_destroy_response },

	{ "create_qp", CLASSIC(CREATE_QP), IO(create_qp), QUEUE_FLAGS, normalize_create_qp },
	{ "create_qp", EXTENDED(CREATE_QP), IO(ex_create_qp), QUEUE_FLAGS, normalize_ex_create_qp,
	  fill_create_qp_response },
	{ "open_qp", CLASSIC(OPEN_QP), IN_OUT(open_qp, create_qp), QUEUE_FLAGS, normalize_open_qp },
	{ "query_qp", CLASSIC(QUERY_QP), IO(query_qp) },
	{ "modify_qp", CLASSIC(MODIFY_QP), IN(modify_qp), 0, normalize_modify_qp },
	{ "modify_qp", EXTENDED(MODIFY_QP), IO(ex_modify_qp), DRIVER_DATA, normalize_modify_qp,
	  fill_modify_qp_response },
	{ "post_send", CLASSIC(POST_SEND), IO(post_send), VARIABLE_SIZE, normalize_post_send,
	  fill_post_response },
	{ "post_recv", CLASSIC(POST_RECV), IO(post_recv), VARIABLE_SIZE, normalize_post_recv,
	  fill_post_response },
	{ "attach_mcast", CLASSIC(ATTACH_MCAST), IN(attach_mcast), 0, normalize_attach_mcast },
	{ "detach_mcast", CLASSIC(DETACH_MCAST), IN(detach_mcast), 0, normalize_attach_mcast },
	{ "destroy_qp", CLASSIC(DESTROY_QP), IO(destroy_qp), 0, normalize_destroy_qp,
	  fill_destroy_response },

	{ "create_srq", CLASSIC(CREATE_SRQ), IO(create_srq), QUEUE_FLAGS, normalize_create_srq },
	{ "create_srq", CLASSIC(CREATE_XSRQ), IN_OUT(create_xsrq, create_srq), QUEUE_FLAGS,
	  normalize_create_xsrq },
	{ "modify_srq", CLASSIC(MODIFY_SRQ), IN(modify_srq), DRIVER_DATA },
	{ "query_srq", CLASSIC(QUERY_SRQ), IO(query_srq), 0, normalize_query_srq },
	{ "post_srq_recv", CLASSIC(POST_SRQ_RECV), IO(post_srq_recv), VARIABLE_SIZE,
	  normalize_post_recv, fill_post_response },
	{ "destroy_srq", CLASSIC(DESTROY_SRQ), IO(destroy_srq), 0, normalize_destroy_qp,
	  fill_destroy_response },

	{ "create_wq", EXTENDED(CREATE_WQ), IO(ex_create_wq), QUEUE_FLAGS, nullptr,
	  fill_create_wq_response },
	{ "modify_wq", EXTENDED(MODIFY_WQ), IN(ex_modify_wq), DRIVER_DATA, normalize_modify_wq },
	{ "destroy_wq", EXTENDED(DESTROY_WQ), IO(ex_destroy_wq), DRIVER_DATA, nullptr,
	  fill_destroy_wq_response },
	{ "create_table", EXTENDED(CREATE_RWQ_IND_TBL), IO(ex_create_rwq_ind_table),
	  DRIVER_DATA | VARIABLE_SIZE, nullptr, fill_create_rwq_ind_table_response },
	{ "destroy_table", EXTENDED(DESTROY_RWQ_IND_TBL), IN(ex_destroy_rwq_ind_table),
	  DRIVER_DATA },
	{ "create_flow", EXTENDED(CREATE_FLOW), IO(create_flow), DRIVER_DATA | VARIABLE_SIZE },
	{ "destroy_flow", EXTENDED(DESTROY_FLOW), IN(destroy_flow), DRIVER_DATA },
};

const struct command *command_find(uint32_t id)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (commands[i].id == id)
			return &commands[i];
	return nullptr;
}
