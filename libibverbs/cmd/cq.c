/* Commands that create and modify completion queues. */
#include "cmd/cmd.h"

struct create_cq_args {
	struct ib_uverbs_ex_create_cq request;
	const struct verbs_cq_memory *memory;
	uint32_t cmd_flags;
	struct driver_data driver;
};

static void add_memory_attrs(struct method *method, const struct create_cq_args *args)
{
	if (args->cmd_flags & CQ_MEMORY_BY_ADDRESS) {
		method_add_u64(method, KABI_CREATE_CQ_ADDRESS, (uintptr_t)args->memory->address);
	} else {
		method_add_fd(method, KABI_CREATE_CQ_FD, args->memory->dmabuf.fd);
		method_add_u64(method, KABI_CREATE_CQ_OFFSET, args->memory->dmabuf.offset);
	}
	method_add_u64(method, KABI_CREATE_CQ_LENGTH, args->memory->length);
	method->needs_ioctl = true;
}

static int create_cq_by_ioctl(struct ibv_context *context, const struct create_cq_args *args,
			      struct ib_uverbs_create_cq_resp *response)
{
	const struct ib_uverbs_ex_create_cq *request = &args->request;
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_CQ, UVERBS_METHOD_CQ_CREATE);
	handle = method_add_new_object(&method, UVERBS_ATTR_CREATE_CQ_HANDLE);
	method_add_u64(&method, UVERBS_ATTR_CREATE_CQ_USER_HANDLE, request->user_handle);
	method_add_u32(&method, UVERBS_ATTR_CREATE_CQ_CQE, request->cqe);
	method_add_u32(&method, UVERBS_ATTR_CREATE_CQ_COMP_VECTOR, request->comp_vector);
	method_add_fd(&method, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL, request->comp_channel);
	method_add_output(&method, UVERBS_ATTR_CREATE_CQ_RESP_CQE, SPAN(response->cqe));
	if (request->flags)
		method_add_u32(&method, UVERBS_ATTR_CREATE_CQ_FLAGS, request->flags);
	/* Older kernels lack EVENT_FD, so it is mandatory only for an imported context. */
	if (method_add_event_fd(&method, UVERBS_ATTR_CREATE_CQ_EVENT_FD, context) &&
	    !method.needs_ioctl)
		method.end[-1].flags = 0;
	if (args->memory)
		add_memory_attrs(&method, args);
	method_add_driver_data(&method, &args->driver);
	err = method_try_call(context, &method);
	response->cq_handle = *handle;
	return err;
}

static int create_cq_by_write(struct ibv_context *context, const struct create_cq_args *args,
			      struct ib_uverbs_ex_create_cq_resp *response)
{
	uint32_t ignorable_flags = args->cmd_flags & CQ_TIMESTAMPS_IGNORE_EX
					   ? IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION
					   : 0;
	struct ib_uverbs_create_cq legacy_request = {
		.user_handle = args->request.user_handle,
		.cqe = args->request.cqe,
		.comp_vector = args->request.comp_vector,
		.comp_channel = args->request.comp_channel,
	};

	if (args->request.flags & ~ignorable_flags)
		return write_command(context, EX_COMMAND(CREATE_CQ), SPAN(args->request),
				     SPAN(*response), &args->driver);
	return write_command(context, COMMAND(CREATE_CQ), SPAN(legacy_request),
			     SPAN(response->base), &args->driver);
}

static int create_cq_common(struct ibv_context *context, struct ibv_cq *cq,
			    const struct ibv_cq_init_attr_ex *attr, struct create_cq_args *args)
{
	struct ib_uverbs_ex_create_cq_resp response = {};
	int err;

	args->request.user_handle = (uintptr_t)cq;
	args->request.cqe = attr->cqe;
	args->request.comp_vector = attr->comp_vector;
	args->request.comp_channel = attr->channel ? attr->channel->fd : -1;
	cq->context = context;
	err = create_cq_by_ioctl(context, args, &response.base);
	if (err == METHOD_FALL_BACK)
		err = create_cq_by_write(context, args, &response);
	if (err)
		return set_errno_and_return(err);
	cq->handle = response.base.cq_handle;
	cq->cqe = response.base.cqe;
	return 0;
}

int cmd_create_cq(struct ibv_context *context, int cqe, struct ibv_comp_channel *channel,
		  int vector, struct ibv_cq *cq, void *cmd, size_t cmd_size, void *resp,
		  size_t resp_size)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = cqe, .channel = channel, .comp_vector = vector };
	struct create_cq_args args = {
		.driver = get_driver_data(
			make_span(cmd, cmd_size), LEGACY_CMD_SIZE(struct ib_uverbs_create_cq),
			make_span(resp, resp_size), sizeof(struct ib_uverbs_create_cq_resp)),
	};

	return create_cq_common(context, cq, &attr, &args);
}
PRIVATE_SINCE_34(cmd_create_cq, ibv_cmd_create_cq);

int cmd_create_cq_ex2(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
		      const struct verbs_cq_memory *memory, struct ibv_cq *cq, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size, uint32_t cmd_flags,
		      struct ibv_command_buffer *attrs)
{
	bool has_memory = cmd_flags & (CQ_MEMORY_BY_ADDRESS | CQ_MEMORY_BY_DMABUF);
	struct create_cq_args args = {
		.memory = has_memory ? memory : nullptr,
		.cmd_flags = cmd_flags,
		.driver = get_driver_data(
			make_span(cmd, cmd_size), EX_CMD_SIZE(struct ib_uverbs_ex_create_cq),
			make_span(resp, resp_size), sizeof(struct ib_uverbs_ex_create_cq_resp)),
	};

	if (attr->comp_mask & ~(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD))
		return set_errno_and_return(EOPNOTSUPP);
	if (has_memory && !memory)
		return set_errno_and_return(EINVAL);
	if (attr->wc_flags &
	    (IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK))
		args.request.flags |= IB_UVERBS_CQ_FLAGS_TIMESTAMP_COMPLETION;
	if (attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
	    attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
		args.request.flags |= IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN;
	args.driver.attrs = attrs;
	return create_cq_common(context, cq, attr, &args);
}
PRIVATE_SINCE_59(cmd_create_cq_ex2, ibv_cmd_create_cq_ex2);

int cmd_create_cq_ex(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
		     const struct verbs_cq_memory *memory, struct ibv_cq *cq, void *cmd,
		     size_t cmd_size, void *resp, size_t resp_size, uint32_t cmd_flags)
{
	return cmd_create_cq_ex2(context, attr, memory, cq, cmd, cmd_size, resp, resp_size,
				 cmd_flags, nullptr);
}
PRIVATE_SINCE_59(cmd_create_cq_ex, ibv_cmd_create_cq_ex);

int cmd_resize_cq(struct ibv_cq *cq, int cqe, void *cmd, size_t cmd_size,
		  struct ib_uverbs_resize_cq_resp *resp, size_t resp_size)
{
	struct ib_uverbs_resize_cq request = { .cq_handle = cq->handle, .cqe = cqe };
	int err = write_provider_command(cq->context, COMMAND(RESIZE_CQ), SPAN(request),
					 make_span(cmd, cmd_size), make_span(resp, resp_size),
					 sizeof(*resp));

	if (!err)
		cq->cqe = resp->cqe;
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_resize_cq, ibv_cmd_resize_cq);

int cmd_modify_cq(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr, void *cmd, size_t cmd_size)
{
	struct ib_uverbs_ex_modify_cq request = {
		.cq_handle = cq->handle,
		.attr_mask = attr->attr_mask,
		.attr = { attr->moderate.cq_count, attr->moderate.cq_period },
	};

	if (attr->attr_mask >= IBV_CQ_ATTR_RESERVED)
		return set_errno_and_return(EINVAL);
	return set_errno_and_return(write_provider_command(cq->context, EX_COMMAND(MODIFY_CQ),
							   SPAN(request), make_span(cmd, cmd_size),
							   NO_SPAN, 0));
}
PRIVATE_SINCE_34(cmd_modify_cq, ibv_cmd_modify_cq);

int cmd_req_notify_cq(struct ibv_cq *cq, int solicited_only)
{
	struct ib_uverbs_req_notify_cq request = { cq->handle, solicited_only != 0 };

	return set_errno_and_return(write_command(cq->context, COMMAND(REQ_NOTIFY_CQ),
						  SPAN(request), NO_SPAN, nullptr));
}
PRIVATE_SINCE_34(cmd_req_notify_cq, ibv_cmd_req_notify_cq);
