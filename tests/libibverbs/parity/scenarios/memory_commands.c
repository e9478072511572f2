/* The commands for domains, regions, windows, device memory and address handles. */
#include "scenario.h"

COMMAND_SCENARIO(alloc_pd)
{
	STEP_WITH_DRIVER_DATA("command") {
		struct buffers buffers = CLASSIC_BUFFERS(alloc_pd, alloc_pd);
		DECLARE_POISONED(struct ibv_pd, created);

		CALL(ibv_cmd_alloc_pd, fixture.context, created, REQUEST_RESPONSE(buffers));
		DUMP_OBJECT(created);
		dump_response(buffers);
	}
}

COMMAND_SCENARIO(open_xrcd)
{
	static const struct {
		uint32_t mask;
		int size;
	} cases[] = { { 3, sizeof(struct provider_xrcd) },
		      { 3, offsetof(struct provider_xrcd, handle) },
		      { 1, 16 },
		      { 2, 16 },
		      { 7, 16 } };

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_DRIVER_DATA("mask %u, %d bytes", row->mask, row->size) {
			struct buffers buffers = CLASSIC_BUFFERS(open_xrcd, open_xrcd);
			struct ibv_xrcd_init_attr attr = { row->mask, -1, 0x40 };
			DECLARE_POISONED(struct provider_xrcd, created);

			CALL(ibv_cmd_open_xrcd, fixture.context, created, row->size, &attr,
			     REQUEST_RESPONSE(buffers));
			DUMP_OBJECT(created);
			dump_response(buffers);
		}
	}
}

static const struct range {
	const char *name;
	bool has_address;
	size_t length;
	int access;
} ranges[] = {
	{ "basic", true, 5000, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING },
	{ "on demand", true, 5000, IBV_ACCESS_ON_DEMAND },
	{ "implicit", false, SIZE_MAX, IBV_ACCESS_ON_DEMAND },
	{ "implicit with an address", true, SIZE_MAX, IBV_ACCESS_ON_DEMAND },
	{ "maximum length", true, SIZE_MAX, 0 },
};

COMMAND_SCENARIO(reg_mr)
{
	FOR_EACH_ROW(range, ranges) {
		STEP_WITH_DRIVER_DATA("%s", range->name) {
			struct buffers buffers = CLASSIC_BUFFERS(reg_mr, reg_mr);
			DECLARE_POISONED(struct provider_mr, created);

			CALL(ibv_cmd_reg_mr, fixture.pd,
			     range->has_address ? fixture.memory + 8 : nullptr, range->length,
			     0x1122334455667788, range->access, created, REQUEST_RESPONSE(buffers));
			DUMP_OBJECT(created);
			dump_response(buffers);
		}
	}
}

static void run_reg_mr_ex_step(const struct range *range, uint64_t mask)
{
	STEP_WITH_ERRORS("%s, mask %#x", range->name, (int)mask) {
		DECLARE_PATTERNED(struct ibv_mr_init_attr, attr);
		DECLARE_POISONED(struct provider_mr, created);

		attr->comp_mask = mask;
		attr->addr = range->has_address ? fixture.memory + 8 : nullptr;
		attr->length = range->length;
		attr->access = range->access;
		attr->fd = 33;
		attr->dmah = fixture.dmah;
		if (provider.release < 64) /* only some earlier builds set `access` */
			created->access = attr->access;
		if (!CALL(ibv_cmd_reg_mr_ex, fixture.pd, created, attr))
			DUMP_OBJECT(created);
	}
}

COMMAND_SCENARIO(reg_mr_ex, .since = 59)
{
	for (uint64_t mask = 0; mask < IBV_REG_MR_MASK_BUF; mask++)
		run_reg_mr_ex_step(ranges, mask);
	for (size_t i = 1; i < ARRAY_SIZE(ranges); i++)
		run_reg_mr_ex_step(&ranges[i], IBV_REG_MR_MASK_ADDR);
}

COMMAND_SCENARIO(rereg_mr)
{
	for (uint32_t flags = 1; flags <= IBV_REREG_MR_FLAGS_SUPPORTED; flags += 2 - (flags == 1)) {
		STEP_WITH_DRIVER_DATA("flags %u", flags) {
			struct buffers buffers = CLASSIC_BUFFERS(rereg_mr, rereg_mr);
			struct ibv_pd *pd =
				flags & IBV_REREG_MR_CHANGE_PD ? fixture.other_pd : nullptr;

			fixture.mr->lkey = fixture.mr->rkey = 0;
			CALL(ibv_cmd_rereg_mr, fixture.mr, flags, fixture.memory + 16, 200,
			     0x1122334455667788, 5, pd, REQUEST_RESPONSE(buffers));
			DUMP_OBJECT((struct provider_mr *)fixture.mr);
			dump_response(buffers);
		}
	}
}

COMMAND_SCENARIO(query_and_advise_mr)
{
	static const uint32_t counts[] = { 1, 3, 4096 };

	STEP_WITH_ERRORS("query") {
		DECLARE_POISONED(struct provider_mr, created);

		CALL(ibv_cmd_query_mr, fixture.pd, created, 0x99);
		DUMP_OBJECT(created);
	}
	FOR_EACH_ROW(count, counts) {
		STEP_WITH_ERRORS("advise %u ranges", *count) {
			CALL(ibv_cmd_advise_mr, fixture.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT,
			     IBV_ADVISE_MR_FLAG_FLUSH,
			     alloc_patterned("ranges", *count * sizeof(struct ibv_sge)), *count);
		}
	}
}

COMMAND_SCENARIO(reg_dmabuf_mr)
{
	FOR_EACH_DRIVER_ATTRS(attr_set, 54) {
		STEP_WITH_ERRORS("driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_MR,
							  UVERBS_METHOD_REG_DMABUF_MR, attr_set);
			DECLARE_POISONED(struct provider_mr, created);

			/*
			 * Before release 54, a provider omits the last argument, so its value is
			 * undefined.
			 */
			CALL(ibv_cmd_reg_dmabuf_mr, fixture.pd, 0x1000, 0x2000, 0x1122334455667788,
			     33, 5, created, provider.release < 54 ? fixture.cookie : buffer);
			DUMP_OBJECT(created);
			dump_driver_attrs(buffer);
		}
	}
}

COMMAND_SCENARIO(alloc_mw)
{
	STEP_WITH_DRIVER_DATA("command") {
		struct buffers buffers = CLASSIC_BUFFERS(alloc_mw, alloc_mw);
		DECLARE_POISONED(struct ibv_mw, created);

		CALL(ibv_cmd_alloc_mw, fixture.pd, IBV_MW_TYPE_2, created,
		     REQUEST_RESPONSE(buffers));
		DUMP_OBJECT(created);
		dump_response(buffers);
	}
}

COMMAND_SCENARIO(device_memory)
{
	FOR_EACH_DRIVER_ATTRS(attr_set, 36) {
		STEP_WITH_ERRORS("allocate, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC,
							  attr_set);
			DECLARE_PATTERNED(struct ibv_alloc_dm_attr, attr);
			DECLARE_POISONED(struct provider_dm, created);

			CALL(ibv_cmd_alloc_dm, fixture.context, attr, created, buffer);
			DUMP_OBJECT(created);
			dump_driver_attrs(buffer);
		}
		STEP_WITH_ERRORS("register, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG,
							  attr_set);
			DECLARE_POISONED(struct provider_mr, created);

			CALL(ibv_cmd_reg_dm_mr, fixture.pd, fixture.dm, 0x1122334455667788, 300,
			     IBV_ACCESS_ZERO_BASED | 1, created, buffer);
			DUMP_OBJECT(created);
			dump_driver_attrs(buffer);
		}
	}
	STEP("not zero-based") {
		CALL(ibv_cmd_reg_dm_mr, fixture.pd, fixture.dm, 0, 300, 1, fixture.mr, nullptr);
	}
}

COMMAND_SCENARIO(export_dmabuf, .since = 62)
{
	STEP_WITH_ERRORS("command") {
		CALL(ibv_cmd_export_dmabuf_fd, fixture.context, 0x11223344);
	}
}

COMMAND_SCENARIO(alloc_dmah, .since = 59)
{
	for (uint32_t mask = 0; mask <= 8; mask++) {
		STEP_WITH_ERRORS("mask %u", mask) {
			struct ibv_dmah_init_attr attr = { mask, 0x11223344, 3,
							   IBV_TPH_MEM_TYPE_PM };
			DECLARE_POISONED(struct provider_dmah, created);

			CALL(ibv_cmd_alloc_dmah, fixture.context, created, &attr);
			DUMP_OBJECT(created);
		}
	}
}

COMMAND_SCENARIO(create_ah)
{
	STEP_WITH_DRIVER_DATA("command") {
		struct buffers buffers = CLASSIC_BUFFERS(create_ah, create_ah);
		DECLARE_PATTERNED(struct ibv_ah_attr, attr);
		DECLARE_POISONED(struct ibv_ah, created);

		CALL(ibv_cmd_create_ah, fixture.pd, created, attr, RESPONSE(buffers));
		DUMP_OBJECT(created);
		dump_response(buffers);
	}
}
