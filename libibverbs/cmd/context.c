/* Commands that initialize a context. */
#include "cmd/cmd.h"

static int get_context_by_write(struct ibv_context *context, const struct driver_data *driver)
{
	struct ib_uverbs_get_context request = {};
	struct ib_uverbs_get_context_resp response = {};
	int err =
		write_command(context, COMMAND(GET_CONTEXT), SPAN(request), SPAN(response), driver);

	if (err)
		return err;
	channel_set_async_fd(context, response.async_fd);
	context->num_comp_vectors = response.num_comp_vectors;
	return 0;
}

struct context_attrs {
	uint32_t num_comp_vectors;
	uint64_t core_support;
};

static void add_context_outputs(struct method *method, struct context_attrs *core_attrs)
{
	static_assert((int)UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS ==
				      (int)UVERBS_ATTR_QUERY_CONTEXT_NUM_COMP_VECTORS &&
			      (int)UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT ==
				      (int)UVERBS_ATTR_QUERY_CONTEXT_CORE_SUPPORT,
		      "GET_CONTEXT and QUERY_CONTEXT must use the same attribute IDs");
	*core_attrs = (struct context_attrs){};
	method_add_output(method, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS,
			  SPAN(core_attrs->num_comp_vectors));
	method_add_output(method, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT,
			  SPAN(core_attrs->core_support));
}

static void store_context_attrs(struct ibv_context *context, const struct context_attrs *core_attrs)
{
	context->num_comp_vectors = core_attrs->num_comp_vectors;
	*device_get_core_support(to_verbs_device(context->device)) = core_attrs->core_support;
}

int cmd_get_context(struct ibv_context *context, struct span cmd, const struct ibv_fd_arr *fds,
		    struct span resp)
{
	struct driver_data driver =
		get_driver_data(cmd, LEGACY_CMD_SIZE(struct ib_uverbs_get_context), resp,
				sizeof(struct ib_uverbs_get_context_resp));
	struct context_attrs core_attrs;
	struct method method;
	int err;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT);
	add_context_outputs(&method, &core_attrs);
	if (fds)
		method_add_input(
			&method, KABI_GET_CONTEXT_FDS,
			make_span(fds->arr, get_array_size(fds->count, sizeof(*fds->arr))));
	method_add_driver_data(&method, &driver);
	err = method_try_call(context, &method);
	if (!err)
		store_context_attrs(context, &core_attrs);
	return set_errno_and_return(err == METHOD_FALL_BACK ? get_context_by_write(context, &driver)
							    : err);
}

int cmd_query_context(struct ibv_context *context, struct ibv_command_buffer *attrs)
{
	struct context_attrs core_attrs;
	struct method method;
	int err;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_CONTEXT);
	add_context_outputs(&method, &core_attrs);
	method.linked = attrs;
	err = method_call(context, &method);
	if (!err)
		store_context_attrs(context, &core_attrs);
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_query_context, ibv_cmd_query_context);

int cmd_open_async_events(struct ibv_context *context)
{
	struct method method;
	const __u64 *fd;
	int err;

	method_init(&method, UVERBS_OBJECT_ASYNC_EVENT, UVERBS_METHOD_ASYNC_EVENT_ALLOC);
	fd = method_add_new_object(&method, UVERBS_ATTR_ASYNC_EVENT_ALLOC_FD_HANDLE);
	err = method_call(context, &method);
	if (!err)
		channel_set_async_fd(context, *fd);
	return err;
}

int cmd_open_channel(struct ibv_comp_channel *channel)
{
	struct ib_uverbs_create_comp_channel request = {};
	struct ib_uverbs_create_comp_channel_resp response = {};
	int err = write_command(channel->context, COMMAND(CREATE_COMP_CHANNEL), SPAN(request),
				SPAN(response), nullptr);

	channel->fd = response.fd;
	return err;
}
