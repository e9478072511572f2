/* Commands for the IPsec action of a flow. */
#include "cmd/cmd.h"

/* The kernel reads 64-bit pointers, so zero-extend those that a 32-bit program has set. */
static void widen_pointers(struct ibv_flow_action_esp_encap *encap)
{
	for (; encap && sizeof(void *) < sizeof(uint64_t); encap = encap->next_ptr) {
		encap->val_ptr_data_u64 = (uintptr_t)encap->val_ptr;
		encap->next_ptr_data_u64 = (uintptr_t)encap->next_ptr;
	}
}

static int call_esp_method(struct ibv_context *context, struct method *method,
			   struct ibv_flow_action_esp_attr *attr, struct ibv_command_buffer *attrs)
{
	if (attr->esp_attr)
		method_add_input(method, UVERBS_ATTR_FLOW_ACTION_ESP_ATTRS, SPAN(*attr->esp_attr));
	if (attr->comp_mask & IBV_FLOW_ACTION_ESP_MASK_ESN)
		method_add_u32(method, UVERBS_ATTR_FLOW_ACTION_ESP_ESN, attr->esn);
	if (attr->keymat_ptr)
		method_add_enum(method, UVERBS_ATTR_FLOW_ACTION_ESP_KEYMAT, attr->keymat_proto,
				make_span(attr->keymat_ptr, attr->keymat_len));
	if (attr->replay_ptr)
		method_add_enum(method, UVERBS_ATTR_FLOW_ACTION_ESP_REPLAY, attr->replay_proto,
				make_span(attr->replay_ptr, attr->replay_len));
	if (attr->esp_encap)
		method_add_input(method, UVERBS_ATTR_FLOW_ACTION_ESP_ENCAP, SPAN(*attr->esp_encap));
	widen_pointers(attr->esp_encap);
	method->linked = attrs;
	return set_errno_and_return(method_call(context, method));
}

int cmd_create_esp(struct ibv_context *context, struct ibv_flow_action_esp_attr *attr,
		   struct verbs_flow_action *action, struct ibv_command_buffer *attrs)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_FLOW_ACTION, UVERBS_METHOD_FLOW_ACTION_ESP_CREATE);
	handle = method_add_new_object(&method, UVERBS_ATTR_CREATE_FLOW_ACTION_ESP_HANDLE);
	err = call_esp_method(context, &method, attr, attrs);
	if (!err)
		*action = (struct verbs_flow_action){ { context }, *handle, FLOW_ACTION_ESP };
	return err;
}
PRIVATE_SINCE_34(cmd_create_esp, ibv_cmd_create_flow_action_esp);

int cmd_modify_esp(struct verbs_flow_action *action, struct ibv_flow_action_esp_attr *attr,
		   struct ibv_command_buffer *attrs)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_FLOW_ACTION, UVERBS_METHOD_FLOW_ACTION_ESP_MODIFY);
	method_add_handle(&method, UVERBS_ATTR_MODIFY_FLOW_ACTION_ESP_HANDLE, action->handle);
	return call_esp_method(action->action.context, &method, attr, attrs);
}
PRIVATE_SINCE_34(cmd_modify_esp, ibv_cmd_modify_flow_action_esp);
