/* The ioctl methods, as drivers/infiniband/core/uverbs_std_types*.c declare them. */
#include "methods.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include <infiniband/verbs.h>
#include <internal/util.h>

#define ATTRIBUTE_FIELD(id, type, member) \
	{ id, offsetof(struct type, member), sizeof(((struct type *)0)->member) }
#define FIELD(attribute, type, member) \
	ATTRIBUTE_FIELD(UVERBS_ATTR_##attribute, ib_uverbs_##type, member)
#define CAPS(attribute, type, first)                                         \
	{ UVERBS_ATTR_##attribute, offsetof(struct ib_uverbs_##type, first), \
	  sizeof(struct ib_uverbs_qp_cap) }

static const struct field get_context_fields[] = {
	ATTRIBUTE_FIELD(UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS, context_response,
			num_comp_vectors),
	ATTRIBUTE_FIELD(UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, context_response, core_support),
	{},
};

static const struct field query_port_fields[] = {
	FIELD(QUERY_PORT_PORT_NUM, query_port, port_num),
	{ UVERBS_ATTR_QUERY_PORT_RESP, 0, sizeof(struct port_response) },
	{},
};

/*
 * These IDs are newer than the headers of Linux 6.1. The DMA handle and dma-buf attributes have no
 * field in the write command.
 */
static const struct field reg_mr_fields[] = {
	ATTRIBUTE_FIELD(0, ib_uverbs_reg_mr_resp, mr_handle),
	ATTRIBUTE_FIELD(1, ib_uverbs_reg_mr, pd_handle),
	ATTRIBUTE_FIELD(3, ib_uverbs_reg_mr, hca_va),
	ATTRIBUTE_FIELD(4, ib_uverbs_reg_mr, start),
	ATTRIBUTE_FIELD(5, ib_uverbs_reg_mr, length),
	ATTRIBUTE_FIELD(6, ib_uverbs_reg_mr, access_flags),
	ATTRIBUTE_FIELD(9, ib_uverbs_reg_mr_resp, lkey),
	ATTRIBUTE_FIELD(10, ib_uverbs_reg_mr_resp, rkey),
	{},
};

static const struct field create_cq_fields[] = {
	FIELD(CREATE_CQ_HANDLE, create_cq_resp, cq_handle),
	FIELD(CREATE_CQ_CQE, ex_create_cq, cqe),
	FIELD(CREATE_CQ_USER_HANDLE, ex_create_cq, user_handle),
	FIELD(CREATE_CQ_COMP_CHANNEL, ex_create_cq, comp_channel),
	FIELD(CREATE_CQ_COMP_VECTOR, ex_create_cq, comp_vector),
	FIELD(CREATE_CQ_FLAGS, ex_create_cq, flags),
	FIELD(CREATE_CQ_RESP_CQE, create_cq_resp, cqe),
	{},
};

static const struct field create_qp_fields[] = {
	FIELD(CREATE_QP_HANDLE, create_qp_resp, qp_handle),
	FIELD(CREATE_QP_XRCD_HANDLE, ex_create_qp, pd_handle),
	FIELD(CREATE_QP_PD_HANDLE, ex_create_qp, pd_handle),
	FIELD(CREATE_QP_SRQ_HANDLE, ex_create_qp, srq_handle),
	FIELD(CREATE_QP_SEND_CQ_HANDLE, ex_create_qp, send_cq_handle),
	FIELD(CREATE_QP_RECV_CQ_HANDLE, ex_create_qp, recv_cq_handle),
	FIELD(CREATE_QP_IND_TABLE_HANDLE, ex_create_qp, rwq_ind_tbl_handle),
	FIELD(CREATE_QP_USER_HANDLE, ex_create_qp, user_handle),
	CAPS(CREATE_QP_CAP, ex_create_qp, max_send_wr),
	FIELD(CREATE_QP_TYPE, ex_create_qp, qp_type),
	FIELD(CREATE_QP_FLAGS, ex_create_qp, create_flags),
	FIELD(CREATE_QP_SOURCE_QPN, ex_create_qp, source_qpn),
	CAPS(CREATE_QP_RESP_CAP, create_qp_resp, max_send_wr),
	FIELD(CREATE_QP_RESP_QP_NUM, create_qp_resp, qpn),
	{},
};

static const struct field create_srq_fields[] = {
	FIELD(CREATE_SRQ_HANDLE, create_srq_resp, srq_handle),
	FIELD(CREATE_SRQ_PD_HANDLE, create_xsrq, pd_handle),
	FIELD(CREATE_SRQ_XRCD_HANDLE, create_xsrq, xrcd_handle),
	FIELD(CREATE_SRQ_CQ_HANDLE, create_xsrq, cq_handle),
	FIELD(CREATE_SRQ_USER_HANDLE, create_xsrq, user_handle),
	FIELD(CREATE_SRQ_MAX_WR, create_xsrq, max_wr),
	FIELD(CREATE_SRQ_MAX_SGE, create_xsrq, max_sge),
	FIELD(CREATE_SRQ_LIMIT, create_xsrq, srq_limit),
	FIELD(CREATE_SRQ_MAX_NUM_TAGS, create_xsrq, max_num_tags),
	FIELD(CREATE_SRQ_TYPE, create_xsrq, srq_type),
	FIELD(CREATE_SRQ_RESP_MAX_WR, create_srq_resp, max_wr),
	FIELD(CREATE_SRQ_RESP_MAX_SGE, create_srq_resp, max_sge),
	FIELD(CREATE_SRQ_RESP_SRQ_NUM, create_srq_resp, srqn),
	{},
};

static const struct field create_wq_fields[] = {
	FIELD(CREATE_WQ_HANDLE, ex_create_wq_resp, wq_handle),
	FIELD(CREATE_WQ_PD_HANDLE, ex_create_wq, pd_handle),
	FIELD(CREATE_WQ_CQ_HANDLE, ex_create_wq, cq_handle),
	FIELD(CREATE_WQ_USER_HANDLE, ex_create_wq, user_handle),
	FIELD(CREATE_WQ_TYPE, ex_create_wq, wq_type),
	FIELD(CREATE_WQ_MAX_WR, ex_create_wq, max_wr),
	FIELD(CREATE_WQ_MAX_SGE, ex_create_wq, max_sge),
	FIELD(CREATE_WQ_FLAGS, ex_create_wq, create_flags),
	FIELD(CREATE_WQ_RESP_MAX_WR, ex_create_wq_resp, max_wr),
	FIELD(CREATE_WQ_RESP_MAX_SGE, ex_create_wq_resp, max_sge),
	FIELD(CREATE_WQ_RESP_WQ_NUM, ex_create_wq_resp, wqn),
	{},
};

static const struct field destroy_cq_fields[] = {
	FIELD(DESTROY_CQ_HANDLE, destroy_cq, cq_handle),
	{ UVERBS_ATTR_DESTROY_CQ_RESP, 0, sizeof(struct ib_uverbs_destroy_cq_resp) },
	{},
};

static const struct field destroy_wq_fields[] = {
	FIELD(DESTROY_WQ_HANDLE, ex_destroy_wq, wq_handle),
	FIELD(DESTROY_WQ_RESP, ex_destroy_wq_resp, events_reported),
	{},
};

/* Each of these three tables is shared by object types whose commands have the same layout. */
static const struct field destroy_queue_fields[] = {
	FIELD(DESTROY_QP_HANDLE, destroy_qp, qp_handle),
	FIELD(DESTROY_QP_RESP, destroy_qp_resp, events_reported),
	{},
};
static const struct field destroy_fields[] = { FIELD(DESTROY_PD_HANDLE, dealloc_pd, pd_handle),
					       {} };
static const struct field ex_destroy_fields[] = {
	FIELD(DESTROY_FLOW_HANDLE, destroy_flow, flow_handle), {}
};

static int complete_create_cq(const struct attributes *attrs, struct request *request)
{
	struct ib_uverbs_ex_create_cq *in = request->in;

	if (!attrs->core[UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL])
		in->comp_channel = -1;
	return 0;
}

/*
 * The ioctl method validates flags and the SRQ against `qp_type`; the write command is less strict.
 */
static int complete_create_qp(const struct attributes *attrs, struct request *request)
{
	const uint32_t raw_packet_flags = IBV_QP_CREATE_SCATTER_FCS | IBV_QP_CREATE_CVLAN_STRIPPING;
	struct ib_uverbs_ex_create_qp *in = request->in;
	uint32_t flags = in->create_flags & ~IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
	bool accepts_any_flag = in->qp_type == IBV_QPT_DRIVER || in->qp_type == IBV_QPT_RAW_PACKET;

	in->sq_sig_all = flags != in->create_flags;
	in->is_srq = !!attrs->core[UVERBS_ATTR_CREATE_QP_SRQ_HANDLE];
	in->create_flags = flags;
	if (attrs->core[UVERBS_ATTR_CREATE_QP_SOURCE_QPN])
		in->create_flags |= IBV_QP_CREATE_SOURCE_QPN;
	if (attrs->core[UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE])
		in->comp_mask = IB_UVERBS_CREATE_QP_MASK_IND_TABLE;

	if (flags & IBV_QP_CREATE_SOURCE_QPN ||
	    (flags && !accepts_any_flag && (in->qp_type != IBV_QPT_UD || flags & raw_packet_flags)))
		return reject_request(EINVAL, "create_flags %#x for qp_type %u", flags,
				      in->qp_type);
	if (in->is_srq && in->qp_type == IBV_QPT_XRC_SEND)
		return reject_request(EINVAL, "an SRQ for qp_type %u", in->qp_type);
	if (!attrs->core[in->qp_type == IBV_QPT_XRC_RECV ? UVERBS_ATTR_CREATE_QP_XRCD_HANDLE
							 : UVERBS_ATTR_CREATE_QP_PD_HANDLE])
		return reject_request(EINVAL, "qp_type %u without its PD or XRCD handle",
				      in->qp_type);
	return 0;
}

static int handle_async_event_alloc(const struct attributes *attrs, struct request *request)
{
	attrs->core[UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE]->data = open_async_fd();
	return 0;
}

static bool has_flags(struct ib_uverbs_attr *flags)
{
	return flags && flags->data;
}

static int handle_query_gid_entry(const struct attributes *attrs, struct request *request)
{
	struct ib_uverbs_gid_entry entry;
	int error =
		kernel_query_gid(attrs->core[UVERBS_ATTR_QUERY_GID_ENTRY_PORT]->data,
				 attrs->core[UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX]->data, &entry);
	struct ib_uverbs_attr *out = attrs->core[UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY];

	if (has_flags(attrs->core[UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS]) || out->len < sizeof(entry))
		return EINVAL;
	if (error)
		return error;
	memset(attribute_get_output(out).data, 0, out->len);
	attribute_set(out, &entry, sizeof(entry));
	return 0;
}

static int handle_query_gid_table(const struct attributes *attrs, struct request *request)
{
	struct span out =
		attribute_get_output(attrs->core[UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES]);
	uint64_t stride = attrs->core[UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE]->data, count = 0;
	struct ib_uverbs_gid_entry entries[PORT_COUNT * GIDS_PER_PORT];

	for (int i = 0; i < PORT_COUNT * GIDS_PER_PORT; i++)
		count += !kernel_query_gid(1 + i / GIDS_PER_PORT, i % GIDS_PER_PORT,
					   &entries[count]);
	if (has_flags(attrs->core[UVERBS_ATTR_QUERY_GID_TABLE_FLAGS]) || !stride ||
	    out.size % stride || count > out.size / stride)
		return EINVAL;
	memset(out.data, 0, count * stride);
	for (uint64_t i = 0; i < count; i++)
		memcpy((char *)out.data + i * stride, &entries[i], MIN(stride, sizeof(*entries)));
	attribute_set(attrs->core[UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES], &count,
		      sizeof(count));
	return 0;
}

#define METHOD(since, object, id) #id, since, UVERBS_OBJECT_##object, UVERBS_METHOD_##id
#define NEW_METHOD(name, object, id) name, NEWEST_KERNEL, object, id

/* A method whose attributes changed has one row per kernel version, newest first. */
static const struct method methods[] = {
	{ METHOD(500, DEVICE, INVOKE_WRITE), "ioC" },
	{ METHOD(NEWEST_KERNEL, DEVICE, GET_CONTEXT), "ooi", CLASSIC(GET_CONTEXT),
	  get_context_fields },
	{ METHOD(506, DEVICE, GET_CONTEXT), "oo", CLASSIC(GET_CONTEXT), get_context_fields },
	{ METHOD(506, ASYNC_EVENT, ASYNC_EVENT_ALLOC), "F", .handler = handle_async_event_alloc },
	{ METHOD(509, DEVICE, QUERY_CONTEXT), "oo" },
	{ METHOD(500, DEVICE, QUERY_PORT), "CO", CLASSIC(QUERY_PORT), query_port_fields },
	{ METHOD(510, DEVICE, QUERY_GID_ENTRY), "CCIO", .handler = handle_query_gid_entry },
	{ METHOD(510, DEVICE, QUERY_GID_TABLE), "CiOO", .handler = handle_query_gid_table },
	{ NEW_METHOD("QUERY_PORT_SPEED", UVERBS_OBJECT_DEVICE, METHOD_QUERY_PORT_SPEED), "CO" },

	{ METHOD(500, PD, PD_DESTROY), "H", CLASSIC(DEALLOC_PD), destroy_fields },
	{ METHOD(500, XRCD, XRCD_DESTROY), "H", CLASSIC(CLOSE_XRCD), destroy_fields },
	{ METHOD(500, AH, AH_DESTROY), "H", CLASSIC(DESTROY_AH), destroy_fields },
	{ METHOD(500, MW, MW_DESTROY), "H", CLASSIC(DEALLOC_MW), destroy_fields },
	{ METHOD(500, MR, MR_DESTROY), "H", CLASSIC(DEREG_MR), destroy_fields },
	{ METHOD(417, MR, DM_MR_REG), "NIIHiHOO" },
	{ METHOD(500, MR, ADVISE_MR), "HCII" },
	{ METHOD(509, MR, QUERY_MR), "HOOOo" },
	{ METHOD(512, MR, REG_DMABUF_MR), "NHIIIIiOO" },
	{ NEW_METHOD("REG_MR", UVERBS_OBJECT_MR, METHOD_REG_MR), "NHhIiIIhiOO", CLASSIC(REG_MR),
	  reg_mr_fields },
	{ METHOD(417, DM, DM_ALLOC), "NII" },
	{ METHOD(417, DM, DM_FREE), "H" },
	{ NEW_METHOD("DMAH_ALLOC", OBJECT_DMAH, 0), "Niei" },
	{ NEW_METHOD("DMAH_FREE", OBJECT_DMAH, 1), "H" },
	{ NEW_METHOD("DMABUF_ALLOC", OBJECT_DMABUF, 0), "FI" },

	{ METHOD(NEWEST_KERNEL, CQ, CQ_CREATE), "NIIhIiOviihii", EXTENDED(CREATE_CQ),
	  create_cq_fields, complete_create_cq },
	{ METHOD(508, CQ, CQ_CREATE), "NIIhIiOv", EXTENDED(CREATE_CQ), create_cq_fields,
	  complete_create_cq },
	{ METHOD(414, CQ, CQ_CREATE), "NIIhIiO", EXTENDED(CREATE_CQ), create_cq_fields,
	  complete_create_cq },
	{ METHOD(414, CQ, CQ_DESTROY), "HO", CLASSIC(DESTROY_CQ), destroy_cq_fields },
	{ METHOD(NEWEST_KERNEL, QP, QP_CREATE), "NhhhhhhIICiivOOiii", EXTENDED(CREATE_QP),
	  create_qp_fields, complete_create_qp },
	{ METHOD(508, QP, QP_CREATE), "NhhhhhhIICiivOO", EXTENDED(CREATE_QP), create_qp_fields,
	  complete_create_qp },
	{ METHOD(508, QP, QP_DESTROY), "HO", CLASSIC(DESTROY_QP), destroy_queue_fields },
	{ METHOD(508, SRQ, SRQ_CREATE), "NHhhIIIIiCvOOo", CLASSIC(CREATE_XSRQ), create_srq_fields },
	{ METHOD(508, SRQ, SRQ_DESTROY), "HO", CLASSIC(DESTROY_SRQ), destroy_queue_fields },
	{ METHOD(508, WQ, WQ_CREATE), "NHHICvIIIOOo", EXTENDED(CREATE_WQ), create_wq_fields },
	{ METHOD(508, WQ, WQ_DESTROY), "HO", EXTENDED(DESTROY_WQ), destroy_wq_fields },
	{ METHOD(500, RWQ_IND_TBL, RWQ_IND_TBL_DESTROY), "H", EXTENDED(DESTROY_RWQ_IND_TBL),
	  ex_destroy_fields },

	{ METHOD(500, FLOW, FLOW_DESTROY), "H", EXTENDED(DESTROY_FLOW), ex_destroy_fields },
	{ METHOD(417, FLOW_ACTION, FLOW_ACTION_ESP_CREATE), "Niieei" },
	{ METHOD(417, FLOW_ACTION, FLOW_ACTION_ESP_MODIFY), "Hiieei" },
	{ METHOD(417, FLOW_ACTION, FLOW_ACTION_DESTROY), "H" },
	{ METHOD(418, COUNTERS, COUNTERS_CREATE), "N" },
	{ METHOD(418, COUNTERS, COUNTERS_DESTROY), "H" },
	{ METHOD(418, COUNTERS, COUNTERS_READ), "HOi" },
	{ NEW_METHOD("COMP_CNTR_CAPS", UVERBS_OBJECT_DEVICE, METHOD_QUERY_COMP_CNTR_CAPS), "ooo" },
	{ NEW_METHOD("COMP_CNTR_CREATE", OBJECT_COMP_CNTR, 0), "N" },
	{ NEW_METHOD("COMP_CNTR_DESTROY", OBJECT_COMP_CNTR, 1), "H" },
	{ NEW_METHOD("COMP_CNTR_MODIFY", OBJECT_COMP_CNTR, 2), "HCCI" },
	{ NEW_METHOD("COMP_CNTR_READ", OBJECT_COMP_CNTR, 3), "HCO" },
	{ NEW_METHOD("COMP_CNTR_ATTACH", UVERBS_OBJECT_QP, METHOD_QP_ATTACH_COMP_CNTR), "HHI" },

	{ "DRIVER_METHOD", 414, DRIVER_OBJECT, DRIVER_METHOD, "" },
};

const struct method *method_find(int object, int id)
{
	for (const struct method *method = methods; method < methods + ARRAY_SIZE(methods);
	     method++)
		if (method->object == object && method->id == id && method->since <= kernel.version)
			return method;
	return nullptr;
}
