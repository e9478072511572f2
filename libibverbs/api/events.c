/* Asynchronous events. */
#include "api/api.h"

enum event_element_type verbs_get_event_element_type(enum ibv_event_type type)
{
	static const uint8_t element_types[] = {
		[IBV_EVENT_CQ_ERR] = ELEMENT_CQ,
		[IBV_EVENT_QP_FATAL... IBV_EVENT_PATH_MIG_ERR] = ELEMENT_QP,
		[IBV_EVENT_QP_LAST_WQE_REACHED] = ELEMENT_QP,
		[IBV_EVENT_SRQ_ERR] = ELEMENT_SRQ,
		[IBV_EVENT_SRQ_LIMIT_REACHED] = ELEMENT_SRQ,
		[IBV_EVENT_WQ_FATAL] = ELEMENT_WQ,
	};

	return type < ARRAY_SIZE(element_types) ? element_types[type] : ELEMENT_PORT;
}

void verbs_ack_events(pthread_mutex_t *mutex, pthread_cond_t *cond, uint32_t *counter,
		      uint32_t count)
{
	pthread_mutex_lock(mutex);
	*counter += count;
	pthread_cond_signal(cond);
	pthread_mutex_unlock(mutex);
}

int verbs_get_async_event(struct ibv_context *context, struct ibv_async_event *event)
{
	struct ib_uverbs_async_event_desc event_desc = {};

	if (get_context_private(context)->core->read_event(context, nullptr, SPAN(event_desc)))
		return -1;
	event->event_type = event_desc.event_type;
	if (verbs_get_event_element_type(event->event_type) == ELEMENT_PORT)
		event->element.port_num = event_desc.element;
	else
		event->element.qp = (void *)(uintptr_t)event_desc.element;
	get_provider_ops(context)->async_event(context, event);
	return 0;
}
CURRENT(get_async_event);

#define ACK_EVENT(object, counter) \
	verbs_ack_events(&(object)->mutex, &(object)->cond, &(object)->counter, 1)

void verbs_ack_async_event(struct ibv_async_event *event)
{
	switch (verbs_get_event_element_type(event->event_type)) {
	case ELEMENT_CQ:
		ACK_EVENT(event->element.cq, async_events_completed);
		break;
	case ELEMENT_QP:
		ACK_EVENT(event->element.qp, events_completed);
		break;
	case ELEMENT_SRQ:
		ACK_EVENT(event->element.srq, events_completed);
		break;
	case ELEMENT_WQ:
		ACK_EVENT(event->element.wq, events_completed);
		break;
	case ELEMENT_PORT:
		break;
	}
}
CURRENT(ack_async_event);
