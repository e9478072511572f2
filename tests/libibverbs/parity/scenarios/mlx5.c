/* Runs the release's mlx5 provider on the mock kernel's device. */
#include <err.h>
#include <fcntl.h>
#include <rdma/mlx5-abi.h>

#include "scenario.h"

/*
 * Returns the limits that the provider needs to size its queues. All other driver responses are
 * zero.
 */
static void fill_mlx5_response(const char *command, void *response, size_t size)
{
	const struct mlx5_ib_alloc_ucontext_resp context = {
		.qp_tab_size = 1 << 18,
		.bf_reg_size = 512,
		.tot_bfregs = 16,
		.cache_line_size = 64,
		.max_sq_desc_sz = 1024,
		.max_rq_desc_sz = 512,
		.max_send_wqebb = 1 << 15,
		.max_recv_wr = 1 << 15,
		.max_srq_recv_wr = 1 << 15,
		.num_ports = PORT_COUNT,
		.response_length = sizeof(context),
		.cqe_version = 1,
		.cmds_supp_uhw =
			MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
		.num_dyn_bfregs = 16,
	};

	memset(response, 0, size);
	if (!strcmp(command, "get_context"))
		memcpy(response, &context, MIN(size, sizeof(context)));
}

/*
 * Creates and destroys an object for each error variant, then creates one more and stores it in
 * `fixture.member`.
 */
#define CREATE_FIXTURE_OBJECT(member, destroy, call, verb, ...)                   \
	STEP_WITH_ERRORS(#member " by " #verb) {                                  \
		typeof(fixture.member) created = (void *)call(verb, __VA_ARGS__); \
		if (created) {                                                    \
			DUMP_OBJECT(created);                                     \
			CALL_DIRECT(destroy, created);                            \
		}                                                                 \
	}                                                                         \
	WITHOUT_LOGGING() {                                                       \
		fixture.member = (void *)call(verb, __VA_ARGS__);                 \
	}                                                                         \
	register_region(#member, fixture.member, fixture.member ? 1 : 0)

#define STEP_CALL(verb, ...)                    \
	STEP_WITH_ERRORS(#verb) {               \
		CALL_DIRECT(verb, __VA_ARGS__); \
	}

static void open_mlx5(void)
{
	kernel.fill_driver_response = fill_mlx5_response;
	STEP("open") {
		fixture.context = open_mock_device();
	}
	if (!fixture.context)
		err(1, "cannot open the mock device with the mlx5 provider");
	register_shared_object("libmlx5", true);
	register_region("context", fixture.context, 1);
	fixture.cookie = alloc_poisoned("cookie", 1);
	fixture.memory = alloc_poisoned("memory", 8192);
	CREATE_FIXTURE_OBJECT(pd, ibv_dealloc_pd, CALL_DIRECT, ibv_alloc_pd, fixture.context);
	CREATE_FIXTURE_OBJECT(channel, ibv_destroy_comp_channel, CALL_DIRECT,
			      ibv_create_comp_channel, fixture.context);
	CREATE_FIXTURE_OBJECT(cq, ibv_destroy_cq, CALL_DIRECT, ibv_create_cq, fixture.context, 100,
			      fixture.cookie, fixture.channel, 1);
}

#define MLX5_SCENARIO(function) SCENARIO(function, REAL_PROVIDER, true, .skip_device_open = true)

MLX5_SCENARIO(mlx5_device)
{
	struct verbs_context *extension;
	DECLARE_POISONED(struct ibv_device_attr_ex, device);
	DECLARE_POISONED(struct ibv_port_attr, port);

	open_mlx5();
	extension = verbs_get_ctx(fixture.context);
	dump_memory("context", (char *)(extension + 1) - extension->sz, extension->sz);
	STEP_CALL(ibv_query_device_ex, fixture.context, nullptr, device);
	DUMP_OBJECT(device);
	CALL_DIRECT(___ibv_query_port, fixture.context, 1, port);
	DUMP_OBJECT(port);
	CALL_DIRECT(ibv_close_device, fixture.context);
}

MLX5_SCENARIO(mlx5_memory)
{
	struct ibv_ah_attr ah_attr = { .grh.dgid.raw = { 0xfe, 0x80 },
				       .is_global = 1,
				       .port_num = 1 };

	open_mlx5();
	CREATE_FIXTURE_OBJECT(mr, ibv_dereg_mr, CALL, ibv_reg_dmabuf_mr, fixture.pd, 4096, 4096, 0,
			      33, 1);
	CREATE_FIXTURE_OBJECT(mr, ibv_dereg_mr, CALL, ibv_reg_mr_iova2, fixture.pd, fixture.memory,
			      8192, 0, IBV_ACCESS_MW_BIND | IBV_ACCESS_RELAXED_ORDERING);
	CREATE_FIXTURE_OBJECT(mw, ibv_dealloc_mw, CALL_DIRECT, ibv_alloc_mw, fixture.pd,
			      IBV_MW_TYPE_2);
	CREATE_FIXTURE_OBJECT(ah, ibv_destroy_ah, CALL_DIRECT, ibv_create_ah, fixture.pd, &ah_attr);
	STEP_CALL(ibv_rereg_mr, fixture.mr, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, 1);
	STEP_CALL(ibv_advise_mr, fixture.pd, IBV_ADVISE_MR_ADVICE_PREFETCH, 0,
		  alloc_patterned("range", 16), 1);
}

static struct ibv_qp_init_attr_ex *build_qp_init_attr(enum ibv_qp_type type, uint32_t comp_mask)
{
	static uint8_t key[40];
	static struct ibv_qp_init_attr_ex attr;

	attr = (struct ibv_qp_init_attr_ex){
		.qp_context = fixture.cookie,
		.qp_type = type,
		.comp_mask = comp_mask | (type == IBV_QPT_XRC_RECV ? 0 : IBV_QP_INIT_ATTR_PD),
		.pd = fixture.pd,
		.xrcd = fixture.xrcd,
		.create_flags = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB,
		.rwq_ind_tbl = fixture.table,
		.rx_hash_conf = { IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key,
				  IBV_RX_HASH_SRC_IPV4 },
		.send_ops_flags = IBV_QP_EX_WITH_SEND,
	};
	if (!(comp_mask & IBV_QP_INIT_ATTR_IND_TABLE)) {
		attr.send_cq = attr.recv_cq = fixture.cq;
		attr.cap = (struct ibv_qp_cap){ 16, 16, 2, 2, 32 };
	}
	return &attr;
}

MLX5_SCENARIO(mlx5_connection)
{
	struct ibv_cq_init_attr_ex timestamp_cq_attr = {
		100, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP
	};
	struct ibv_qp_ex *qp_ex;
	DECLARE_POISONED(struct ibv_qp_attr, attr);
	DECLARE_POISONED(struct ibv_qp_init_attr, init_attr);

	open_mlx5();
	CREATE_FIXTURE_OBJECT(other_cq, ibv_destroy_cq, CALL_DIRECT, ibv_create_cq_ex,
			      fixture.context, &timestamp_cq_attr);
	STEP_CALL(ibv_modify_cq, fixture.cq, &(struct ibv_modify_cq_attr){ 1, { 8, 20 } });
	CREATE_FIXTURE_OBJECT(ud_qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_UD, IBV_QP_INIT_ATTR_CREATE_FLAGS));
	CREATE_FIXTURE_OBJECT(qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_RC, 0));
	CREATE_FIXTURE_OBJECT(qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_RC, IBV_QP_INIT_ATTR_SEND_OPS_FLAGS));
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		fill_pattern("change", attr, sizeof(*attr));
		attr->qp_state = state;
		STEP_CALL(ibv_modify_qp, fixture.qp, attr, IBV_QP_STATE | IBV_QP_QKEY << state);
	}
	STEP_CALL(ibv_query_qp, fixture.qp, attr, IBV_QP_CAP, init_attr);
	DUMP_OBJECT(attr);
	DUMP_OBJECT(init_attr);

	/*
	 * ibv_qp_to_qp_ex() must return the address at which the provider initialized its
	 * ibv_qp_ex.
	 */
	qp_ex = CALL_DIRECT(ibv_qp_to_qp_ex, fixture.qp);
	ibv_wr_start(qp_ex);
	ibv_wr_send(qp_ex);
	ibv_wr_set_inline_data(qp_ex, "data", 4);
	CALL_DIRECT(ibv_wr_complete, qp_ex);
	CALL_DIRECT(ibv_poll_cq, fixture.cq, 1, alloc_poisoned("wc", sizeof(struct ibv_wc)));
}

MLX5_SCENARIO(mlx5_xrc)
{
	struct ibv_xrcd_init_attr xrcd_attr = { 3, -1, O_CREAT };
	struct ibv_srq_init_attr_ex srq_attr = { .attr = { 16, 1 }, .srq_type = IBV_SRQT_XRC };
	struct ibv_qp_open_attr open_attr = { 15, 7, .qp_type = IBV_QPT_XRC_RECV };

	open_mlx5();
	CREATE_FIXTURE_OBJECT(xrcd, ibv_close_xrcd, CALL_DIRECT, ibv_open_xrcd, fixture.context,
			      &xrcd_attr);
	srq_attr.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ;
	srq_attr.pd = fixture.pd;
	srq_attr.cq = fixture.cq;
	srq_attr.xrcd = open_attr.xrcd = fixture.xrcd;
	CREATE_FIXTURE_OBJECT(srq, ibv_destroy_srq, CALL_DIRECT, ibv_create_srq, fixture.pd,
			      &(struct ibv_srq_init_attr){ fixture.cookie, { 16, 1 } });
	STEP_CALL(ibv_modify_srq, fixture.srq, &(struct ibv_srq_attr){ .srq_limit = 4 },
		  IBV_SRQ_LIMIT);
	STEP_WITH_ERRORS("XRC queue") {
		struct ibv_srq_init_attr_ex attr = srq_attr;
		struct ibv_srq *srq = CALL_DIRECT(ibv_create_srq_ex, fixture.context, &attr);
		DECLARE_POISONED(uint32_t, srq_num);

		if (!srq)
			continue;
		CALL_DIRECT(ibv_get_srq_num, srq, srq_num);
		DUMP_OBJECT(srq_num);
		CALL_DIRECT(ibv_destroy_srq, srq);
	}
	CREATE_FIXTURE_OBJECT(qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_XRC_SEND, 0));
	CREATE_FIXTURE_OBJECT(qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_XRC_RECV, IBV_QP_INIT_ATTR_XRCD));
	/* Not destroyed: the provider crashes on destroying an opened QP, with either library. */
	STEP_CALL(ibv_open_qp, fixture.context, &open_attr);
}

MLX5_SCENARIO(mlx5_steering)
{
	const uint32_t rss_mask = IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH;
	struct {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_eth eth;
		struct ibv_flow_spec_ipv4 ip;
	} rule = {
		{ .size = sizeof(rule), .num_of_specs = 2, .port = 1 },
		{ IBV_FLOW_SPEC_ETH, sizeof(rule.eth), { { 2, 4, 6 } }, { { 255, 255, 255 } } },
		{ IBV_FLOW_SPEC_IPV4, sizeof(rule.ip), { 1, 2 }, { ~0U, ~0U } },
	};

	if (kernel.version < EXTENDED_COMMANDS_SINCE)
		return;
	open_mlx5();
	CREATE_FIXTURE_OBJECT(wq, ibv_destroy_wq, CALL_DIRECT, ibv_create_wq, fixture.context,
			      &(struct ibv_wq_init_attr){ fixture.cookie, IBV_WQT_RQ, 16, 1,
							  fixture.pd, fixture.cq });
	STEP_CALL(ibv_modify_wq, fixture.wq,
		  &(struct ibv_wq_attr){ IBV_WQ_ATTR_STATE, IBV_WQS_RDY });
	CREATE_FIXTURE_OBJECT(table, ibv_destroy_rwq_ind_table, CALL_DIRECT,
			      ibv_create_rwq_ind_table, fixture.context,
			      &(struct ibv_rwq_ind_table_init_attr){ 0, &fixture.wq });
	CREATE_FIXTURE_OBJECT(qp, ibv_destroy_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
			      build_qp_init_attr(IBV_QPT_RAW_PACKET, rss_mask));
	CREATE_FIXTURE_OBJECT(flow, ibv_destroy_flow, CALL_DIRECT, ibv_create_flow, fixture.qp,
			      &rule.attr);
	CREATE_FIXTURE_OBJECT(counters, ibv_destroy_counters, CALL_DIRECT, ibv_create_counters,
			      fixture.context, &(struct ibv_counters_init_attr){});
}
