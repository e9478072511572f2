/*
 * Entry points whose signature depends on the provider's release. Each converts its arguments and
 * calls the current implementation.
 */
#include "provider/abi_layout.h"
#include "provider/context.h"

void shim_set_ops(struct provider_context *provider_context, const void *table)
{
	struct ibv_context *context = provider_context_to_ibv(provider_context);

	ops_install(context, table, get_uverbs_channel(context)->release);
}
PRIVATE_SINCE_34(shim_set_ops, verbs_set_ops);

void shim_uninit_context(struct provider_context *context)
{
	context_uninit(provider_context_to_ibv(context));
}
PRIVATE_SINCE_34(shim_uninit_context, verbs_uninit_context);

int shim_get_context(struct provider_context *context, void *cmd, size_t cmd_size,
		     const struct ibv_fd_arr *fds, void *resp, size_t resp_size)
{
	return cmd_get_context(provider_context_to_ibv(context), make_span(cmd, cmd_size), fds,
			       make_span(resp, resp_size));
}
PRIVATE_SINCE_57(shim_get_context, ibv_cmd_get_context);

int shim_get_context_34(struct provider_context *context, void *cmd, size_t cmd_size, void *resp,
			size_t resp_size)
{
	return shim_get_context(context, cmd, cmd_size, nullptr, resp, resp_size);
}
PRIVATE_ONLY_34(shim_get_context_34, ibv_cmd_get_context);

/* A provider older than RELEASE_WITH_DMABUF_ATTRS does not pass `attrs`, so it is undefined. */
int shim_reg_dmabuf_mr_34(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
			  int access, struct verbs_mr *mr, struct ibv_command_buffer *attrs)
{
	bool has_attrs = get_uverbs_channel(pd->context)->release >= RELEASE_WITH_DMABUF_ATTRS;

	return cmd_reg_dmabuf_mr(pd, offset, length, iova, fd, access, mr,
				 has_attrs ? attrs : nullptr);
}
PRIVATE_ONLY_34(shim_reg_dmabuf_mr_34, ibv_cmd_reg_dmabuf_mr);

int shim_create_cq_ex2_34(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
			  struct ibv_cq *cq, void *cmd, size_t cmd_size, void *resp,
			  size_t resp_size, uint32_t cmd_flags, struct ibv_command_buffer *attrs)
{
	return cmd_create_cq_ex2(context, attr, nullptr, cq, cmd, cmd_size, resp, resp_size,
				 cmd_flags, attrs);
}
PRIVATE_ONLY_34(shim_create_cq_ex2_34, ibv_cmd_create_cq_ex2);
PRIVATE_ONLY(57, shim_create_cq_ex2_34, ibv_cmd_create_cq_ex2);

int shim_create_cq_ex_34(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
			 struct ibv_cq *cq, void *cmd, size_t cmd_size, void *resp,
			 size_t resp_size, uint32_t cmd_flags)
{
	return shim_create_cq_ex2_34(context, attr, cq, cmd, cmd_size, resp, resp_size, cmd_flags,
				     nullptr);
}
PRIVATE_ONLY_34(shim_create_cq_ex_34, ibv_cmd_create_cq_ex);
PRIVATE_ONLY(57, shim_create_cq_ex_34, ibv_cmd_create_cq_ex);

int shim_create_qp_ex2_34(struct ibv_context *context, struct ibv_qp *qp,
			  struct ibv_qp_init_attr_ex *attr, void *cmd, size_t cmd_size, void *resp,
			  size_t resp_size)
{
	return cmd_create_qp_ex2(context, qp, attr, cmd, cmd_size, resp, resp_size, nullptr);
}
PRIVATE_ONLY_34(shim_create_qp_ex2_34, ibv_cmd_create_qp_ex2);
PRIVATE_ONLY(57, shim_create_qp_ex2_34, ibv_cmd_create_qp_ex2);
PRIVATE_ONLY(59, shim_create_qp_ex2_34, ibv_cmd_create_qp_ex2);
