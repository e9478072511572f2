/* Commands for flow counters. */
#include "cmd/cmd.h"

int cmd_create_counters(struct ibv_context *context, struct ibv_counters_init_attr *attr,
			struct verbs_counters *counters, struct ibv_command_buffer *attrs)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_COUNTERS, UVERBS_METHOD_COUNTERS_CREATE);
	handle = method_add_new_object(&method, UVERBS_ATTR_CREATE_COUNTERS_HANDLE);
	method.linked = attrs;
	err = attr->comp_mask ? EOPNOTSUPP : method_call(context, &method);
	if (!err) {
		counters->counters.context = context;
		counters->handle = *handle;
	}
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_create_counters, ibv_cmd_create_counters);

int cmd_read_counters(struct verbs_counters *counters, uint64_t *values, uint32_t count,
		      uint32_t flags, struct ibv_command_buffer *attrs)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_COUNTERS, UVERBS_METHOD_COUNTERS_READ);
	method_add_handle(&method, UVERBS_ATTR_READ_COUNTERS_HANDLE, counters->handle);
	method_add_u32(&method, UVERBS_ATTR_READ_COUNTERS_FLAGS, flags);
	method_add_output(&method, UVERBS_ATTR_READ_COUNTERS_BUFF,
			  make_span(values, get_array_size(count, sizeof(*values))));
	method.linked = attrs;
	return set_errno_and_return(method_call(counters->counters.context, &method));
}
PRIVATE_SINCE_34(cmd_read_counters, ibv_cmd_read_counters);
