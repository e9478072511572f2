/* Commands for work queues and RSS indirection tables. */
#include "cmd/cmd.h"

#include <stdlib.h>

static int create_wq_by_ioctl(struct ibv_context *context,
			      const struct ib_uverbs_ex_create_wq *request,
			      const struct driver_data *driver,
			      struct ib_uverbs_ex_create_wq_resp *response)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_WQ, UVERBS_METHOD_WQ_CREATE);
	handle = method_add_new_object(&method, UVERBS_ATTR_CREATE_WQ_HANDLE);
	method_add_handle(&method, UVERBS_ATTR_CREATE_WQ_PD_HANDLE, request->pd_handle);
	method_add_handle(&method, UVERBS_ATTR_CREATE_WQ_CQ_HANDLE, request->cq_handle);
	method_add_u64(&method, UVERBS_ATTR_CREATE_WQ_USER_HANDLE, request->user_handle);
	method_add_u64(&method, UVERBS_ATTR_CREATE_WQ_TYPE, request->wq_type);
	method_add_u32(&method, UVERBS_ATTR_CREATE_WQ_FLAGS, request->create_flags);
	method_add_u32(&method, UVERBS_ATTR_CREATE_WQ_MAX_WR, request->max_wr);
	method_add_u32(&method, UVERBS_ATTR_CREATE_WQ_MAX_SGE, request->max_sge);
	method_add_output(&method, UVERBS_ATTR_CREATE_WQ_RESP_MAX_WR, SPAN(response->max_wr));
	method_add_output(&method, UVERBS_ATTR_CREATE_WQ_RESP_MAX_SGE, SPAN(response->max_sge));
	method_add_output(&method, UVERBS_ATTR_CREATE_WQ_RESP_WQ_NUM, SPAN(response->wqn));
	method_add_event_fd(&method, UVERBS_ATTR_CREATE_WQ_EVENT_FD, context);
	method_add_driver_data(&method, driver);
	err = method_try_call(context, &method);
	response->wq_handle = *handle;
	return err;
}

int cmd_create_wq(struct ibv_context *context, struct ibv_wq_init_attr *attr, struct ibv_wq *wq,
		  void *cmd, size_t cmd_size, struct ib_uverbs_ex_create_wq_resp *resp,
		  size_t resp_size)
{
	struct ib_uverbs_ex_create_wq_resp response = {};
	struct ib_uverbs_ex_create_wq request = {
		.wq_type = attr->wq_type,
		.user_handle = (uintptr_t)wq,
		.pd_handle = attr->pd->handle,
		.cq_handle = attr->cq->handle,
		.max_wr = attr->max_wr,
		.max_sge = attr->max_sge,
		.create_flags = attr->comp_mask & IBV_WQ_INIT_ATTR_FLAGS ? attr->create_flags : 0,
	};
	struct driver_data driver = get_driver_data(make_span(cmd, cmd_size), EX_CMD_SIZE(request),
						    make_span(resp, resp_size), sizeof(*resp));
	int err;

	if (attr->comp_mask >= IBV_WQ_INIT_ATTR_RESERVED)
		return set_errno_and_return(EINVAL);
	if (request.create_flags >= IBV_WQ_FLAGS_RESERVED)
		return set_errno_and_return(EOPNOTSUPP);
	wq->context = context;
	wq->pd = attr->pd;
	wq->cq = attr->cq;
	wq->wq_type = attr->wq_type;
	err = create_wq_by_ioctl(context, &request, &driver, &response);
	if (err == METHOD_FALL_BACK)
		err = write_command(context, EX_COMMAND(CREATE_WQ), SPAN(request), SPAN(response),
				    &driver);
	if (err)
		return set_errno_and_return(err);
	wq->handle = response.wq_handle;
	wq->wq_num = response.wqn;
	attr->max_wr = response.max_wr;
	attr->max_sge = response.max_sge;
	return 0;
}
PRIVATE_SINCE_34(cmd_create_wq, ibv_cmd_create_wq);

int cmd_modify_wq(struct ibv_wq *wq, struct ibv_wq_attr *attr, void *cmd, size_t cmd_size)
{
	bool has_flags = attr->attr_mask & IBV_WQ_ATTR_FLAGS;
	struct ib_uverbs_ex_modify_wq request = {
		.attr_mask = attr->attr_mask,
		.wq_handle = wq->handle,
		.wq_state = attr->wq_state,
		.curr_wq_state = attr->curr_wq_state,
		.flags = has_flags ? attr->flags : 0,
		.flags_mask = has_flags ? attr->flags_mask : 0,
	};
	int err;

	if (request.attr_mask >= IBV_WQ_ATTR_RESERVED)
		return set_errno_and_return(EINVAL);
	if (request.flags_mask >= IBV_WQ_FLAGS_RESERVED)
		return set_errno_and_return(EOPNOTSUPP);
	err = write_provider_command(wq->context, EX_COMMAND(MODIFY_WQ), SPAN(request),
				     make_span(cmd, cmd_size), NO_SPAN, 0);
	if (!err && request.attr_mask & IBV_WQ_ATTR_STATE)
		wq->state = attr->wq_state;
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_modify_wq, ibv_cmd_modify_wq);

int cmd_create_rwq_ind_table(struct ibv_context *context, struct ibv_rwq_ind_table_init_attr *attr,
			     struct ibv_rwq_ind_table *table,
			     struct ib_uverbs_ex_create_rwq_ind_table_resp *resp, size_t resp_size)
{
	struct ib_uverbs_ex_create_rwq_ind_table *request;
	size_t count, size;
	int err;

	if (attr->comp_mask || attr->log_ind_tbl_size > IB_USER_VERBS_MAX_LOG_IND_TBL_SIZE)
		return set_errno_and_return(EINVAL);
	count = (size_t)1 << attr->log_ind_tbl_size;
	size = roundup(sizeof(*request) + count * sizeof(*request->wq_handles), 8);
	request = calloc(1, size);
	if (!request)
		return set_errno_and_return(ENOMEM);
	request->log_ind_tbl_size = attr->log_ind_tbl_size;
	for (size_t i = 0; i < count; i++)
		request->wq_handles[i] = attr->ind_tbl[i]->handle;
	err = write_provider_command(context, EX_COMMAND(CREATE_RWQ_IND_TBL),
				     make_span(request, size), NO_SPAN, make_span(resp, resp_size),
				     sizeof(*resp));
	free(request);
	if (err || resp->response_length < sizeof(*resp))
		return set_errno_and_return(err ?: EINVAL);
	table->context = context;
	table->ind_tbl_handle = resp->ind_tbl_handle;
	table->ind_tbl_num = resp->ind_tbl_num;
	return 0;
}
PRIVATE_SINCE_34(cmd_create_rwq_ind_table, ibv_cmd_create_rwq_ind_table);
