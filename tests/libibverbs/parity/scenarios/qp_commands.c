/* The commands for queue pairs. */
#include "scenario.h"

#define PD IBV_QP_INIT_ATTR_PD
#define XRCD IBV_QP_INIT_ATTR_XRCD
#define FLAGS (PD | IBV_QP_INIT_ATTR_CREATE_FLAGS)
#define TABLE (PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH)

enum {
	HAS_SEND_CQ = 1,
	HAS_RECV_CQ = 2,
	HAS_SRQ = 4,
	SIGNAL_ALL = 8,
	HAS_BOTH_CQS = HAS_SEND_CQ | HAS_RECV_CQ
};

static const struct qp_case {
	const char *name;
	enum ibv_qp_type type;
	int features;
	uint32_t comp_mask, create_flags;
} qp_cases[] = {
	{ "RC", IBV_QPT_RC, HAS_BOTH_CQS | SIGNAL_ALL, PD },
	{ "UC", IBV_QPT_UC, HAS_BOTH_CQS | HAS_SRQ, PD },
	{ "UD", IBV_QPT_UD, HAS_BOTH_CQS, PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS },
	{ "raw", IBV_QPT_RAW_PACKET, HAS_BOTH_CQS, PD },
	{ "driver-specific", IBV_QPT_DRIVER, HAS_BOTH_CQS, PD },
	{ "XRC send", IBV_QPT_XRC_SEND, HAS_BOTH_CQS, PD },
	{ "XRC send only", IBV_QPT_XRC_SEND, HAS_SEND_CQ, PD | XRCD },
	{ "XRC send with an SRQ", IBV_QPT_XRC_SEND, HAS_SEND_CQ | HAS_SRQ, PD },
	{ "XRC receive", IBV_QPT_XRC_RECV, 0, XRCD },
	{ "XRC receive with CQs and an SRQ", IBV_QPT_XRC_RECV, HAS_BOTH_CQS | HAS_SRQ, PD | XRCD },
	{ "XRC receive without its domain", IBV_QPT_XRC_RECV, 0, PD },
	{ "no domain", IBV_QPT_RC, HAS_BOTH_CQS, 0 },
	{ "unknown type", 5, HAS_BOTH_CQS, PD },
	{ "unknown mask", IBV_QPT_RC, HAS_BOTH_CQS, PD | 1 << 7 },
	{ "flags without their mask", IBV_QPT_UD, HAS_BOTH_CQS, PD, ~0U },
	{ "no flags", IBV_QPT_RC, HAS_BOTH_CQS, FLAGS },
	{ "raw flags", IBV_QPT_RAW_PACKET, HAS_BOTH_CQS | SIGNAL_ALL, FLAGS,
	  IBV_QP_CREATE_SCATTER_FCS | IBV_QP_CREATE_CVLAN_STRIPPING |
		  IBV_QP_CREATE_PCI_WRITE_END_PADDING },
	{ "no loopback", IBV_QPT_UD, HAS_BOTH_CQS, FLAGS, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	{ "no loopback on RC", IBV_QPT_RC, HAS_BOTH_CQS, FLAGS, IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	{ "source QPN", IBV_QPT_UD, HAS_BOTH_CQS, FLAGS, IBV_QP_CREATE_SOURCE_QPN },
	{ "unknown flag", IBV_QPT_UD, HAS_BOTH_CQS, FLAGS, 1 << 12 },
	{ "segmentation", IBV_QPT_RAW_PACKET, HAS_BOTH_CQS, PD | IBV_QP_INIT_ATTR_MAX_TSO_HEADER },
	{ "table", IBV_QPT_RAW_PACKET, 0, TABLE },
	{ "table and sends", IBV_QPT_RAW_PACKET, HAS_SEND_CQ, TABLE },
	{ "table and receives", IBV_QPT_RAW_PACKET, HAS_RECV_CQ, TABLE },
	{ "table and an SRQ", IBV_QPT_RAW_PACKET, HAS_SRQ, TABLE },
};

/* Members outside `comp_mask` contain a nonzero pattern, as in an uninitialized struct. */
static struct ibv_qp_init_attr_ex *build_qp_init_attr(const struct qp_case *row)
{
	DECLARE_PATTERNED(struct ibv_qp_init_attr_ex, attr);

	attr->qp_context = fixture.cookie;
	attr->qp_type = row->type;
	attr->comp_mask = row->comp_mask;
	attr->create_flags = row->create_flags;
	attr->sq_sig_all = row->features & SIGNAL_ALL;
	attr->send_cq = row->features & HAS_SEND_CQ ? fixture.cq : nullptr;
	attr->recv_cq = row->features & HAS_RECV_CQ ? fixture.other_cq : nullptr;
	attr->srq = row->features & HAS_SRQ ? fixture.srq : nullptr;
	if (!(row->features & HAS_SEND_CQ))
		attr->cap.max_send_wr = 0;
	if (!(row->features & HAS_RECV_CQ))
		attr->cap.max_recv_wr = attr->cap.max_recv_sge = 0;
	if (row->comp_mask & PD)
		attr->pd = fixture.pd;
	if (row->comp_mask & XRCD)
		attr->xrcd = fixture.xrcd;
	if (row->comp_mask & IBV_QP_INIT_ATTR_IND_TABLE)
		attr->rwq_ind_tbl = fixture.table;
	return attr;
}

enum entry_point { CREATE_QP, CREATE_QP_EX, CREATE_QP_EX2 };

static void run_create_qp(const struct qp_case *row, enum entry_point entry,
			  struct command_buffer *link)
{
	struct buffers buffers = entry == CREATE_QP_EX2
					 ? EXTENDED_BUFFERS(ex_create_qp, ex_create_qp)
					 : CLASSIC_BUFFERS(create_qp, create_qp);
	size_t size = entry == CREATE_QP ? sizeof(struct ibv_qp) : sizeof(struct provider_qp);
	struct ibv_qp_init_attr_ex *attr = build_qp_init_attr(row);
	void *created = alloc_poisoned("created", size);
	int error;

	if (entry == CREATE_QP)
		error = CALL(ibv_cmd_create_qp, fixture.pd, created, attr,
			     REQUEST_RESPONSE(buffers));
	else if (entry == CREATE_QP_EX)
		error = CALL(ibv_cmd_create_qp_ex, fixture.context, created, attr,
			     REQUEST_RESPONSE(buffers));
	else /* Before release 64, a provider omits the last argument, so its value is undefined. */
		error = CALL(ibv_cmd_create_qp_ex2, fixture.context, created, attr,
			     REQUEST_RESPONSE(buffers),
			     provider.release < 64 ? fixture.cookie : link);
	if (!error) {
		dump_memory("created", created, size);
		DUMP_OBJECT(attr);
	}
	dump_driver_response(buffers);
	dump_driver_attrs(link);
}

static void run_create_qp_cases(enum entry_point entry)
{
	STEP_WITH_DRIVER_DATA("driver data") {
		run_create_qp(qp_cases, entry, nullptr);
	}
	FOR_EACH_ROW(row, qp_cases) {
		if (entry == CREATE_QP && row->comp_mask != PD)
			continue;
		STEP("%s", row->name) {
			run_create_qp(row, entry, nullptr);
		}
	}
}

COMMAND_SCENARIO(create_qp, .also_imported = true)
{
	run_create_qp_cases(CREATE_QP);
}

COMMAND_SCENARIO(create_qp_ex)
{
	run_create_qp_cases(CREATE_QP_EX);
}

COMMAND_SCENARIO(create_qp_ex2, .also_imported = true)
{
	run_create_qp_cases(CREATE_QP_EX2);
	FOR_EACH_DRIVER_ATTRS(attr_set, 64) {
		STEP_WITH_DRIVER_DATA("driver attrs %d", attr_set) {
			run_create_qp(qp_cases, CREATE_QP_EX2,
				      build_driver_attrs(UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE,
							 attr_set));
		}
	}
}

SCENARIO(create_qp_without_a_cq, KERNEL_OPERATIONS)
{
	run_create_qp(&(struct qp_case){ .type = IBV_QPT_RC, .features = HAS_RECV_CQ }, CREATE_QP,
		      nullptr);
	run_create_qp(&(struct qp_case){ .type = IBV_QPT_RC, .features = HAS_SEND_CQ }, CREATE_QP,
		      nullptr);
}

COMMAND_SCENARIO(open_qp)
{
	static const struct {
		uint32_t mask;
		int tail_size;
	} cases[] = { { 15, sizeof(struct qp_tail) },
		      { 11, offsetof(struct qp_tail, xrcd) },
		      { 14 },
		      { 13 },
		      { 7 },
		      { 31 } };

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_DRIVER_DATA("mask %u", row->mask) {
			struct buffers buffers = CLASSIC_BUFFERS(open_qp, create_qp);
			struct ibv_qp_open_attr attr = { row->mask, 0x112233, fixture.xrcd,
							 fixture.cookie, IBV_QPT_XRC_RECV };
			DECLARE_POISONED(struct provider_qp, created);

			CALL(ibv_cmd_open_qp, fixture.context, created,
			     provider_get_qp_tail_offset() + row->tail_size, &attr,
			     REQUEST_RESPONSE(buffers));
			DUMP_OBJECT(created);
			dump_response(buffers);
		}
	}
}

COMMAND_SCENARIO(query_qp)
{
	static const int masks[] = { 0, IBV_QP_RATE_LIMIT - 1, IBV_QP_RATE_LIMIT };

	FOR_EACH_ROW(mask, masks) {
		STEP_WITH_DRIVER_DATA("mask %#x", *mask) {
			struct buffers buffers = CLASSIC_REQUEST(query_qp);
			DECLARE_POISONED(struct ibv_qp_attr, attr);
			DECLARE_POISONED(struct ibv_qp_init_attr, init_attr);

			CALL(ibv_cmd_query_qp, fixture.qp, attr, *mask, init_attr,
			     REQUEST(buffers));
			DUMP_OBJECT(attr);
			DUMP_OBJECT(init_attr);
		}
	}
}

static void run_modify_qp(int mask, bool extended)
{
	struct buffers buffers = extended ? EXTENDED_BUFFERS(ex_modify_qp, ex_modify_qp)
					  : CLASSIC_REQUEST(modify_qp);
	DECLARE_PATTERNED(struct ibv_qp_attr, attr);

	if (extended)
		CALL(ibv_cmd_modify_qp_ex, fixture.qp, attr, mask, REQUEST_RESPONSE(buffers));
	else
		CALL(ibv_cmd_modify_qp, fixture.qp, attr, mask, REQUEST(buffers));
	dump_driver_response(buffers);
}

COMMAND_SCENARIO(modify_qp)
{
	for (int extended = 0; extended < 2; extended++) {
		STEP_WITH_DRIVER_DATA("%s, all attributes", extended ? "extended" : "classic") {
			run_modify_qp(IBV_QP_DEST_QPN * 2 - 1, extended);
		}
		for (int bit = 0; bit < 27; bit++) {
			STEP("%s, bit %d", extended ? "extended" : "classic", bit) {
				variant.driver_data_size = 0;
				run_modify_qp(1 << bit, extended);
			}
		}
	}
}

COMMAND_SCENARIO(multicast)
{
	STEP_WITH_ERRORS("attach") {
		CALL(ibv_cmd_attach_mcast, fixture.qp, alloc_patterned("group", 16), 0xc001);
	}
	STEP_WITH_ERRORS("detach") {
		CALL(ibv_cmd_detach_mcast, fixture.qp, alloc_patterned("group", 16), 0xc001);
	}
}
