/* Commands for completion counters. */
#include "cmd/cmd.h"

/* Mask of the supported attach operations. The kernel uses the same bit values. */
enum { SUPPORTED_ATTACH_OPS = (IBV_QP_ATTACH_COMP_CNTR_OP_REMOTE_RDMA_WRITE << 1) - 1 };

int cmd_query_cntr_caps(struct ibv_context *context, struct ibv_comp_cntr_caps *caps, size_t size)
{
	struct method method;
	uint32_t ops = 0;
	int err;

	if (size < sizeof(*caps))
		return set_errno_and_return(EINVAL);
	method_init(&method, UVERBS_OBJECT_DEVICE, KABI_METHOD_QUERY_CNTR_CAPS);
	method_add_output(&method, KABI_CNTR_CAPS_MAX_COUNTERS, SPAN(caps->max_counters));
	method_add_output(&method, KABI_CNTR_CAPS_MAX_VALUE, SPAN(caps->max_value));
	method_add_output(&method, KABI_CNTR_CAPS_ATTACH_OPS, SPAN(ops));
	err = method_call(context, &method);
	if (!err)
		caps->supported_qp_attach_ops = ops & SUPPORTED_ATTACH_OPS;
	return set_errno_and_return(err);
}
PRIVATE_SINCE_65(cmd_query_cntr_caps, ibv_cmd_query_comp_cntr_caps);

int cmd_create_cntr(struct ibv_context *context, struct ibv_comp_cntr *cntr,
		    struct ibv_command_buffer *attrs)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, KABI_OBJECT_COMP_CNTR, KABI_METHOD_CNTR_CREATE);
	handle = method_add_new_object(&method, KABI_CNTR_HANDLE);
	method.linked = attrs;
	cntr->context = context;
	err = method_call(context, &method);
	if (!err)
		cntr->handle = *handle;
	return set_errno_and_return(err);
}
PRIVATE_SINCE_65(cmd_create_cntr, ibv_cmd_create_comp_cntr);

static void begin_cntr_method(struct method *method, uint16_t id, const struct ibv_comp_cntr *cntr,
			      enum kabi_cntr_entry entry)
{
	method_init(method, KABI_OBJECT_COMP_CNTR, id);
	method_add_handle(method, KABI_CNTR_HANDLE, cntr->handle);
	method_add_u64(method, KABI_CNTR_ENTRY, entry);
}

static int modify_cntr(struct ibv_comp_cntr *cntr, enum kabi_cntr_entry entry, enum kabi_cntr_op op,
		       uint64_t value)
{
	struct method method;

	begin_cntr_method(&method, KABI_METHOD_CNTR_MODIFY, cntr, entry);
	method_add_u64(&method, KABI_CNTR_MODIFY_OP, op);
	method_add_u64(&method, KABI_CNTR_MODIFY_VALUE, value);
	return set_errno_and_return(method_call(cntr->context, &method));
}

static int read_cntr_entry(struct ibv_comp_cntr *cntr, enum kabi_cntr_entry entry, uint64_t *value)
{
	struct method method;

	begin_cntr_method(&method, KABI_METHOD_CNTR_READ, cntr, entry);
	method_add_output(&method, KABI_CNTR_READ_VALUE, SPAN(*value));
	return set_errno_and_return(method_call(cntr->context, &method));
}

int cmd_set_cntr(struct ibv_comp_cntr *cntr, uint64_t value)
{
	return modify_cntr(cntr, KABI_CNTR_COMPLETIONS, KABI_CNTR_SET, value);
}
PRIVATE_SINCE_65(cmd_set_cntr, ibv_cmd_set_comp_cntr);

int cmd_set_cntr_errors(struct ibv_comp_cntr *cntr, uint64_t value)
{
	return modify_cntr(cntr, KABI_CNTR_ERRORS, KABI_CNTR_SET, value);
}
PRIVATE_SINCE_65(cmd_set_cntr_errors, ibv_cmd_set_err_comp_cntr);

int cmd_add_cntr(struct ibv_comp_cntr *cntr, uint64_t amount)
{
	return modify_cntr(cntr, KABI_CNTR_COMPLETIONS, KABI_CNTR_ADD, amount);
}
PRIVATE_SINCE_65(cmd_add_cntr, ibv_cmd_inc_comp_cntr);

int cmd_add_cntr_errors(struct ibv_comp_cntr *cntr, uint64_t amount)
{
	return modify_cntr(cntr, KABI_CNTR_ERRORS, KABI_CNTR_ADD, amount);
}
PRIVATE_SINCE_65(cmd_add_cntr_errors, ibv_cmd_inc_err_comp_cntr);

int cmd_read_cntr(struct ibv_comp_cntr *cntr, uint64_t *value)
{
	return read_cntr_entry(cntr, KABI_CNTR_COMPLETIONS, value);
}
PRIVATE_SINCE_65(cmd_read_cntr, ibv_cmd_read_comp_cntr);

int cmd_read_cntr_errors(struct ibv_comp_cntr *cntr, uint64_t *value)
{
	return read_cntr_entry(cntr, KABI_CNTR_ERRORS, value);
}
PRIVATE_SINCE_65(cmd_read_cntr_errors, ibv_cmd_read_err_comp_cntr);

int cmd_attach_cntr(struct ibv_qp *qp, struct ibv_comp_cntr *cntr,
		    struct ibv_qp_attach_comp_cntr_attr *attr)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_QP, KABI_METHOD_QP_ATTACH_CNTR);
	method_add_handle(&method, KABI_ATTACH_CNTR_QP, qp->handle);
	method_add_handle(&method, KABI_ATTACH_CNTR_CNTR, cntr->handle);
	method_add_u32(&method, KABI_ATTACH_CNTR_OPS, attr->op_mask & SUPPORTED_ATTACH_OPS);
	return set_errno_and_return(method_call(qp->context, &method));
}
PRIVATE_SINCE_65(cmd_attach_cntr, ibv_cmd_qp_attach_comp_cntr);
