/* The command that creates an address handle. */
#include "cmd/cmd.h"

static void copy_ah_attr_to_kernel(struct ib_uverbs_ah_attr *to, const struct ibv_ah_attr *from)
{
	memcpy(to->grh.dgid, &from->grh.dgid, sizeof(to->grh.dgid));
	ROUTE_MEMBERS(COPY_GRH_MEMBER)
	ADDRESS_MEMBERS(COPY_MEMBER)
}

int cmd_create_ah(struct ibv_pd *pd, struct ibv_ah *ah, struct ibv_ah_attr *attr,
		  struct ib_uverbs_create_ah_resp *resp, size_t resp_size)
{
	struct ib_uverbs_create_ah request = { .user_handle = (uintptr_t)ah,
					       .pd_handle = pd->handle };
	int err;

	copy_ah_attr_to_kernel(&request.attr, attr);
	err = write_provider_command(pd->context, COMMAND(CREATE_AH), SPAN(request), NO_SPAN,
				     make_span(resp, resp_size), sizeof(*resp));
	if (err)
		return set_errno_and_return(err);
	ah->context = pd->context;
	ah->handle = resp->ah_handle;
	return 0;
}
PRIVATE_SINCE_34(cmd_create_ah, ibv_cmd_create_ah);
