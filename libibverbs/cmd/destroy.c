/* Commands that destroy objects. They differ only in object, method and command IDs. */
#include "cmd/cmd.h"

bool allow_disassociate_destroy;
PRIVATE_SINCE_34(allow_disassociate_destroy, verbs_allow_disassociate_destroy);

/* Attribute IDs common to all destroy methods. */
enum { ATTR_HANDLE, ATTR_EVENTS };

struct destroy_command {
	uint16_t object, method;
	uint32_t command;	      /* 0 if there is no write command */
	uint32_t event_counter_count; /* number of event counters in the response */
};

#define DESTROY_COMMAND(object, command, event_counter_count)                                \
	((struct destroy_command){ UVERBS_OBJECT_##object, UVERBS_METHOD_##object##_DESTROY, \
				   command, event_counter_count })

static int destroy_by_write(struct ibv_context *context, uint32_t command, uint32_t handle,
			    struct span events)
{
	/* Every destroy request has the layout of one of these three structs. */
	struct ib_uverbs_dealloc_pd handle_request = { handle };
	struct ib_uverbs_destroy_cq counted_request = { .cq_handle = handle };
	struct ib_uverbs_ex_destroy_wq extended_request = { .wq_handle = handle };
	struct ib_uverbs_ex_destroy_wq_resp response = {};
	int err;

	if (!(command & IB_USER_VERBS_CMD_FLAG_EXTENDED))
		return write_command(context, command,
				     events.size ? SPAN(counted_request) : SPAN(handle_request),
				     events, nullptr);
	err = write_command(context, command, SPAN(extended_request),
			    events.size ? SPAN(response) : NO_SPAN, nullptr);
	if (events.size)
		*(uint32_t *)events.data = response.events_reported;
	return err;
}

static int destroy_and_count_events(struct ibv_context *context, struct destroy_command destroy,
				    uint32_t handle, uint32_t *delivered)
{
	struct span events = make_span(delivered, destroy.event_counter_count * sizeof(*delivered));
	struct method method;
	int err;

	method_init(&method, destroy.object, destroy.method);
	method_add_handle(&method, ATTR_HANDLE, handle);
	if (destroy.event_counter_count)
		method_add_output(&method, ATTR_EVENTS, events);
	err = destroy.command ? method_try_call(context, &method) : method_call(context, &method);
	return err == METHOD_FALL_BACK ? destroy_by_write(context, destroy.command, handle, events)
				       : err;
}

static int destroy_object(struct ibv_context *context, struct destroy_command destroy,
			  uint32_t handle)
{
	return set_errno_and_return(filter_disassociate_error(
		destroy_and_count_events(context, destroy, handle, nullptr)));
}

void wait_for_event_acks(pthread_mutex_t *mutex, pthread_cond_t *cond, const uint32_t *acknowledged,
			 uint32_t delivered)
{
	pthread_mutex_lock(mutex);
	/* The signed difference handles wraparound and `*acknowledged` > `delivered`. */
	while ((int32_t)(delivered - *acknowledged) > 0)
		pthread_cond_wait(cond, mutex);
	pthread_mutex_unlock(mutex);
}

static int destroy_queue(struct ibv_context *context, struct destroy_command destroy,
			 uint32_t handle, pthread_mutex_t *mutex, pthread_cond_t *cond,
			 const uint32_t *acknowledged)
{
	uint32_t delivered[2] = {};
	int err = destroy_and_count_events(context, destroy, handle, delivered);

	for (uint32_t i = 0; !err && i < destroy.event_counter_count; i++)
		wait_for_event_acks(mutex, cond, &acknowledged[i], delivered[i]);
	return set_errno_and_return(filter_disassociate_error(err));
}

int cmd_destroy_cq(struct ibv_cq *cq)
{
	static_assert(offsetofend(struct ibv_cq, comp_events_completed) ==
			      offsetof(struct ibv_cq, async_events_completed),
		      "the CQ event counters must be adjacent, as in the kernel's response");
	return destroy_queue(cq->context, DESTROY_COMMAND(CQ, COMMAND(DESTROY_CQ), 2), cq->handle,
			     &cq->mutex, &cq->cond, &cq->comp_events_completed);
}
PRIVATE_SINCE_34(cmd_destroy_cq, ibv_cmd_destroy_cq);

int cmd_destroy_qp(struct ibv_qp *qp)
{
	return destroy_queue(qp->context, DESTROY_COMMAND(QP, COMMAND(DESTROY_QP), 1), qp->handle,
			     &qp->mutex, &qp->cond, &qp->events_completed);
}
PRIVATE_SINCE_34(cmd_destroy_qp, ibv_cmd_destroy_qp);

int cmd_destroy_srq(struct ibv_srq *srq)
{
	return destroy_queue(srq->context, DESTROY_COMMAND(SRQ, COMMAND(DESTROY_SRQ), 1),
			     srq->handle, &srq->mutex, &srq->cond, &srq->events_completed);
}
PRIVATE_SINCE_34(cmd_destroy_srq, ibv_cmd_destroy_srq);

int cmd_destroy_wq(struct ibv_wq *wq)
{
	return destroy_queue(wq->context, DESTROY_COMMAND(WQ, EX_COMMAND(DESTROY_WQ), 1),
			     wq->handle, &wq->mutex, &wq->cond, &wq->events_completed);
}
PRIVATE_SINCE_34(cmd_destroy_wq, ibv_cmd_destroy_wq);

int cmd_dealloc_pd(struct ibv_pd *pd)
{
	return destroy_object(pd->context, DESTROY_COMMAND(PD, COMMAND(DEALLOC_PD), 0), pd->handle);
}
PRIVATE_SINCE_34(cmd_dealloc_pd, ibv_cmd_dealloc_pd);

int cmd_dereg_mr(struct ibv_mr *mr)
{
	return destroy_object(mr->context, DESTROY_COMMAND(MR, COMMAND(DEREG_MR), 0), mr->handle);
}
PRIVATE_SINCE_34(cmd_dereg_mr, ibv_cmd_dereg_mr);

int cmd_dealloc_mw(struct ibv_mw *mw)
{
	return destroy_object(mw->context, DESTROY_COMMAND(MW, COMMAND(DEALLOC_MW), 0), mw->handle);
}
PRIVATE_SINCE_34(cmd_dealloc_mw, ibv_cmd_dealloc_mw);

int cmd_destroy_ah(struct ibv_ah *ah)
{
	return destroy_object(ah->context, DESTROY_COMMAND(AH, COMMAND(DESTROY_AH), 0), ah->handle);
}
PRIVATE_SINCE_34(cmd_destroy_ah, ibv_cmd_destroy_ah);

int cmd_close_xrcd(struct verbs_xrcd *xrcd)
{
	return destroy_object(xrcd->xrcd.context, DESTROY_COMMAND(XRCD, COMMAND(CLOSE_XRCD), 0),
			      xrcd->handle);
}
PRIVATE_SINCE_34(cmd_close_xrcd, ibv_cmd_close_xrcd);

int cmd_destroy_flow(struct ibv_flow *flow)
{
	return destroy_object(flow->context, DESTROY_COMMAND(FLOW, EX_COMMAND(DESTROY_FLOW), 0),
			      flow->handle);
}
PRIVATE_SINCE_34(cmd_destroy_flow, ibv_cmd_destroy_flow);

int cmd_destroy_rwq_ind_table(struct ibv_rwq_ind_table *table)
{
	return destroy_object(table->context,
			      DESTROY_COMMAND(RWQ_IND_TBL, EX_COMMAND(DESTROY_RWQ_IND_TBL), 0),
			      table->ind_tbl_handle);
}
PRIVATE_SINCE_34(cmd_destroy_rwq_ind_table, ibv_cmd_destroy_rwq_ind_table);

int cmd_destroy_flow_action(struct verbs_flow_action *action)
{
	return destroy_object(action->action.context, DESTROY_COMMAND(FLOW_ACTION, 0, 0),
			      action->handle);
}
PRIVATE_SINCE_34(cmd_destroy_flow_action, ibv_cmd_destroy_flow_action);

int cmd_destroy_counters(struct verbs_counters *counters)
{
	return destroy_object(counters->counters.context, DESTROY_COMMAND(COUNTERS, 0, 0),
			      counters->handle);
}
PRIVATE_SINCE_34(cmd_destroy_counters, ibv_cmd_destroy_counters);

int cmd_free_dm(struct verbs_dm *dm)
{
	return destroy_object(dm->dm.context,
			      (struct destroy_command){ UVERBS_OBJECT_DM, UVERBS_METHOD_DM_FREE },
			      dm->handle);
}
PRIVATE_SINCE_34(cmd_free_dm, ibv_cmd_free_dm);

int cmd_free_dmah(struct verbs_dmah *dmah)
{
	return destroy_object(dmah->dmah.context,
			      (struct destroy_command){ KABI_OBJECT_DMAH, KABI_METHOD_DMAH_FREE },
			      dmah->handle);
}
PRIVATE_SINCE_59(cmd_free_dmah, ibv_cmd_free_dmah);

int cmd_destroy_comp_cntr(struct ibv_comp_cntr *cntr)
{
	return destroy_object(
		cntr->context,
		(struct destroy_command){ KABI_OBJECT_COMP_CNTR, KABI_METHOD_CNTR_DESTROY },
		cntr->handle);
}
PRIVATE_SINCE_65(cmd_destroy_comp_cntr, ibv_cmd_destroy_comp_cntr);
