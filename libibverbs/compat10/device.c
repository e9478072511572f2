/* Devices, contexts, queries and asynchronous events. */
#include "provider/device.h"
#include "compat10/compat10.h"

#undef ibv_query_port

static void release_device(struct device_1_0 *device)
{
	if (--device->refcount)
		return;
	device_put_ref(device->current);
	free(device);
}

void compat10_free_device_list(struct device_1_0 **list)
{
	for (struct device_1_0 **device = list; device && *device; device++)
		release_device(*device);
	free(list);
}
SHIM(free_device_list);

static struct device_1_0 **wrap_device_list(struct ibv_device **current, int count)
{
	struct device_1_0 **list = calloc(count + 1, sizeof(*list));

	for (int i = 0; list && i < count; i++) {
		list[i] = malloc(sizeof(**list));
		if (!list[i]) {
			compat10_free_device_list(list);
			return nullptr;
		}
		*list[i] = (struct device_1_0){ .current = current[i], .refcount = 1 };
		device_get_ref(current[i]);
	}
	return list;
}

struct device_1_0 **compat10_get_device_list(int *num_devices)
{
	int count;
	struct ibv_device **current = ibv_get_device_list(&count);
	struct device_1_0 **list = current ? wrap_device_list(current, count) : nullptr;

	ibv_free_device_list(current);
	if (num_devices)
		*num_devices = list ? count : 0;
	return list;
}
SHIM(get_device_list);

const char *compat10_get_device_name(struct device_1_0 *device)
{
	return ibv_get_device_name(device->current);
}
SHIM(get_device_name);

__be64 compat10_get_device_guid(struct device_1_0 *device)
{
	return ibv_get_device_guid(device->current);
}
SHIM(get_device_guid);

struct context_1_0 *compat10_open_device(struct device_1_0 *device)
{
	struct context_1_0 *context = malloc(sizeof(*context));
	struct ibv_context *current = context ? ibv_open_device(device->current) : nullptr;

	if (!current)
		return compat10_abort_create(context);
	*context = (struct context_1_0){
		device,
		compat10_ops,
		current->cmd_fd,
		current->async_fd,
		current->num_comp_vectors,
		current,
	};
	device->refcount++;
	return context;
}
SHIM(open_device);

int compat10_close_device(struct context_1_0 *context)
{
	release_device(context->device);
	return compat10_finish_destroy(context, ibv_close_device(context->current));
}
SHIM(close_device);

int compat10_query_device(struct context_1_0 *context, struct ibv_device_attr *attr)
{
	return ibv_query_device(context->current, attr);
}
SHIM(query_device);

int compat10_query_port(struct context_1_0 *context, uint8_t port,
			struct _compat_ibv_port_attr *attr)
{
	return ibv_query_port(context->current, port, attr);
}
SHIM(query_port);

int compat10_query_gid(struct context_1_0 *context, uint8_t port, int index, union ibv_gid *gid)
{
	return ibv_query_gid(context->current, port, index, gid);
}
SHIM(query_gid);

int compat10_query_pkey(struct context_1_0 *context, uint8_t port, int index, __be16 *pkey)
{
	return ibv_query_pkey(context->current, port, index, pkey);
}
SHIM(query_pkey);

int compat10_get_async_event(struct context_1_0 *context, struct ibv_async_event *event)
{
	enum event_element_type element_type;

	if (ibv_get_async_event(context->current, event))
		return -1;
	element_type = verbs_get_event_element_type(event->event_type);
	if (element_type == ELEMENT_CQ)
		event->element.cq = event->element.cq->cq_context;
	else if (element_type == ELEMENT_QP)
		event->element.qp = event->element.qp->qp_context;
	else if (element_type == ELEMENT_SRQ)
		event->element.srq = event->element.srq->srq_context;
	return 0;
}
SHIM(get_async_event);

void compat10_ack_async_event(struct ibv_async_event *event_1_0)
{
	enum event_element_type element_type = verbs_get_event_element_type(event_1_0->event_type);
	struct ibv_async_event event = *event_1_0;

	if (element_type == ELEMENT_CQ)
		event.element.cq = ((struct cq_1_0 *)event_1_0->element.cq)->current;
	else if (element_type == ELEMENT_QP)
		event.element.qp = ((struct qp_1_0 *)event_1_0->element.qp)->current;
	else if (element_type == ELEMENT_SRQ)
		event.element.srq = ((struct srq_1_0 *)event_1_0->element.srq)->current;
	ibv_ack_async_event(&event);
}
SHIM(ack_async_event);
