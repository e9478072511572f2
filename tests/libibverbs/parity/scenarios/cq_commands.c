/* The commands for completion queues and completion counters. */
#include "scenario.h"

COMMAND_SCENARIO(create_cq, .also_imported = true)
{
	for (int with_channel = 0; with_channel < 2; with_channel++) {
		STEP_WITH_DRIVER_DATA("%s", with_channel ? "channel" : "basic") {
			struct buffers buffers = CLASSIC_BUFFERS(create_cq, create_cq);
			DECLARE_POISONED(struct ibv_cq, created);

			if (!CALL(ibv_cmd_create_cq, fixture.context, 100,
				  with_channel ? fixture.channel : nullptr, 3 * with_channel,
				  created, REQUEST_RESPONSE(buffers)))
				DUMP_OBJECT(created);
			dump_driver_response(buffers);
		}
	}
}

#define TIMESTAMP IBV_WC_EX_WITH_COMPLETION_TIMESTAMP
#define FLAGS IBV_CQ_INIT_ATTR_MASK_FLAGS

static const struct cq_case {
	const char *name;
	uint64_t wc_flags;
	uint32_t comp_mask, flags, provider_flags;
	bool has_buffer;
} cq_cases[] = {
	{ "basic", IBV_WC_STANDARD_FLAGS },
	{ "timestamps", TIMESTAMP },
	{ "wall clock", IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK },
	{ "optional timestamps", TIMESTAMP, .provider_flags = CQ_TIMESTAMPS_OPTIONAL },
	{ "overrun", 0, FLAGS, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN },
	{ "overrun and optional timestamps", TIMESTAMP, FLAGS, 3, CQ_TIMESTAMPS_OPTIONAL },
	{ "flags without their mask", 0, 0, IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN },
	{ "single-threaded", 0, FLAGS | IBV_CQ_INIT_ATTR_MASK_PD,
	  IBV_CREATE_CQ_ATTR_SINGLE_THREADED },
	{ "unknown mask", 0, 4 },
	{ "buffer without its flag", .has_buffer = true },
	{ "in memory", .provider_flags = CQ_IN_MEMORY, .has_buffer = true },
	{ "in a dma-buf", .provider_flags = CQ_IN_DMABUF, .has_buffer = true },
	{ "in both", .provider_flags = CQ_IN_MEMORY | CQ_IN_DMABUF, .has_buffer = true },
	{ "flag without a buffer", .provider_flags = CQ_IN_MEMORY },
};

/* `use_ex2` selects ibv_cmd_create_cq_ex2(), which accepts the driver attributes in `link`. */
static void run_create_cq_ex(const struct cq_case *row, bool use_ex2, struct command_buffer *link)
{
	struct buffers buffers = EXTENDED_BUFFERS(ex_create_cq, ex_create_cq);
	struct ibv_cq_init_attr_ex attr = { 100,	fixture.cookie, fixture.channel,
					    3,		row->wc_flags,	row->comp_mask,
					    row->flags, fixture.pd };
	struct cq_buffer *buffer =
		row->has_buffer ? alloc_patterned("buffer", sizeof(*buffer)) : nullptr;
	DECLARE_POISONED(struct ibv_cq_ex, created);
	int error;

	if (provider.release < 59 && use_ex2)
		error = CALL_AS(create_cq_ex2_before_59, "ibv_cmd_create_cq_ex2", fixture.context,
				&attr, created, REQUEST_RESPONSE(buffers), row->provider_flags,
				link);
	else if (provider.release < 59)
		error = CALL_AS(create_cq_ex_before_59, "ibv_cmd_create_cq_ex", fixture.context,
				&attr, created, REQUEST_RESPONSE(buffers), row->provider_flags);
	else if (use_ex2)
		error = CALL(ibv_cmd_create_cq_ex2, fixture.context, &attr, buffer, created,
			     REQUEST_RESPONSE(buffers), row->provider_flags, link);
	else
		error = CALL(ibv_cmd_create_cq_ex, fixture.context, &attr, buffer, created,
			     REQUEST_RESPONSE(buffers), row->provider_flags);
	if (!error)
		DUMP_OBJECT(created);
	dump_driver_response(buffers);
	dump_driver_attrs(link);
}

COMMAND_SCENARIO(create_cq_ex, .also_imported = true)
{
	FOR_EACH_ROW(row, cq_cases) {
		if (provider.release < 59 && row->provider_flags >= CQ_IN_MEMORY)
			continue;
		STEP_WITH_DRIVER_DATA("%s", row->name) {
			run_create_cq_ex(row, false, nullptr);
		}
	}
}

COMMAND_SCENARIO(create_cq_ex2, .since = 53)
{
	FOR_EACH_DRIVER_ATTRS(attr_set, 53) {
		for (const struct cq_case *row = cq_cases; row < cq_cases + 2; row++) {
			STEP_WITH_DRIVER_DATA("%s, driver attrs %d", row->name, attr_set) {
				run_create_cq_ex(row, true,
						 build_driver_attrs(UVERBS_OBJECT_CQ,
								    UVERBS_METHOD_CQ_CREATE,
								    attr_set));
			}
		}
	}
	/* The method must remain usable after the kernel has rejected an unsupported attribute. */
	STEP("after an unsupported attribute") {
		run_create_cq_ex(cq_cases, true,
				 build_driver_attrs(UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE,
						    MANDATORY_ATTRIBUTES));
	}
}

COMMAND_SCENARIO(modify_cq)
{
	STEP_WITH_DRIVER_DATA("resize") {
		struct buffers buffers = CLASSIC_BUFFERS(resize_cq, resize_cq);

		fixture.cq->cqe = 0;
		CALL(ibv_cmd_resize_cq, fixture.cq, 200, REQUEST_RESPONSE(buffers));
		log_line("%d entries", fixture.cq->cqe);
		dump_response(buffers);
	}
	for (uint32_t mask = 0; mask < 3; mask++) {
		STEP_WITH_DRIVER_DATA("modify, mask %u", mask) {
			struct buffers buffers = EXTENDED_REQUEST(ex_modify_cq);
			struct ibv_modify_cq_attr attr = { mask, { 0x1122, 0x3344 } };

			CALL(ibv_cmd_modify_cq, fixture.cq, &attr, REQUEST(buffers));
		}
		STEP_WITH_ERRORS("notify %u", mask) {
			CALL(ibv_cmd_req_notify_cq, fixture.cq, mask);
		}
	}
}

COMMAND_SCENARIO(poll_cq)
{
	static const struct {
		int capacity, pending_count;
	} cases[] = { { 0, 3 }, { 1, 0 }, { 2, 3 }, { 4, 3 }, { 1000, 3 }, { 2000, 3 } };

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_ERRORS("%d of %d", row->capacity, row->pending_count) {
			struct ibv_wc *wc = alloc_poisoned("wc", row->capacity * sizeof(*wc));

			kernel.completion_count = row->pending_count;
			CALL(ibv_cmd_poll_cq, fixture.cq, row->capacity, wc);
			dump_memory("wc", wc, row->capacity * sizeof(*wc));
		}
	}
}

COMMAND_SCENARIO(completion_counter, .since = 65)
{
	static const char *const update_functions[] = { "ibv_cmd_set_comp_cntr",
							"ibv_cmd_set_err_comp_cntr",
							"ibv_cmd_inc_comp_cntr",
							"ibv_cmd_inc_err_comp_cntr" };
	static const char *const read_functions[] = { "ibv_cmd_read_comp_cntr",
						      "ibv_cmd_read_err_comp_cntr" };

	for (size_t size = 8; size <= 24; size += 8) {
		STEP_WITH_ERRORS("capabilities in %zu bytes", size) {
			void *caps = alloc_poisoned("caps", size);

			CALL(ibv_cmd_query_comp_cntr_caps, fixture.context, caps, size);
			dump_memory("caps", caps, size);
		}
	}
	FOR_EACH_DRIVER_ATTRS(attr_set, 65) {
		STEP_WITH_ERRORS("create, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(OBJECT_COMP_CNTR, 0, attr_set);
			DECLARE_POISONED(struct ibv_comp_cntr, created);

			if (!CALL(ibv_cmd_create_comp_cntr, fixture.context, created, buffer))
				DUMP_OBJECT(created);
			dump_driver_attrs(buffer);
		}
	}
	FOR_EACH_ROW(name, update_functions) {
		STEP_WITH_ERRORS("%s", *name) {
			CALL_AS(object_value_fn, *name, fixture.counter, 0x1122334455667788);
		}
	}
	FOR_EACH_ROW(name, read_functions) {
		STEP_WITH_ERRORS("%s", *name) {
			DECLARE_POISONED(uint64_t, value);

			CALL_AS(two_pointer_fn, *name, fixture.counter, value);
			DUMP_OBJECT(value);
		}
	}
	for (uint32_t operation = 1; operation < 128; operation <<= 1) {
		STEP_WITH_ERRORS("attach to %#x", operation) {
			CALL(ibv_cmd_qp_attach_comp_cntr, fixture.qp, fixture.counter,
			     &(struct ibv_qp_attach_comp_cntr_attr){ .op_mask = operation });
		}
	}
}
