/* Commands for device memory and DMA handles. */
#include "cmd/cmd.h"

int cmd_alloc_dm(struct ibv_context *context, const struct ibv_alloc_dm_attr *attr,
		 struct verbs_dm *dm, struct ibv_command_buffer *attrs)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, UVERBS_OBJECT_DM, UVERBS_METHOD_DM_ALLOC);
	handle = method_add_new_object(&method, UVERBS_ATTR_ALLOC_DM_HANDLE);
	method_add_u64(&method, UVERBS_ATTR_ALLOC_DM_LENGTH, attr->length);
	method_add_u32(&method, UVERBS_ATTR_ALLOC_DM_ALIGNMENT, attr->log_align_req);
	method.linked = attrs;
	err = method_call(context, &method);
	if (err)
		return set_errno_and_return(err);
	dm->dm.context = context;
	dm->dm.comp_mask = IBV_DM_MASK_HANDLE;
	dm->dm.handle = dm->handle = *handle;
	return 0;
}
PRIVATE_SINCE_34(cmd_alloc_dm, ibv_cmd_alloc_dm);

int cmd_export_dmabuf(struct ibv_context *context, int64_t page_offset)
{
	struct method method;
	const __u64 *fd;

	method_init(&method, KABI_OBJECT_DMABUF, KABI_METHOD_DMABUF_ALLOC);
	fd = method_add_new_object(&method, KABI_DMABUF_HANDLE);
	method_add_u64(&method, KABI_DMABUF_PAGE_OFFSET, page_offset);
	return set_errno_and_return(method_call(context, &method)) ? -1 : (int)*fd;
}
PRIVATE_SINCE_59(cmd_export_dmabuf, ibv_cmd_export_dmabuf_fd);

int cmd_alloc_dmah(struct ibv_context *context, struct verbs_dmah *dmah,
		   struct ibv_dmah_init_attr *attr)
{
	struct method method;
	const __u64 *handle;
	int err;

	method_init(&method, KABI_OBJECT_DMAH, KABI_METHOD_DMAH_ALLOC);
	handle = method_add_new_object(&method, KABI_DMAH_HANDLE);
	if (attr->comp_mask & IBV_DMAH_INIT_ATTR_MASK_CPU_ID)
		method_add_u32(&method, KABI_DMAH_CPU, attr->cpu_id);
	if (attr->comp_mask & IBV_DMAH_INIT_ATTR_MASK_PH)
		method_add_input(&method, KABI_DMAH_HINT, SPAN(attr->ph));
	if (attr->comp_mask & IBV_DMAH_INIT_ATTR_MASK_TPH_MEM_TYPE)
		method_add_enum(&method, KABI_DMAH_MEMORY_TYPE, attr->tph_mem_type, NO_SPAN);
	err = method_call(context, &method);
	if (!err) {
		dmah->dmah.context = context;
		dmah->handle = *handle;
	}
	return set_errno_and_return(err);
}
PRIVATE_SINCE_59(cmd_alloc_dmah, ibv_cmd_alloc_dmah);
