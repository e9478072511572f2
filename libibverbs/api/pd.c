/* Protection domains, provider-allocated buffers and DMA handles. */
#include "api/api.h"

#include <fcntl.h>

struct ibv_pd *verbs_alloc_pd(struct ibv_context *context)
{
	struct ibv_pd *pd = get_provider_ops(context)->alloc_pd(context);

	if (pd)
		pd->context = context;
	return pd;
}
CURRENT(alloc_pd);

int verbs_dealloc_pd(struct ibv_pd *pd)
{
	return get_provider_ops(pd->context)->dealloc_pd(pd);
}
CURRENT(dealloc_pd);

void *ibv_alloc_buf(struct ibv_pd *pd, size_t size, struct ibv_buf **buf)
{
	return get_provider_ops(pd->context)->alloc_buf(pd, size, buf);
}

void ibv_free_buf(struct ibv_buf *buf)
{
	get_provider_ops(buf->pd->context)->free_buf(buf);
}

int ibv_export_buf_dmabuf_fd(struct ibv_buf *buf)
{
	return buf->dmabuf_fd < 0 ? set_errno_and_return_minus_one(ENODATA)
				  : fcntl(buf->dmabuf_fd, F_DUPFD_CLOEXEC, 0);
}

struct ibv_dmah *ibv_alloc_dmah(struct ibv_context *context, struct ibv_dmah_init_attr *attr)
{
	return get_provider_ops(context)->alloc_dmah(context, attr);
}

int ibv_dealloc_dmah(struct ibv_dmah *dmah)
{
	return get_provider_ops(dmah->context)->dealloc_dmah(dmah);
}
