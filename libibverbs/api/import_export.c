/* Import and export of objects shared between processes or devices. */
#include "api/api.h"

struct ibv_pd *ibv_import_pd(struct ibv_context *context, uint32_t handle)
{
	return get_provider_ops(context)->import_pd(context, handle);
}

struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t handle)
{
	return get_provider_ops(pd->context)->import_mr(pd, handle);
}

struct ibv_dm *ibv_import_dm(struct ibv_context *context, uint32_t handle)
{
	return get_provider_ops(context)->import_dm(context, handle);
}

void ibv_unimport_pd(struct ibv_pd *pd)
{
	get_provider_ops(pd->context)->unimport_pd(pd);
}

void ibv_unimport_mr(struct ibv_mr *mr)
{
	get_provider_ops(mr->context)->unimport_mr(mr);
}

void ibv_unimport_dm(struct ibv_dm *dm)
{
	get_provider_ops(dm->context)->unimport_dm(dm);
}

int ibv_dm_export_dmabuf_fd(struct ibv_dm *dm)
{
	return get_provider_ops(dm->context)->dm_export_dmabuf_fd(dm);
}
