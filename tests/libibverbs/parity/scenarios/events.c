/* Completion channels and asynchronous events. */
#include <fcntl.h>

#include "scenario.h"

static void send_event(int fd, const void *event, size_t size)
{
	if (write(fd, event, size) < 0)
		log_line("cannot write a %zu-byte event to descriptor %d", size, fd);
}

SCENARIO(completion_events, RECORDING_OPERATIONS | NO_OPERATIONS, true)
{
	STEP_WITH_ERRORS("channel") {
		struct ibv_comp_channel *channel = CALL(ibv_create_comp_channel, fixture.context);
		struct ib_uverbs_comp_event_desc event = { (uintptr_t)fixture.cq };
		DECLARE_POISONED(struct ibv_cq *, cq);
		DECLARE_POISONED(void *, cookie);
		int fd;

		if (!channel)
			continue;
		DUMP_OBJECT(channel);
		fd = channel->fd;
		fcntl(fd, F_SETFL, O_NONBLOCK);
		CALL(ibv_get_cq_event, channel, cq, cookie);
		send_event(kernel.channel_write_fd, &event, sizeof(event));
		CALL(ibv_get_cq_event, channel, cq, cookie);
		DUMP_OBJECT(cq);
		DUMP_OBJECT(cookie);
		CALL_VOID(ibv_ack_cq_events, fixture.cq, 3);
		DUMP_OBJECT(fixture.cq);

		channel->refcnt = 1;
		CALL(ibv_destroy_comp_channel, channel);
		channel->refcnt = 0;
		CALL(ibv_destroy_comp_channel, channel);
		log_line("open: %d", fcntl(fd, F_GETFD));
	}
}

static uint64_t get_event_element(int type)
{
	if (type == IBV_EVENT_CQ_ERR)
		return (uintptr_t)fixture.cq;
	if (type == IBV_EVENT_SRQ_ERR || type == IBV_EVENT_SRQ_LIMIT_REACHED)
		return (uintptr_t)fixture.srq;
	if (type == IBV_EVENT_WQ_FATAL)
		return (uintptr_t)fixture.wq;
	return type < IBV_EVENT_DEVICE_FATAL || type == IBV_EVENT_QP_LAST_WQE_REACHED
		       ? (uintptr_t)fixture.qp
		       : 2;
}

VERB_SCENARIO(asynchronous_events)
{
	fcntl(fixture.context->async_fd, F_SETFL, O_NONBLOCK);
	STEP("none") {
		CALL(ibv_get_async_event, fixture.context,
		     alloc_poisoned("event", sizeof(struct ibv_async_event)));
	}
	for (int type = 0; type <= IBV_EVENT_DEVICE_SPEED_CHANGE + 1; type++) {
		STEP("type %d", type) {
			struct ib_uverbs_async_event_desc kernel_event = { get_event_element(type),
									   type };
			DECLARE_POISONED(struct ibv_async_event, event);

			send_event(kernel.async_write_fd, &kernel_event, sizeof(kernel_event));
			CALL(ibv_get_async_event, fixture.context, event);
			DUMP_OBJECT(event);
			CALL_VOID(ibv_ack_async_event, event);
			log_line("acknowledged %u %u %u %u", fixture.cq->async_events_completed,
				 fixture.qp->events_completed, fixture.srq->events_completed,
				 fixture.wq->events_completed);
		}
	}
}
