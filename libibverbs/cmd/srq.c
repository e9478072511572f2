/* Commands for shared receive queues. */
#include "cmd/cmd.h"

static int fill_create_request(struct ib_uverbs_create_xsrq *request,
			       const struct ibv_srq_init_attr_ex *attr)
{
	uint32_t required_mask = 0;

	if (attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE)
		request->srq_type = attr->srq_type;
	if (request->srq_type == IBV_SRQT_XRC)
		required_mask = IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_XRCD;
	else if (request->srq_type == IBV_SRQT_TM)
		required_mask = IBV_SRQ_INIT_ATTR_CQ | IBV_SRQ_INIT_ATTR_TM;
	if (required_mask & ~attr->comp_mask ||
	    (required_mask & IBV_SRQ_INIT_ATTR_TM && !attr->tm_cap.max_num_tags))
		return EINVAL;
	if (required_mask & IBV_SRQ_INIT_ATTR_CQ)
		request->cq_handle = attr->cq->handle;
	if (required_mask & IBV_SRQ_INIT_ATTR_XRCD)
		request->xrcd_handle = to_verbs_xrcd(attr->xrcd)->handle;
	if (required_mask & IBV_SRQ_INIT_ATTR_TM)
		request->max_num_tags = attr->tm_cap.max_num_tags;
	request->pd_handle = attr->pd->handle;
	request->max_wr = attr->attr.max_wr;
	request->max_sge = attr->attr.max_sge;
	request->srq_limit = attr->attr.srq_limit;
	return 0;
}

static int create_srq_by_ioctl(struct ibv_context *context,
			       const struct ib_uverbs_create_xsrq *request,
			       const struct driver_data *driver,
			       struct ib_uverbs_create_srq_resp *response)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_SRQ, UVERBS_METHOD_SRQ_CREATE);
	handle = method_add_new_object(&method, UVERBS_ATTR_CREATE_SRQ_HANDLE);
	method_add_handle(&method, UVERBS_ATTR_CREATE_SRQ_PD_HANDLE, request->pd_handle);
	method_add_u64(&method, UVERBS_ATTR_CREATE_SRQ_USER_HANDLE, request->user_handle);
	method_add_u64(&method, UVERBS_ATTR_CREATE_SRQ_TYPE, request->srq_type);
	method_add_u32(&method, UVERBS_ATTR_CREATE_SRQ_MAX_WR, request->max_wr);
	method_add_u32(&method, UVERBS_ATTR_CREATE_SRQ_MAX_SGE, request->max_sge);
	method_add_u32(&method, UVERBS_ATTR_CREATE_SRQ_LIMIT, request->srq_limit);
	method_add_output(&method, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_WR, SPAN(response->max_wr));
	method_add_output(&method, UVERBS_ATTR_CREATE_SRQ_RESP_MAX_SGE, SPAN(response->max_sge));
	if (request->srq_type == IBV_SRQT_XRC || request->srq_type == IBV_SRQT_TM)
		method_add_handle(&method, UVERBS_ATTR_CREATE_SRQ_CQ_HANDLE, request->cq_handle);
	if (request->srq_type == IBV_SRQT_XRC) {
		method_add_handle(&method, UVERBS_ATTR_CREATE_SRQ_XRCD_HANDLE,
				  request->xrcd_handle);
		method_add_output(&method, UVERBS_ATTR_CREATE_SRQ_RESP_SRQ_NUM,
				  SPAN(response->srqn));
	}
	if (request->srq_type == IBV_SRQT_TM)
		method_add_u32(&method, UVERBS_ATTR_CREATE_SRQ_MAX_NUM_TAGS, request->max_num_tags);
	method_add_event_fd(&method, UVERBS_ATTR_CREATE_SRQ_EVENT_FD, context);
	method_add_driver_data(&method, driver);
	err = method_try_call(context, &method);
	response->srq_handle = *handle;
	return err;
}

static int create_srq_by_write(struct ibv_context *context,
			       const struct ib_uverbs_create_xsrq *request,
			       const struct driver_data *driver,
			       struct ib_uverbs_create_srq_resp *response)
{
	struct ib_uverbs_create_srq basic = {
		0,
		request->user_handle,
		request->pd_handle,
		request->max_wr,
		request->max_sge,
		request->srq_limit,
	};

	if (request->srq_type == IBV_SRQT_BASIC)
		return write_command(context, COMMAND(CREATE_SRQ), SPAN(basic), SPAN(*response),
				     driver);
	return write_command(context, COMMAND(CREATE_XSRQ), SPAN(*request), SPAN(*response),
			     driver);
}

void cmd_init_srq(struct ibv_srq *srq, void *srq_context)
{
	srq->srq_context = srq_context;
	srq->events_completed = 0;
	srq->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	srq->cond = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static int create_srq_common(struct ibv_srq *srq, struct ibv_srq_init_attr_ex *attr,
			     const struct driver_data *driver, uint32_t *srq_num)
{
	struct ib_uverbs_create_xsrq request = { .user_handle = (uintptr_t)srq };
	struct ib_uverbs_create_srq_resp response = {};
	int err = fill_create_request(&request, attr);

	srq->context = attr->pd->context;
	srq->pd = attr->pd;
	if (!err)
		err = create_srq_by_ioctl(srq->context, &request, driver, &response);
	if (err == METHOD_FALL_BACK)
		err = create_srq_by_write(srq->context, &request, driver, &response);
	if (err)
		return set_errno_and_return(err);
	/* ibv_create_srq_ex() calls the provider directly, so initialize these fields here. */
	cmd_init_srq(srq, attr->srq_context);
	srq->handle = response.srq_handle;
	attr->attr.max_wr = response.max_wr;
	attr->attr.max_sge = response.max_sge;
	*srq_num = response.srqn;
	return 0;
}

int cmd_create_srq(struct ibv_pd *pd, struct ibv_srq *srq, struct ibv_srq_init_attr *attr,
		   void *cmd, size_t cmd_size, struct ib_uverbs_create_srq_resp *resp,
		   size_t resp_size)
{
	struct ibv_srq_init_attr_ex extended = { attr->srq_context, attr->attr, .pd = pd };
	struct driver_data driver = get_driver_data(make_span(cmd, cmd_size),
						    LEGACY_CMD_SIZE(struct ib_uverbs_create_srq),
						    make_span(resp, resp_size), sizeof(*resp));
	uint32_t srq_num;
	int err = create_srq_common(srq, &extended, &driver, &srq_num);

	attr->attr = extended.attr;
	return err;
}
PRIVATE_SINCE_34(cmd_create_srq, ibv_cmd_create_srq);

int cmd_create_srq_ex(struct ibv_context *context, struct verbs_srq *srq,
		      struct ibv_srq_init_attr_ex *attr, void *cmd, size_t cmd_size,
		      struct ib_uverbs_create_srq_resp *resp, size_t resp_size)
{
	struct driver_data driver = get_driver_data(make_span(cmd, cmd_size),
						    LEGACY_CMD_SIZE(struct ib_uverbs_create_xsrq),
						    make_span(resp, resp_size), sizeof(*resp));
	uint32_t srq_num = 0;
	int err;

	if (attr->comp_mask >= IBV_SRQ_INIT_ATTR_RESERVED)
		return set_errno_and_return(EOPNOTSUPP);
	if (!(attr->comp_mask & IBV_SRQ_INIT_ATTR_PD))
		return set_errno_and_return(EINVAL);
	err = create_srq_common(&srq->srq, attr, &driver, &srq_num);
	if (err)
		return err;
	srq->srq_type = attr->comp_mask & IBV_SRQ_INIT_ATTR_TYPE ? attr->srq_type : IBV_SRQT_BASIC;
	if (attr->comp_mask & IBV_SRQ_INIT_ATTR_CQ)
		srq->cq = attr->cq;
	if (srq->srq_type == IBV_SRQT_XRC) {
		srq->xrcd = to_verbs_xrcd(attr->xrcd);
		srq->srq_num = srq_num;
	}
	return 0;
}
PRIVATE_SINCE_34(cmd_create_srq_ex, ibv_cmd_create_srq_ex);

int cmd_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask, void *cmd,
		   size_t cmd_size)
{
	struct ib_uverbs_modify_srq request = { srq->handle, mask, attr->max_wr, attr->srq_limit };

	return set_errno_and_return(write_provider_command(srq->context, COMMAND(MODIFY_SRQ),
							   SPAN(request), make_span(cmd, cmd_size),
							   NO_SPAN, 0));
}
PRIVATE_SINCE_34(cmd_modify_srq, ibv_cmd_modify_srq);

int cmd_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, void *cmd, size_t cmd_size)
{
	struct ib_uverbs_query_srq request = { .srq_handle = srq->handle };
	struct ib_uverbs_query_srq_resp response = {};
	int err =
		write_provider_command(srq->context, COMMAND(QUERY_SRQ), SPAN(request),
				       make_span(cmd, cmd_size), SPAN(response), sizeof(response));

	if (!err)
		*attr = (struct ibv_srq_attr){ response.max_wr, response.max_sge,
					       response.srq_limit };
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_query_srq, ibv_cmd_query_srq);
