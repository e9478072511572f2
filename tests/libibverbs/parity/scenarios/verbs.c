/*
 * The public verbs: the provider operation that each calls, its arguments, and the members that the
 * library sets in the result.
 */
#include "verbs.h"

VERB_SCENARIO(device_verbs)
{
	STEP_VERB(CALL, ibv_query_device, fixture.context, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, fixture.context->ops._compat_query_device, fixture.context,
		  INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_query_device_ex, fixture.context, nullptr, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_query_rt_values_ex, fixture.context, INPUT_STRUCT);
}

VERB_SCENARIO(port_speed_verb, .since = 62)
{
	STEP_VERB(CALL, ibv_query_port_speed, fixture.context, 300, INPUT_STRUCT);
}

VERB_SCENARIO(domain_verbs)
{
	STEP_CREATE(struct ibv_pd, CALL, ibv_alloc_pd, fixture.context);
	STEP_CREATE(struct ibv_pd, CALL, ibv_import_pd, fixture.context, 7);
	STEP_CREATE(struct ibv_pd, CALL_DIRECT, ibv_alloc_parent_domain, fixture.context,
		    INPUT_STRUCT);
	STEP_CREATE(struct ibv_td, CALL_DIRECT, ibv_alloc_td, fixture.context, INPUT_STRUCT);
	STEP_CREATE(struct provider_xrcd, CALL_DIRECT, ibv_open_xrcd, fixture.context,
		    INPUT_STRUCT);
	STEP_VERB(CALL, ibv_dealloc_pd, fixture.pd);
	STEP_VERB(CALL_VOID, ibv_unimport_pd, fixture.pd);
	STEP_VERB(CALL_DIRECT, ibv_dealloc_td, fixture.td);
	STEP_VERB(CALL_DIRECT, ibv_close_xrcd, fixture.xrcd);
}

static void dump_ah_attr(void *attr)
{
	DUMP_OBJECT((struct ibv_ah_attr *)attr);
}

VERB_SCENARIO(address_verbs)
{
	STEP_VERB(CALL, ibv_destroy_ah, fixture.ah);
	provider.hook = dump_ah_attr;
	STEP_CREATE(struct ibv_ah, CALL, ibv_create_ah, fixture.pd, INPUT_STRUCT);
}

static struct ibv_cq_init_attr_ex *build_cq_init_attr(uint64_t wc_flags)
{
	DECLARE_PATTERNED(struct ibv_cq_init_attr_ex, attr);

	attr->channel = fixture.channel;
	attr->wc_flags = wc_flags;
	return attr;
}

VERB_SCENARIO(cq_verbs)
{
	STEP_CREATE(struct ibv_cq, CALL, ibv_create_cq, fixture.context, 100, fixture.cookie,
		    nullptr, 3);
	STEP_CREATE(struct ibv_cq, CALL, ibv_create_cq, fixture.context, -1, nullptr,
		    fixture.channel, 0);
	STEP_CREATE(struct ibv_cq_ex, CALL_DIRECT, ibv_create_cq_ex, fixture.context,
		    build_cq_init_attr(IBV_CREATE_CQ_SUP_WC_FLAGS));
	STEP_CREATE(struct ibv_cq_ex, CALL_DIRECT, ibv_create_cq_ex, fixture.context,
		    build_cq_init_attr(IBV_CREATE_CQ_SUP_WC_FLAGS + 1));
	STEP("provider-created CQ") {
		DECLARE_POISONED(struct ibv_cq_ex, created);

		CALL_VOID(verbs_init_cq, created, fixture.context, fixture.channel, fixture.cookie);
		DUMP_OBJECT(created);
	}
	DUMP_OBJECT(fixture.channel);
	STEP_VERB(CALL, ibv_resize_cq, fixture.cq, 200);
	STEP_VERB(CALL_DIRECT, ibv_modify_cq, fixture.cq, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_poll_cq, fixture.cq, 5, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_req_notify_cq, fixture.cq, 2);
	STEP_VERB(CALL, ibv_destroy_cq, fixture.other_cq);
	fixture.cq->channel = fixture.channel;
	STEP_VERB(CALL, ibv_destroy_cq, fixture.cq);
	DUMP_OBJECT(fixture.channel);
}

static struct ibv_srq_init_attr_ex *build_srq_init_attr(uint32_t comp_mask)
{
	DECLARE_PATTERNED(struct ibv_srq_init_attr_ex, attr);

	attr->comp_mask = comp_mask;
	attr->pd = fixture.pd;
	return attr;
}

VERB_SCENARIO(srq_verbs)
{
	STEP_CREATE(struct provider_srq, CALL, ibv_create_srq, fixture.pd, INPUT_STRUCT);
	STEP_CREATE(struct provider_srq, CALL_DIRECT, ibv_create_srq_ex, fixture.context,
		    build_srq_init_attr(15));
	STEP_VERB(CALL, ibv_modify_srq, fixture.srq, INPUT_STRUCT, 3);
	STEP_VERB(CALL, ibv_query_srq, fixture.srq, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_get_srq_num, fixture.srq, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_post_srq_recv, fixture.srq, INPUT_STRUCT, fixture.cookie);
	STEP_VERB(CALL_DIRECT, ibv_post_srq_ops, fixture.srq, INPUT_STRUCT, fixture.cookie);
	STEP_VERB(CALL, ibv_destroy_srq, fixture.srq);
}

VERB_SCENARIO(wq_verbs)
{
	STEP_CREATE(struct ibv_wq, CALL_DIRECT, ibv_create_wq, fixture.context, INPUT_STRUCT);
	STEP_CREATE(struct ibv_rwq_ind_table, CALL_DIRECT, ibv_create_rwq_ind_table,
		    fixture.context, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_modify_wq, fixture.wq, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_destroy_wq, fixture.wq);
	STEP_VERB(CALL_DIRECT, ibv_destroy_rwq_ind_table, fixture.table);
}

VERB_SCENARIO(qp_verbs)
{
	STEP_CREATE(struct provider_qp, CALL, ibv_create_qp, fixture.pd, INPUT_STRUCT);
	STEP_CREATE(struct provider_qp, CALL_DIRECT, ibv_create_qp_ex, fixture.context,
		    INPUT_STRUCT);
	STEP_CREATE(struct provider_qp, CALL_DIRECT, ibv_open_qp, fixture.context, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_modify_qp_rate_limit, fixture.qp, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_post_send, fixture.qp, INPUT_STRUCT, fixture.cookie);
	STEP_VERB(CALL_DIRECT, ibv_post_recv, fixture.qp, INPUT_STRUCT, fixture.cookie);
	STEP_VERB(CALL, ibv_attach_mcast, fixture.qp, INPUT_STRUCT, 0xc001);
	STEP_VERB(CALL, ibv_detach_mcast, fixture.qp, INPUT_STRUCT, 0xc001);
	STEP_VERB(CALL, ibv_query_ece, fixture.qp, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_set_ece, fixture.qp, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_set_ece, fixture.qp, &(struct ibv_ece){ .vendor_id = 0 });
	STEP_VERB(CALL, ibv_destroy_qp, fixture.qp);
	for (int mask = 0; mask < 4; mask++) {
		STEP("extended, mask %d", mask) {
			((struct qp_tail *)((char *)fixture.qp + provider_get_qp_tail_offset()))
				->comp_mask = mask;
			CALL(ibv_qp_to_qp_ex, fixture.qp);
		}
	}
}

VERB_SCENARIO(qp_state_verbs)
{
	for (int mask = IBV_QP_STATE; mask <= IBV_QP_CUR_STATE; mask++) {
		STEP_WITH_ERRORS("modify, mask %d", mask) {
			fixture.qp->state = IBV_QPS_UNKNOWN;
			CALL(ibv_modify_qp, fixture.qp, INPUT_STRUCT, mask);
			log_line("state %#x", fixture.qp->state);
		}
		STEP_WITH_ERRORS("query, mask %d", mask) {
			fixture.qp->state = IBV_QPS_UNKNOWN;
			CALL(ibv_query_qp, fixture.qp, INPUT_STRUCT, mask, fixture.cookie);
			log_line("state %#x", fixture.qp->state);
		}
	}
}

VERB_SCENARIO(data_in_order_verb)
{
	for (provider.status = 0; provider.status < (provider.release < 46 ? 2 : 4);
	     provider.status++) {
		for (uint32_t flags = 0; flags < 5; flags++) {
			STEP("provider returns %d, flags %u", provider.status, flags) {
				CALL(ibv_query_qp_data_in_order, fixture.qp, IBV_WR_RDMA_READ,
				     flags);
			}
		}
	}
}

VERB_SCENARIO(flow_verbs)
{
	struct verbs_context *extension = verbs_get_ctx(fixture.context);

	STEP_WITH_ERRORS("ibv_create_flow") {
		provider.object = fixture.flow;
		CALL_DIRECT(ibv_create_flow, fixture.qp, INPUT_STRUCT);
	}
	STEP_VERB(CALL_DIRECT, ibv_destroy_flow, fixture.flow);
	STEP_VERB(CALL_DIRECT, (typeof(extension->ibv_create_flow))extension->ABI_placeholder1,
		  fixture.qp, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, (typeof(extension->ibv_destroy_flow))extension->ABI_placeholder2,
		  fixture.flow);
	STEP_CREATE(struct provider_action, CALL_DIRECT, ibv_create_flow_action_esp,
		    fixture.context, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_modify_flow_action_esp, fixture.action, INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_destroy_flow_action, fixture.action);
	STEP_CREATE(struct provider_counters, CALL_DIRECT, ibv_create_counters, fixture.context,
		    INPUT_STRUCT);
	STEP_VERB(CALL_DIRECT, ibv_attach_counters_point_flow, fixture.counters, INPUT_STRUCT,
		  fixture.flow);
	STEP_VERB(CALL_DIRECT, ibv_read_counters, fixture.counters, INPUT_STRUCT, 3, 1);
	STEP_VERB(CALL_DIRECT, ibv_destroy_counters, fixture.counters);
}

VERB_SCENARIO(completion_counter_verbs, .since = 65)
{
	STEP_WITH_ERRORS("capabilities") {
		DECLARE_POISONED(char[24], caps);

		CALL(_ibv_query_comp_cntr_caps, fixture.context, (void *)caps, sizeof(*caps));
		DUMP_OBJECT(caps);
	}
	STEP_CREATE(struct ibv_comp_cntr, CALL, ibv_create_comp_cntr, fixture.context,
		    INPUT_STRUCT);
	STEP_VERB(CALL, ibv_set_comp_cntr, fixture.counter, 0x1122334455667788);
	STEP_VERB(CALL, ibv_set_err_comp_cntr, fixture.counter, 0x1122334455667788);
	STEP_VERB(CALL, ibv_inc_comp_cntr, fixture.counter, 0x1122334455667788);
	STEP_VERB(CALL, ibv_inc_err_comp_cntr, fixture.counter, 0x1122334455667788);
	STEP_VERB(CALL, ibv_read_comp_cntr, fixture.counter, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_read_err_comp_cntr, fixture.counter, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_qp_attach_comp_cntr, fixture.qp, fixture.counter, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_destroy_comp_cntr, fixture.counter);
}
