/* The commands that destroy objects. */
#include <pthread.h>
#include <sched.h>

#include "scenario.h"

static const struct destroy_case {
	const char *function;
	void **object;
	int since;
} destroy_cases[] = {
	{ "ibv_cmd_dealloc_pd", FIXTURE_OBJECT(pd) },
	{ "ibv_cmd_close_xrcd", FIXTURE_OBJECT(xrcd) },
	{ "ibv_cmd_dereg_mr", FIXTURE_OBJECT(mr) },
	{ "ibv_cmd_dealloc_mw", FIXTURE_OBJECT(mw) },
	{ "ibv_cmd_free_dm", FIXTURE_OBJECT(dm) },
	{ "ibv_cmd_free_dmah", FIXTURE_OBJECT(dmah), 59 },
	{ "ibv_cmd_destroy_ah", FIXTURE_OBJECT(ah) },
	{ "ibv_cmd_destroy_cq", FIXTURE_OBJECT(cq) },
	{ "ibv_cmd_destroy_srq", FIXTURE_OBJECT(srq) },
	{ "ibv_cmd_destroy_qp", FIXTURE_OBJECT(qp) },
	{ "ibv_cmd_destroy_wq", FIXTURE_OBJECT(wq) },
	{ "ibv_cmd_destroy_rwq_ind_table", FIXTURE_OBJECT(table) },
	{ "ibv_cmd_destroy_flow", FIXTURE_OBJECT(flow) },
	{ "ibv_cmd_destroy_flow_action", FIXTURE_OBJECT(action) },
	{ "ibv_cmd_destroy_counters", FIXTURE_OBJECT(counters) },
	{ "ibv_cmd_destroy_comp_cntr", FIXTURE_OBJECT(counter), 65 },
};

COMMAND_SCENARIO(destroy_objects)
{
	FOR_EACH_ROW(row, destroy_cases) {
		if (row->since > provider.release)
			continue;
		STEP_WITH_ERRORS("%s", row->function) {
			CALL_AS(object_fn, row->function, *row->object);
		}
	}
}

/*
 * EIO means that the device was disassociated. RDMAV_ALLOW_DISASSOC_DESTROY or the provider can
 * make a destroy command treat it as success.
 */
static void destroy_after_disassociation(void)
{
	FOR_EACH_ROW(row, destroy_cases) {
		if (row->since > provider.release)
			continue;
		STEP("%s", row->function) {
			variant.error = EIO;
			CALL_AS(object_fn, row->function, *row->object);
		}
	}
	STEP("detach") {
		variant.error = EIO;
		CALL(ibv_cmd_detach_mcast, fixture.qp, alloc_patterned("group", 16), 0xc001);
	}
}

COMMAND_SCENARIO(disassociated_device)
{
	log_line("verbs_allow_disassociate_destroy is %d",
		 *(bool *)resolve_symbol("verbs_allow_disassociate_destroy"));
	destroy_after_disassociation();
}

COMMAND_SCENARIO(disassociate_destroy_allowed)
{
	*(bool *)resolve_symbol("verbs_allow_disassociate_destroy") = true;
	fixture.cq->comp_events_completed = fixture.qp->events_completed = 3;
	destroy_after_disassociation();
}

SCENARIO(disassociate_destroy_allowed_by_environment, KERNEL_OPERATIONS, .skip_device_open = true)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", true);
	WITHOUT_LOGGING() {
		fixture_init(open_mock_device());
	}
	destroy_after_disassociation();
}

static const struct event_case {
	const char *function;
	void **object;
	enum ibv_event_type event;
} event_cases[] = {
	{ "ibv_cmd_destroy_cq", FIXTURE_OBJECT(cq), IBV_EVENT_CQ_ERR },
	{ "ibv_cmd_destroy_srq", FIXTURE_OBJECT(srq), IBV_EVENT_SRQ_ERR },
	{ "ibv_cmd_destroy_qp", FIXTURE_OBJECT(qp), IBV_EVENT_QP_FATAL },
	{ "ibv_cmd_destroy_wq", FIXTURE_OBJECT(wq), IBV_EVENT_WQ_FATAL },
};

static _Atomic int ack_count;

/*
 * Delays each acknowledgement, so that a destroy command that does not wait most likely returns
 * before the last one.
 */
static void *acknowledge_events_with_delay(void *argument)
{
	const struct event_case *event_case = argument;
	struct ibv_async_event event = { .element.cq = *event_case->object,
					 .event_type = event_case->event };
	bool is_cq = event_case->event == IBV_EVENT_CQ_ERR;

	while (!kernel.command_count)
		sched_yield();
	if (is_cq)
		ibv_ack_cq_events(fixture.cq, kernel.events_reported);
	for (uint32_t i = 0; i < kernel.events_reported * (is_cq ? 2 : 1); i++) {
		usleep(200);
		ack_count++;
		ibv_ack_async_event(&event);
	}
	return nullptr;
}

COMMAND_SCENARIO(destroy_waits_for_acknowledgements)
{
	kernel.events_reported = 2;
	FOR_EACH_ROW(event_case, event_cases) {
		if (event_case->event == IBV_EVENT_WQ_FATAL &&
		    kernel.version < EXTENDED_COMMANDS_SINCE)
			continue;
		STEP("%s", event_case->function) {
			pthread_t thread;

			kernel.command_count = 0;
			ack_count = 0;
			pthread_create(&thread, nullptr, acknowledge_events_with_delay,
				       (void *)event_case);
			CALL_AS(object_fn, event_case->function, *event_case->object);
			log_line("%d acknowledged", ack_count);
			kernel.command_count++;
			pthread_join(thread, nullptr);
		}
	}
}
