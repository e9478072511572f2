/* Commands for memory regions and windows. */
#include "cmd/cmd.h"

struct mr_keys {
	uint32_t lkey, rkey;
};

static void init_mr(struct verbs_mr *mr, struct ibv_pd *pd, enum mr_type type, uint32_t handle,
		    struct mr_keys keys)
{
	mr->mr.context = pd->context;
	mr->mr.handle = handle;
	mr->mr.lkey = keys.lkey;
	mr->mr.rkey = keys.rkey;
	mr->type = type;
}

/* Needed for MRs that a provider can create without an exported verb to set these fields. */
static void set_mr_pd_and_range(struct verbs_mr *mr, struct ibv_pd *pd, uint64_t address,
				size_t length)
{
	mr->mr.pd = pd;
	mr->mr.addr = (void *)(uintptr_t)address;
	mr->mr.length = length;
}

/* Implicit ODP (`addr` NULL, `length` SIZE_MAX) is sent as UINT64_MAX, also by 32-bit programs. */
static int get_kernel_length(const void *addr, size_t length, int access, __u64 *kernel_length)
{
	bool is_implicit_odp = access & IBV_ACCESS_ON_DEMAND && length == SIZE_MAX;

	*kernel_length = is_implicit_odp ? UINT64_MAX : length;
	return is_implicit_odp && addr ? EINVAL : 0;
}

int cmd_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access,
	       struct verbs_mr *mr, void *cmd, size_t cmd_size, struct ib_uverbs_reg_mr_resp *resp,
	       size_t resp_size)
{
	struct ib_uverbs_reg_mr request = {
		.start = (uintptr_t)addr,
		.hca_va = iova,
		.pd_handle = pd->handle,
		.access_flags = access,
	};
	int err = get_kernel_length(addr, length, access, &request.length);

	if (!err)
		err = write_provider_command(pd->context, COMMAND(REG_MR), SPAN(request),
					     make_span(cmd, cmd_size), make_span(resp, resp_size),
					     sizeof(*resp));
	if (err)
		return set_errno_and_return(err);
	init_mr(mr, pd, MR_HOST_MEMORY, resp->mr_handle,
		(struct mr_keys){ resp->lkey, resp->rkey });
	mr->access = access;
	return 0;
}
PRIVATE_SINCE_34(cmd_reg_mr, ibv_cmd_reg_mr);

static int add_memory_attrs(struct method *method, const struct ibv_mr_init_attr *attr)
{
	__u64 length = attr->length;

	if (!mr_attr_is_complete(attr))
		return EINVAL;
	if (attr->comp_mask & IBV_REG_MR_MASK_FD) {
		method_add_fd(method, KABI_REG_MR_FD, attr->fd);
		method_add_u64(method, KABI_REG_MR_FD_OFFSET, attr->fd_offset);
	} else {
		if (get_kernel_length(attr->addr, attr->length, attr->access, &length))
			return EINVAL;
		method_add_u64(method, KABI_REG_MR_ADDR, (uintptr_t)attr->addr);
	}
	if (attr->comp_mask & IBV_REG_MR_MASK_DMAH)
		method_add_handle(method, KABI_REG_MR_DMAH,
				  container_of(attr->dmah, struct verbs_dmah, dmah)->handle);
	method_add_u64(method, KABI_REG_MR_LENGTH, length);
	method_add_u64(method, KABI_REG_MR_IOVA, mr_attr_get_iova(attr));
	method->needs_ioctl = attr->comp_mask & (IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_DMAH);
	return 0;
}

int cmd_reg_mr_ex(struct ibv_pd *pd, struct verbs_mr *mr, struct ibv_mr_init_attr *attr)
{
	struct ib_uverbs_reg_mr_resp response = {};
	struct mr_keys keys = {};
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_MR, KABI_METHOD_REG_MR);
	handle = method_add_new_object(&method, KABI_REG_MR_HANDLE);
	method_add_handle(&method, KABI_REG_MR_PD, pd->handle);
	method_add_u32(&method, KABI_REG_MR_ACCESS, attr->access);
	method_add_output(&method, KABI_REG_MR_LKEY, SPAN(keys.lkey));
	method_add_output(&method, KABI_REG_MR_RKEY, SPAN(keys.rkey));
	err = add_memory_attrs(&method, attr) ?: method_try_call(pd->context, &method);
	if (err == METHOD_FALL_BACK)
		return cmd_reg_mr(pd, attr->addr, attr->length, mr_attr_get_iova(attr),
				  attr->access, mr, nullptr, 0, &response, sizeof(response));
	if (err)
		return set_errno_and_return(err);
	init_mr(mr, pd, attr->comp_mask & IBV_REG_MR_MASK_FD ? MR_DMABUF : MR_HOST_MEMORY, *handle,
		keys);
	mr->access = attr->access;
	return 0;
}
PRIVATE_SINCE_59(cmd_reg_mr_ex, ibv_cmd_reg_mr_ex);

int cmd_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
		      int access, struct verbs_mr *mr, struct ibv_command_buffer *attrs)
{
	struct mr_keys keys = {};
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_MR, UVERBS_METHOD_REG_DMABUF_MR);
	handle = method_add_new_object(&method, UVERBS_ATTR_REG_DMABUF_MR_HANDLE);
	method_add_handle(&method, UVERBS_ATTR_REG_DMABUF_MR_PD_HANDLE, pd->handle);
	method_add_u32(&method, UVERBS_ATTR_REG_DMABUF_MR_FD, fd);
	method_add_u64(&method, UVERBS_ATTR_REG_DMABUF_MR_OFFSET, offset);
	method_add_u64(&method, UVERBS_ATTR_REG_DMABUF_MR_LENGTH, length);
	method_add_u64(&method, UVERBS_ATTR_REG_DMABUF_MR_IOVA, iova);
	method_add_u32(&method, UVERBS_ATTR_REG_DMABUF_MR_ACCESS_FLAGS, access);
	method_add_output(&method, UVERBS_ATTR_REG_DMABUF_MR_RESP_LKEY, SPAN(keys.lkey));
	method_add_output(&method, UVERBS_ATTR_REG_DMABUF_MR_RESP_RKEY, SPAN(keys.rkey));
	method.linked = attrs;
	err = method_call(pd->context, &method);
	if (err)
		return set_errno_and_return(err);
	init_mr(mr, pd, MR_DMABUF, *handle, keys);
	set_mr_pd_and_range(mr, pd, offset, length);
	return 0;
}
PRIVATE_SINCE_57(cmd_reg_dmabuf_mr, ibv_cmd_reg_dmabuf_mr);

int cmd_reg_dm_mr(struct ibv_pd *pd, struct verbs_dm *dm, uint64_t offset, size_t length,
		  unsigned int access, struct verbs_mr *mr, struct ibv_command_buffer *attrs)
{
	struct mr_keys keys = {};
	struct method method;
	const __u64 *handle;
	int err;

	/* Device memory has no virtual address, so the MR must be zero-based. */
	if (!(access & IBV_ACCESS_ZERO_BASED))
		return set_errno_and_return(EINVAL);
	method_init(&method, UVERBS_OBJECT_MR, UVERBS_METHOD_DM_MR_REG);
	handle = method_add_new_object(&method, UVERBS_ATTR_REG_DM_MR_HANDLE);
	method_add_handle(&method, UVERBS_ATTR_REG_DM_MR_DM_HANDLE, dm->handle);
	method_add_handle(&method, UVERBS_ATTR_REG_DM_MR_PD_HANDLE, pd->handle);
	method_add_u32(&method, UVERBS_ATTR_REG_DM_MR_ACCESS_FLAGS, access);
	method_add_u64(&method, UVERBS_ATTR_REG_DM_MR_OFFSET, offset);
	method_add_u64(&method, UVERBS_ATTR_REG_DM_MR_LENGTH, length);
	method_add_output(&method, UVERBS_ATTR_REG_DM_MR_RESP_LKEY, SPAN(keys.lkey));
	method_add_output(&method, UVERBS_ATTR_REG_DM_MR_RESP_RKEY, SPAN(keys.rkey));
	method.linked = attrs;
	err = method_call(pd->context, &method);
	if (err)
		return set_errno_and_return(err);
	init_mr(mr, pd, MR_HOST_MEMORY, *handle, keys);
	set_mr_pd_and_range(mr, pd, 0, length);
	return 0;
}
PRIVATE_SINCE_34(cmd_reg_dm_mr, ibv_cmd_reg_dm_mr);

int cmd_query_mr(struct ibv_pd *pd, struct verbs_mr *mr, uint32_t handle)
{
	struct mr_keys keys = {};
	struct method method;
	uint64_t length = 0;
	int err;

	method_init(&method, UVERBS_OBJECT_MR, UVERBS_METHOD_QUERY_MR);
	method_add_handle(&method, UVERBS_ATTR_QUERY_MR_HANDLE, handle);
	method_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_LKEY, SPAN(keys.lkey));
	method_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_RKEY, SPAN(keys.rkey));
	method_add_output(&method, UVERBS_ATTR_QUERY_MR_RESP_LENGTH, SPAN(length));
	err = method_call(pd->context, &method);
	if (err)
		return set_errno_and_return(err);
	init_mr(mr, pd, MR_IMPORTED, handle, keys);
	set_mr_pd_and_range(mr, pd, 0, length);
	return 0;
}
PRIVATE_SINCE_34(cmd_query_mr, ibv_cmd_query_mr);

int cmd_rereg_mr(struct ibv_mr *mr, uint32_t flags, void *addr, size_t length, uint64_t iova,
		 int access, struct ibv_pd *pd, void *cmd, size_t cmd_size,
		 struct ib_uverbs_rereg_mr_resp *resp, size_t resp_size)
{
	bool changes_pd = flags & IBV_REREG_MR_CHANGE_PD;
	struct ib_uverbs_rereg_mr request = {
		.mr_handle = mr->handle,
		.flags = flags,
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = iova,
		.pd_handle = changes_pd ? pd->handle : 0,
		.access_flags = access,
	};
	int err = write_provider_command(mr->context, COMMAND(REREG_MR), SPAN(request),
					 make_span(cmd, cmd_size), make_span(resp, resp_size),
					 sizeof(*resp));

	if (err)
		return set_errno_and_return(err);
	mr->context = changes_pd ? pd->context : mr->context;
	mr->lkey = resp->lkey;
	mr->rkey = resp->rkey;
	return 0;
}
PRIVATE_SINCE_34(cmd_rereg_mr, ibv_cmd_rereg_mr);

int cmd_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		  struct ibv_sge *ranges, uint32_t count)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_MR, UVERBS_METHOD_ADVISE_MR);
	method_add_handle(&method, UVERBS_ATTR_ADVISE_MR_PD_HANDLE, pd->handle);
	method_add_u64(&method, UVERBS_ATTR_ADVISE_MR_ADVICE, advice);
	method_add_u32(&method, UVERBS_ATTR_ADVISE_MR_FLAGS, flags);
	method_add_input(&method, UVERBS_ATTR_ADVISE_MR_SGE_LIST,
			 make_span(ranges, get_array_size(count, sizeof(*ranges))));
	return set_errno_and_return(method_call(pd->context, &method));
}
PRIVATE_SINCE_34(cmd_advise_mr, ibv_cmd_advise_mr);

int cmd_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type, struct ibv_mw *mw, void *cmd,
		 size_t cmd_size, struct ib_uverbs_alloc_mw_resp *resp, size_t resp_size)
{
	struct ib_uverbs_alloc_mw request = { .pd_handle = pd->handle, .mw_type = type };
	int err = write_provider_command(pd->context, COMMAND(ALLOC_MW), SPAN(request),
					 make_span(cmd, cmd_size), make_span(resp, resp_size),
					 sizeof(*resp));

	if (!err) {
		mw->context = pd->context;
		mw->pd = pd;
		mw->rkey = resp->rkey;
		mw->handle = resp->mw_handle;
		mw->type = type;
	}
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_alloc_mw, ibv_cmd_alloc_mw);
