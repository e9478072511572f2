/* Commands that create or open queue pairs. */
#include "cmd/cmd.h"

enum {
	SUPPORTED_CREATE_FLAGS = IBV_QP_CREATE_BLOCK_SELF_MCAST_LB | IBV_QP_CREATE_SCATTER_FCS |
				 IBV_QP_CREATE_CVLAN_STRIPPING | IBV_QP_CREATE_SOURCE_QPN |
				 IBV_QP_CREATE_PCI_WRITE_END_PADDING,
	/* The ibv_qp_init_attr_ex.comp_mask bits valid for the legacy and extended commands. */
	LEGACY_COMP_MASK =
		IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
	EXTENDED_COMP_MASK = LEGACY_COMP_MASK | IBV_QP_INIT_ATTR_CREATE_FLAGS |
			     IBV_QP_INIT_ATTR_MAX_TSO_HEADER | IBV_QP_INIT_ATTR_IND_TABLE |
			     IBV_QP_INIT_ATTR_RX_HASH,
};

/* The write request and ioctl method. Only the latter distinguishes no object from handle 0. */
struct create_qp_args {
	struct ib_uverbs_ex_create_qp request;
	struct method method;
};

static void add_object_handle(struct create_qp_args *args, uint16_t id, __u32 *request_field,
			      uint32_t handle)
{
	method_add_handle(&args->method, id, handle);
	*request_field = handle;
}

static int add_cq_handle(struct create_qp_args *args, uint16_t id, __u32 *request_field,
			 const struct ibv_cq *cq)
{
	if (cq)
		add_object_handle(args, id, request_field, cq->handle);
	return cq ? 0 : EINVAL;
}

static int add_queue_attrs(struct create_qp_args *args, struct ibv_qp_init_attr_ex *attr)
{
	struct ib_uverbs_ex_create_qp *request = &args->request;
	bool has_sq = true, has_rq = attr->qp_type != IBV_QPT_XRC_SEND;

	if (attr->comp_mask & IBV_QP_INIT_ATTR_IND_TABLE) {
		if (attr->cap.max_recv_wr || attr->cap.max_recv_sge || attr->recv_cq || attr->srq)
			return EINVAL;
		add_object_handle(args, UVERBS_ATTR_CREATE_QP_IND_TABLE_HANDLE,
				  &request->rwq_ind_tbl_handle, attr->rwq_ind_tbl->ind_tbl_handle);
		request->comp_mask = IB_UVERBS_CREATE_QP_MASK_IND_TABLE;
		has_sq = attr->cap.max_send_wr;
		has_rq = false;
	}
	if (!has_rq)
		attr->cap.max_recv_wr = attr->cap.max_recv_sge = 0;
	if (has_sq && add_cq_handle(args, UVERBS_ATTR_CREATE_QP_SEND_CQ_HANDLE,
				    &request->send_cq_handle, attr->send_cq))
		return EINVAL;
	return has_rq ? add_cq_handle(args, UVERBS_ATTR_CREATE_QP_RECV_CQ_HANDLE,
				      &request->recv_cq_handle, attr->recv_cq)
		      : 0;
}

static int add_domain_attrs(struct create_qp_args *args, struct ibv_qp_init_attr_ex *attr)
{
	static const enum ibv_qp_type pd_qp_types[] = {
		IBV_QPT_RC,	    IBV_QPT_UC,	      IBV_QPT_UD,
		IBV_QPT_RAW_PACKET, IBV_QPT_XRC_SEND, IBV_QPT_DRIVER,
	};

	if (attr->qp_type == IBV_QPT_XRC_RECV && attr->comp_mask & IBV_QP_INIT_ATTR_XRCD) {
		add_object_handle(args, UVERBS_ATTR_CREATE_QP_XRCD_HANDLE, &args->request.pd_handle,
				  to_verbs_xrcd(attr->xrcd)->handle);
		return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(pd_qp_types) && attr->comp_mask & IBV_QP_INIT_ATTR_PD;
	     i++) {
		if (attr->qp_type != pd_qp_types[i])
			continue;
		add_object_handle(args, UVERBS_ATTR_CREATE_QP_PD_HANDLE, &args->request.pd_handle,
				  attr->pd->handle);
		return add_queue_attrs(args, attr);
	}
	return EINVAL;
}

static int add_flag_attrs(struct create_qp_args *args, const struct ibv_qp_init_attr_ex *attr)
{
	uint32_t flags = attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS ? attr->create_flags : 0;

	if (flags & ~SUPPORTED_CREATE_FLAGS)
		return EINVAL;
	args->request.create_flags = flags;
	args->request.sq_sig_all = attr->sq_sig_all != 0;
	/* The ioctl method takes source_qpn as an attribute, and sq_sig_all as a flag. */
	if (flags & IBV_QP_CREATE_SOURCE_QPN) {
		args->request.source_qpn = attr->source_qpn;
		method_add_u32(&args->method, UVERBS_ATTR_CREATE_QP_SOURCE_QPN, attr->source_qpn);
		flags ^= IBV_QP_CREATE_SOURCE_QPN;
	}
	if (attr->sq_sig_all)
		flags |= IB_UVERBS_QP_CREATE_SQ_SIG_ALL;
	if (flags)
		method_add_u32(&args->method, UVERBS_ATTR_CREATE_QP_FLAGS, flags);
	return 0;
}

static void copy_cap_to_kernel(struct ib_uverbs_ex_create_qp *to,
			       const struct ibv_qp_init_attr_ex *from)
{
	CAP_MEMBERS(COPY_FROM_CAP)
}

static void copy_cap_from_kernel(struct ibv_qp_init_attr_ex *to,
				 const struct ib_uverbs_create_qp_resp *from)
{
	CAP_MEMBERS(COPY_INTO_CAP)
}

static int create_qp_by_write(struct ibv_qp *qp, struct ib_uverbs_ex_create_qp *request,
			      struct ibv_qp_init_attr_ex *attr, const struct driver_data *driver)
{
	struct ib_uverbs_ex_create_qp_resp response = {};
	struct ib_uverbs_create_qp legacy_request = {};
	int err;

	static_assert(sizeof(legacy_request) - sizeof(legacy_request.response) ==
			      offsetof(struct ib_uverbs_ex_create_qp, comp_mask),
		      "ib_uverbs_ex_create_qp must begin with the fields of ib_uverbs_create_qp");
	request->user_handle = (uintptr_t)qp;
	request->qp_type = attr->qp_type;
	request->is_srq = attr->srq != nullptr;
	copy_cap_to_kernel(request, attr);
	memcpy((char *)&legacy_request + sizeof(legacy_request.response), request,
	       sizeof(legacy_request) - sizeof(legacy_request.response));
	if (request->comp_mask || attr->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS)
		err = write_command(qp->context, EX_COMMAND(CREATE_QP), SPAN(*request),
				    SPAN(response), driver);
	else
		err = write_command(qp->context, COMMAND(CREATE_QP), SPAN(legacy_request),
				    SPAN(response.base), driver);
	if (err)
		return err;
	qp->handle = response.base.qp_handle;
	qp->qp_num = response.base.qpn;
	copy_cap_from_kernel(attr, &response.base);
	return 0;
}

static int create_qp_by_ioctl(struct ibv_qp *qp, struct method *method,
			      struct ibv_qp_init_attr_ex *attr, const struct driver_data *driver)
{
	const __u64 *handle = method_add_new_object(method, UVERBS_ATTR_CREATE_QP_HANDLE);
	int err;

	static_assert(sizeof(struct ibv_qp_cap) == sizeof(struct ib_uverbs_qp_cap),
		      "ibv_qp_cap must have the size of ib_uverbs_qp_cap");
	method_add_u64(method, UVERBS_ATTR_CREATE_QP_USER_HANDLE, (uintptr_t)qp);
	method_add_u64(method, UVERBS_ATTR_CREATE_QP_TYPE, attr->qp_type);
	method_add_input(method, UVERBS_ATTR_CREATE_QP_CAP, SPAN(attr->cap));
	method_add_output(method, UVERBS_ATTR_CREATE_QP_RESP_CAP, SPAN(attr->cap));
	method_add_output(method, UVERBS_ATTR_CREATE_QP_RESP_QP_NUM, SPAN(qp->qp_num));
	method_add_event_fd(method, UVERBS_ATTR_CREATE_QP_EVENT_FD, qp->context);
	method_add_driver_data(method, driver);
	err = method_try_call(qp->context, method);
	if (!err)
		qp->handle = *handle;
	return err;
}

void cmd_init_qp(struct ibv_qp *qp, const struct ibv_qp_init_attr_ex *attr, enum ibv_qp_state state)
{
	qp->qp_type = attr->qp_type;
	qp->state = state;
	qp->pd = attr->pd;
	qp->srq = attr->srq;
	qp->send_cq = attr->send_cq;
	qp->recv_cq = attr->recv_cq;
	qp->qp_context = attr->qp_context;
	qp->events_completed = 0;
	qp->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	qp->cond = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

static int create_qp_common(struct ibv_context *context, struct ibv_qp *qp,
			    struct ibv_qp_init_attr_ex *attr, const struct driver_data *driver)
{
	struct create_qp_args args;
	int err;

	qp->context = context;
	args.request = (struct ib_uverbs_ex_create_qp){};
	method_init(&args.method, UVERBS_OBJECT_QP, UVERBS_METHOD_QP_CREATE);
	if (attr->srq)
		add_object_handle(&args, UVERBS_ATTR_CREATE_QP_SRQ_HANDLE, &args.request.srq_handle,
				  attr->srq->handle);
	err = add_domain_attrs(&args, attr) ?: add_flag_attrs(&args, attr);
	if (!err)
		err = create_qp_by_ioctl(qp, &args.method, attr, driver);
	if (err == METHOD_FALL_BACK)
		err = create_qp_by_write(qp, &args.request, attr, driver);
	if (!err)
		cmd_init_qp(qp, attr, IBV_QPS_RESET);
	return set_errno_and_return(err);
}

static void init_qp_tail(struct ibv_qp *qp, struct ibv_xrcd *xrcd)
{
	struct verbs_qp_tail *tail =
		get_verbs_qp_tail(qp, get_uverbs_channel(qp->context)->release);

	tail->comp_mask = xrcd ? QP_HAS_XRCD : 0;
	if (xrcd)
		tail->xrcd = to_verbs_xrcd(xrcd);
}

static int create_extended_qp(struct ibv_context *context, struct ibv_qp *qp,
			      struct ibv_qp_init_attr_ex *attr, uint32_t supported_mask,
			      const struct driver_data *driver)
{
	int err = attr->comp_mask & ~supported_mask ? set_errno_and_return(EINVAL)
						    : create_qp_common(context, qp, attr, driver);

	if (!err)
		init_qp_tail(qp, attr->comp_mask & IBV_QP_INIT_ATTR_XRCD ? attr->xrcd : nullptr);
	return err;
}

static struct driver_data get_legacy_driver_data(struct span cmd, struct span resp)
{
	return get_driver_data(cmd, LEGACY_CMD_SIZE(struct ib_uverbs_create_qp), resp,
			       sizeof(struct ib_uverbs_create_qp_resp));
}

int cmd_create_qp(struct ibv_pd *pd, struct ibv_qp *qp, struct ibv_qp_init_attr *attr, void *cmd,
		  size_t cmd_size, void *resp, size_t resp_size)
{
	struct driver_data driver =
		get_legacy_driver_data(make_span(cmd, cmd_size), make_span(resp, resp_size));
	struct ibv_qp_init_attr_ex extended = qp_attr_to_extended(pd, attr);
	int err = create_qp_common(pd->context, qp, &extended, &driver);

	if (!err)
		attr->cap = extended.cap;
	return err;
}
PRIVATE_SINCE_34(cmd_create_qp, ibv_cmd_create_qp);

int cmd_create_qp_ex(struct ibv_context *context, struct ibv_qp *qp,
		     struct ibv_qp_init_attr_ex *attr, void *cmd, size_t cmd_size, void *resp,
		     size_t resp_size)
{
	struct driver_data driver =
		get_legacy_driver_data(make_span(cmd, cmd_size), make_span(resp, resp_size));

	return create_extended_qp(context, qp, attr, LEGACY_COMP_MASK, &driver);
}
PRIVATE_SINCE_34(cmd_create_qp_ex, ibv_cmd_create_qp_ex);

int cmd_create_qp_ex2(struct ibv_context *context, struct ibv_qp *qp,
		      struct ibv_qp_init_attr_ex *attr, void *cmd, size_t cmd_size, void *resp,
		      size_t resp_size, struct ibv_command_buffer *attrs)
{
	struct driver_data driver = get_driver_data(
		make_span(cmd, cmd_size), EX_CMD_SIZE(struct ib_uverbs_ex_create_qp),
		make_span(resp, resp_size), sizeof(struct ib_uverbs_ex_create_qp_resp));

	driver.attrs = attrs;
	return create_extended_qp(context, qp, attr, EXTENDED_COMP_MASK, &driver);
}
PRIVATE_SINCE_64(cmd_create_qp_ex2, ibv_cmd_create_qp_ex2);

int cmd_open_qp(struct ibv_context *context, struct ibv_qp *qp, int qp_size,
		struct ibv_qp_open_attr *attr, void *cmd, size_t cmd_size,
		struct ib_uverbs_create_qp_resp *resp, size_t resp_size)
{
	const uint32_t required_mask =
		IBV_QP_OPEN_ATTR_NUM | IBV_QP_OPEN_ATTR_XRCD | IBV_QP_OPEN_ATTR_TYPE;
	struct verbs_qp_tail *tail = get_verbs_qp_tail(qp, get_uverbs_channel(context)->release);
	struct ibv_qp_init_attr_ex init = { attr->qp_context, .qp_type = attr->qp_type };
	struct ib_uverbs_open_qp request = {
		.user_handle = (uintptr_t)qp,
		.qpn = attr->qp_num,
		.qp_type = attr->qp_type,
	};
	int err;

	if (attr->comp_mask >= IBV_QP_OPEN_ATTR_RESERVED)
		return set_errno_and_return(EOPNOTSUPP);
	if (required_mask & ~attr->comp_mask)
		return set_errno_and_return(EINVAL);
	request.pd_handle = to_verbs_xrcd(attr->xrcd)->handle;
	err = write_provider_command(context, COMMAND(OPEN_QP), SPAN(request),
				     make_span(cmd, cmd_size), make_span(resp, resp_size),
				     sizeof(*resp));
	if (err)
		return set_errno_and_return(err);
	qp->context = context;
	qp->handle = resp->qp_handle;
	qp->qp_num = attr->qp_num;
	cmd_init_qp(qp, &init, IBV_QPS_UNKNOWN);
	init_qp_tail(qp, (char *)&tail->xrcd - (char *)qp < qp_size ? attr->xrcd : nullptr);
	return 0;
}
PRIVATE_SINCE_34(cmd_open_qp, ibv_cmd_open_qp);
