/* The commands for shared receive queues, work queues and indirection tables. */
#include "scenario.h"

/*
 * Presets the members that the original does not always set. The srq_members scenario tests those.
 */
static struct provider_srq *alloc_preset_srq(void *srq_context)
{
	DECLARE_POISONED(struct provider_srq, created);

	created->srq.srq_context = srq_context;
	created->srq.pd = fixture.pd;
	created->srq.events_completed = 0;
	return created;
}

COMMAND_SCENARIO(create_srq, .also_imported = true)
{
	STEP_WITH_DRIVER_DATA("command") {
		struct buffers buffers = CLASSIC_BUFFERS(create_srq, create_srq);
		DECLARE_PATTERNED(struct ibv_srq_init_attr, attr);
		struct provider_srq *created = alloc_preset_srq(attr->srq_context);

		if (!CALL(ibv_cmd_create_srq, fixture.pd, created, attr, REQUEST_RESPONSE(buffers)))
			DUMP_OBJECT(created);
		DUMP_OBJECT(attr);
		dump_driver_response(buffers);
	}
}

#define PD_AND_TYPE (IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_TYPE)
#define XRCD IBV_SRQ_INIT_ATTR_XRCD
#define CQ IBV_SRQ_INIT_ATTR_CQ
#define TM IBV_SRQ_INIT_ATTR_TM

static const struct srq_case {
	const char *name;
	enum ibv_srq_type type;
	uint32_t comp_mask, tags;
} srq_cases[] = {
	{ "XRC", IBV_SRQT_XRC, PD_AND_TYPE | XRCD | CQ },
	{ "tag matching", IBV_SRQT_TM, PD_AND_TYPE | CQ | TM, 9 },
	{ "basic", IBV_SRQT_BASIC, PD_AND_TYPE },
	{ "basic with a CQ", IBV_SRQT_BASIC, PD_AND_TYPE | CQ },
	{ "no type", IBV_SRQT_BASIC, IBV_SRQ_INIT_ATTR_PD },
	{ "XRC without its domain", IBV_SRQT_XRC, PD_AND_TYPE | CQ },
	{ "XRC without a CQ", IBV_SRQT_XRC, PD_AND_TYPE | XRCD },
	{ "tag matching without a CQ", IBV_SRQT_TM, PD_AND_TYPE | TM, 9 },
	{ "tag matching without its mask", IBV_SRQT_TM, PD_AND_TYPE | CQ, 9 },
	{ "tag matching without tags", IBV_SRQT_TM, PD_AND_TYPE | CQ | TM },
	{ "no domain", IBV_SRQT_BASIC, IBV_SRQ_INIT_ATTR_TYPE },
	{ "unknown mask", IBV_SRQT_BASIC, PD_AND_TYPE | IBV_SRQ_INIT_ATTR_RESERVED },
};

static void run_create_srq_ex(const struct srq_case *row)
{
	struct buffers buffers = CLASSIC_BUFFERS(create_xsrq, create_srq);
	DECLARE_PATTERNED(struct ibv_srq_init_attr_ex, attr);
	struct provider_srq *created = alloc_preset_srq(attr->srq_context);

	attr->comp_mask = row->comp_mask;
	attr->srq_type = row->type;
	attr->pd = fixture.pd;
	attr->xrcd = row->comp_mask & XRCD ? fixture.xrcd : nullptr;
	attr->cq = row->comp_mask & CQ ? fixture.cq : nullptr;
	attr->tm_cap.max_num_tags = row->tags;
	if (!CALL(ibv_cmd_create_srq_ex, fixture.context, created, attr, REQUEST_RESPONSE(buffers)))
		DUMP_OBJECT(created);
	DUMP_OBJECT(attr);
	dump_driver_response(buffers);
}

COMMAND_SCENARIO(create_srq_ex, .also_imported = true)
{
	STEP_WITH_DRIVER_DATA("driver data") {
		run_create_srq_ex(srq_cases);
	}
	FOR_EACH_ROW(row, srq_cases) {
		STEP("%s", row->name) {
			run_create_srq_ex(row);
		}
	}
}

SCENARIO(srq_members, KERNEL_OPERATIONS)
{
	struct buffers buffers = CLASSIC_BUFFERS(create_xsrq, create_srq);
	struct ibv_srq_init_attr_ex attr = { fixture.cookie, .comp_mask = PD_AND_TYPE,
					     .pd = fixture.pd };
	DECLARE_POISONED(struct provider_srq, created);

	CALL(ibv_cmd_create_srq_ex, fixture.context, created, &attr, REQUEST_RESPONSE(buffers));
	dump_memory("srq_context", &created->srq.srq_context, sizeof(void *));
	dump_memory("pd", &created->srq.pd, sizeof(void *));
	dump_memory("events_completed", &created->srq.events_completed, sizeof(uint32_t));
}

COMMAND_SCENARIO(create_srq_with_unmasked_type)
{
	STEP("type without its mask") {
		run_create_srq_ex(&(struct srq_case){ .type = IBV_SRQT_XRC,
						      .comp_mask = IBV_SRQ_INIT_ATTR_PD });
	}
}

COMMAND_SCENARIO(modify_and_query_srq)
{
	STEP_WITH_DRIVER_DATA("modify") {
		struct buffers buffers = CLASSIC_REQUEST(modify_srq);
		DECLARE_PATTERNED(struct ibv_srq_attr, attr);

		CALL(ibv_cmd_modify_srq, fixture.srq, attr, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT,
		     REQUEST(buffers));
		DUMP_OBJECT(attr);
	}
	STEP_WITH_DRIVER_DATA("query") {
		struct buffers buffers = CLASSIC_REQUEST(query_srq);
		DECLARE_POISONED(struct ibv_srq_attr, attr);

		CALL(ibv_cmd_query_srq, fixture.srq, attr, REQUEST(buffers));
		DUMP_OBJECT(attr);
	}
}

COMMAND_SCENARIO(create_wq, .also_imported = true)
{
	static const struct {
		uint32_t comp_mask, flags;
	} cases[] = { { 0, 0 }, { 1, 15 }, { 1, 16 }, { 2, 0 }, { 0, 5 } };

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_DRIVER_DATA("mask %u, flags %u", row->comp_mask, row->flags) {
			struct buffers buffers = EXTENDED_BUFFERS(ex_create_wq, ex_create_wq);
			struct ibv_wq_init_attr attr = {
				fixture.cookie, 2,	   100, 3, fixture.pd, fixture.cq,
				row->comp_mask, row->flags
			};
			DECLARE_POISONED(struct ibv_wq, created);

			if (!CALL(ibv_cmd_create_wq, fixture.context, &attr, created,
				  REQUEST_RESPONSE(buffers)))
				DUMP_OBJECT(created);
			log_line("%u requests of %u elements", attr.max_wr, attr.max_sge);
			dump_driver_response(buffers);
		}
	}
}

COMMAND_SCENARIO(modify_wq)
{
	static const struct {
		uint32_t mask, flags_mask;
	} cases[] = { { 1, 16 }, { 2, 16 }, { 4, 15 }, { 7, 3 }, { 4, 16 }, { 8, 0 } };

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_DRIVER_DATA("mask %u, flags %u", row->mask, row->flags_mask) {
			struct buffers buffers = EXTENDED_REQUEST(ex_modify_wq);
			struct ibv_wq_attr attr = { row->mask, IBV_WQS_ERR, IBV_WQS_RDY, 9,
						    row->flags_mask };

			fixture.wq->state = IBV_WQS_UNKNOWN;
			CALL(ibv_cmd_modify_wq, fixture.wq, &attr, REQUEST(buffers));
			log_line("state %d", fixture.wq->state);
		}
	}
}

static void run_create_rwq_ind_table(uint32_t log_size, uint32_t comp_mask)
{
	struct buffers buffers = EXTENDED_BUFFERS(ex_create_rwq_ind_table, ex_create_rwq_ind_table);
	struct ibv_wq *queues = alloc_patterned("queues", 3 * sizeof(*queues));
	struct ibv_wq **entries = alloc_poisoned("entries", sizeof(*entries) << log_size);
	struct ibv_rwq_ind_table_init_attr attr = { log_size, entries, comp_mask };
	DECLARE_POISONED(struct ibv_rwq_ind_table, created);

	for (size_t i = 0; i < 1U << log_size; i++)
		entries[i] = &queues[i % 3];
	CALL(ibv_cmd_create_rwq_ind_table, fixture.context, &attr, created, RESPONSE(buffers));
	DUMP_OBJECT(created);
	dump_response(buffers);
}

COMMAND_SCENARIO(create_table)
{
	for (uint32_t log_size = 0; log_size < 3; log_size++) {
		STEP_WITH_DRIVER_DATA("%u queues", 1U << log_size) {
			run_create_rwq_ind_table(log_size, 0);
		}
	}
	STEP("unknown mask") {
		run_create_rwq_ind_table(1, 1);
	}
}

SCENARIO(create_largest_table, KERNEL_OPERATIONS)
{
	STEP("command") {
		run_create_rwq_ind_table(IB_USER_VERBS_MAX_LOG_IND_TBL_SIZE, 0);
	}
}
