/* Commands that query port attributes. */
#include "cmd/cmd.h"

// clang-format off
#define PORT_MEMBERS(X) \
	X(state) X(phys_state) X(link_layer) X(flags) X(port_cap_flags) X(lid) X(lmc) X(sm_lid) \
	X(sm_sl) X(max_mtu) X(active_mtu) X(active_width) X(active_speed) X(max_msg_sz) \
	X(max_vl_num) X(gid_tbl_len) X(pkey_tbl_len) X(bad_pkey_cntr) X(qkey_viol_cntr) \
	X(subnet_timeout) X(init_type_reply)
// clang-format on

static void copy_port_attr(struct ibv_port_attr *to, const struct ib_uverbs_query_port_resp *from)
{
	PORT_MEMBERS(COPY_MEMBER)
}

int cmd_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr, void *cmd,
		   size_t cmd_size)
{
	struct ib_uverbs_query_port request = { .port_num = port };
	struct kabi_query_port_resp response = {};
	struct method method;
	int err;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_PORT);
	method_add_u64(&method, UVERBS_ATTR_QUERY_PORT_PORT_NUM, port);
	method_add_output(&method, UVERBS_ATTR_QUERY_PORT_RESP, SPAN(response));
	err = method_try_call(context, &method);
	if (!err) {
		attr->port_cap_flags2 = response.port_cap_flags2;
		/* An older provider's `attr` may end before active_speed_ex. */
		if (get_uverbs_channel(context)->release >= RELEASE_WITH_ACTIVE_SPEED_EX)
			attr->active_speed_ex = response.active_speed_ex;
	} else if (err == METHOD_FALL_BACK) {
		err = write_provider_command(context, COMMAND(QUERY_PORT), SPAN(request),
					     make_span(cmd, cmd_size), SPAN(response.base),
					     sizeof(response.base));
	}
	if (!err)
		copy_port_attr(attr, &response.base);
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_query_port, ibv_cmd_query_port);

int cmd_query_port_speed(struct ibv_context *context, uint32_t port, uint64_t *speed)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_DEVICE, KABI_METHOD_QUERY_PORT_SPEED);
	method_add_u64(&method, KABI_PORT_SPEED_PORT, port);
	method_add_output(&method, KABI_PORT_SPEED_RESP, SPAN(*speed));
	return set_errno_and_return(method_call(context, &method));
}
PRIVATE_SINCE_59(cmd_query_port_speed, ibv_cmd_query_port_speed);
