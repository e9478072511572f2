#include "soft/provider.h"

#include "provider/abi_layout.h"
#include "soft/verbs/verbs.h"

#include <internal/diagnosis.h>

static struct verbs_device devices[SOFT_MAX_DEVICES];

static uint8_t get_device_index(const struct ibv_device *device)
{
	return to_verbs_device(device) - devices;
}

static void destroy_object(enum object_type type, void *verbs_object)
{
	switch (type) {
	case OBJECT_QP:
		soft_qp_ops.destroy_qp(verbs_object);
		break;
	case OBJECT_MW:
		soft_memory_ops.dealloc_mw(verbs_object);
		break;
	case OBJECT_MR:
		soft_memory_ops.dereg_mr(verbs_object);
		break;
	case OBJECT_AH:
		soft_address_ops.destroy_ah(verbs_object);
		break;
	case OBJECT_SRQ:
		soft_srq_ops.destroy_srq(verbs_object);
		break;
	case OBJECT_CQ:
		soft_cq_ops.destroy_cq(verbs_object);
		break;
	case OBJECT_XRCD:
		soft_xrcd_ops.close_xrcd(verbs_object);
		break;
	default:
		soft_memory_ops.dealloc_pd(verbs_object);
	}
}

/* As with a kernel device, closing the context destroys the objects that remain. */
static void free_context(struct ibv_context *verbs_context)
{
	struct soft_context *context = to_soft_context(verbs_context);
	int cancel_state;

	if (current_thread.is_in_verb)
		return;
	cancel_state = thread_disable_cancellation();
	if (context->node->is_inherited) {
		context_uninit(verbs_context);
	} else {
		context->is_closing = true;
		for (enum object_type type = 0; type < OBJECT_TYPE_COUNT; type++)
			list_for_each(struct soft_object, object, &context->objects[type], link)
				destroy_object(type, object->verbs_object);
		process_remove_context(context);
		context_uninit(verbs_context);
		free(context);
	}
	thread_restore_cancellation(cancel_state);
}

static int init_context(struct soft_context *context, const struct ibv_device *device)
{
	static const struct provider_ops context_ops = { .free_context = free_context };
	static const struct provider_ops *const op_tables[] = {
		&context_ops, &soft_query_ops,	&soft_memory_ops, &soft_cq_ops,	     &soft_srq_ops,
		&soft_qp_ops, &soft_modify_ops, &soft_post_ops,	  &soft_address_ops, &soft_xrcd_ops,
	};
	struct ibv_context *verbs_context = &context->verbs.context;
	int err;

	for (size_t i = 0; i < ARRAY_SIZE(op_tables); i++)
		ops_install(verbs_context, op_tables[i], RELEASE_NEWEST);
	get_context_private(verbs_context)->core = &soft_core_ops;
	verbs_context->num_comp_vectors = COMPLETION_VECTOR_COUNT;
	context->device_index = get_device_index(device);
	context->is_roce = soft_is_roce_selected();
	list_init(&context->events);
	for (enum object_type type = 0; type < OBJECT_TYPE_COUNT; type++)
		list_init(&context->objects[type]);
	err = event_open_descriptor(&verbs_context->async_fd);
	channel_set_async_fd(verbs_context, verbs_context->async_fd);
	return err ?: path_refresh_gid_table(context) ?: process_add_context(context);
}

static struct provider_context *alloc_context(struct ibv_device *device, int cmd_fd,
					      void *private_data)
{
	struct soft_context *context = calloc(1, sizeof(*context));
	int err = context ? context_init(&context->verbs.context, device, -1, 0, RELEASE_NEWEST)
			  : ENOMEM;

	if (!err) {
		int cancel_state = thread_disable_cancellation();

		err = init_context(context, device);
		if (err)
			context_uninit(&context->verbs.context);
		thread_restore_cancellation(cancel_state);
	}
	if (!err)
		return ibv_context_to_provider(&context->verbs.context);
	free(context);
	return set_errno_and_return_null(err);
}

static const struct verbs_device_ops device_ops = { "soft", .alloc_context = alloc_context };

static void report_invalid_device_count(void)
{
	static struct reported_causes reported_causes;
	struct diagnosis diagnosis = {};

	diagnosis_add_value(&diagnosis, "setting", "UNDERSTUDY_SOFT_DEVICES");
	diagnosis_add_value(&diagnosis, "max", "%d", SOFT_MAX_DEVICES);
	diagnosis_set_cause(&diagnosis, "invalid_setting",
			    "{setting} must be a number from 0 to {max}", nullptr);
	diagnosis_report_once(&reported_causes, &diagnosis);
}

struct verbs_device *soft_list_devices(void)
{
	int device_count = soft_get_device_count();
	struct verbs_device *first = nullptr;

	if (device_count < 0)
		report_invalid_device_count();
	for (int index = MIN(device_count, SOFT_MAX_DEVICES); index-- > 0;) {
		struct verbs_device *device = &devices[index];

		if (!device->ops) {
			device->ops = &device_ops;
			device->refcount = 1;
			device->device.node_type = IBV_NODE_CA;
			device->device.transport_type = IBV_TRANSPORT_IB;
			snprintf(device->device.name, sizeof(device->device.name), "soft%d", index);
			memcpy(device->device.dev_name, device->device.name,
			       sizeof(device->device.name));
		}
		device->next = first;
		first = device;
	}
	return first;
}

__be64 soft_get_device_guid(const struct ibv_device *device)
{
	if (to_verbs_device(device)->ops != &device_ops)
		return 0;
	return soft_make_guid(get_device_index(device) + 1);
}
