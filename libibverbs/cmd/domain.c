/* Commands that create protection domains and XRC domains. */
#include "cmd/cmd.h"

int cmd_alloc_pd(struct ibv_context *context, struct ibv_pd *pd, void *cmd, size_t cmd_size,
		 struct ib_uverbs_alloc_pd_resp *resp, size_t resp_size)
{
	struct ib_uverbs_alloc_pd request = {};
	int err = write_provider_command(context, COMMAND(ALLOC_PD), SPAN(request),
					 make_span(cmd, cmd_size), make_span(resp, resp_size),
					 sizeof(*resp));

	if (!err) {
		pd->context = context;
		pd->handle = resp->pd_handle;
	}
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_alloc_pd, ibv_cmd_alloc_pd);

int cmd_open_xrcd(struct ibv_context *context, struct verbs_xrcd *xrcd, int xrcd_size,
		  struct ibv_xrcd_init_attr *attr, void *cmd, size_t cmd_size,
		  struct ib_uverbs_open_xrcd_resp *resp, size_t resp_size)
{
	struct ib_uverbs_open_xrcd request = { .fd = attr->fd, .oflags = attr->oflags };
	int err;

	if (attr->comp_mask != (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS))
		return set_errno_and_return(
			attr->comp_mask < IBV_XRCD_INIT_ATTR_RESERVED ? EINVAL : EOPNOTSUPP);
	err = write_provider_command(context, COMMAND(OPEN_XRCD), SPAN(request),
				     make_span(cmd, cmd_size), make_span(resp, resp_size),
				     sizeof(*resp));
	if (err)
		return set_errno_and_return(err);
	xrcd->xrcd.context = context;
	xrcd->comp_mask =
		(size_t)xrcd_size > offsetof(struct verbs_xrcd, handle) ? XRCD_HAS_HANDLE : 0;
	if (xrcd->comp_mask)
		xrcd->handle = resp->xrcd_handle;
	return 0;
}
PRIVATE_SINCE_34(cmd_open_xrcd, ibv_cmd_open_xrcd);
