#include "soft/cm/command.h"

#include "soft/cm/descriptor.h"
#include "soft/cm/event.h"
#include "soft/cm/handle.h"
#include "soft/cm/handshake.h"
#include "soft/cm/id.h"
#include "soft/cm/path.h"
#include "soft/cm/query.h"
#include "soft/cm/resolve.h"

#include <internal/util.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MULTICAST_QP_NUM = 0xffffff, MAX_ACK_TIMEOUT = 31 };

/* Releases differ in their struct sizes: input is zero-extended, and output is truncated. */
struct command {
	struct cm_channel *channel;
	struct cm_id *id;
	union command_input {
		struct rdma_ucm_create_id create_id;
		struct rdma_ucm_destroy_id destroy_id;
		struct rdma_ucm_bind_ip bind_ip;
		struct rdma_ucm_bind bind;
		struct rdma_ucm_resolve_ip resolve_ip;
		struct rdma_ucm_resolve_addr resolve_addr;
		struct rdma_ucm_resolve_route resolve_route;
		struct rdma_ucm_query query;
		struct rdma_ucm_connect connect;
		struct rdma_ucm_listen listen;
		struct rdma_ucm_accept accept;
		struct rdma_ucm_reject reject;
		struct rdma_ucm_disconnect disconnect;
		struct rdma_ucm_init_qp_attr init_qp_attr;
		struct rdma_ucm_get_event get_event;
		struct rdma_ucm_set_option set_option;
		struct rdma_ucm_notify notify;
		struct rdma_ucm_join_ip_mcast join_ip_mcast;
		struct rdma_ucm_join_mcast join_mcast;
		struct rdma_ucm_migrate_id migrate_id;
		struct cm_write_event write_event;
	} input;
	union command_output {
		uint32_t handle, event_count;
		struct rdma_ucm_query_route_resp route;
		struct rdma_ucm_query_addr_resp addresses;
		struct cm_query_path_response path;
		struct ib_uverbs_qp_attr qp_attr;
		struct rdma_ucm_event_resp event;
	} output;
	size_t output_capacity, output_size;
};

static int find_id(const struct cm_channel *channel, uint32_t handle, struct cm_id **id)
{
	*id = cm_handle_get_object(&cm_manager.ids, handle);
	if (!*id || !(*id)->channel)
		return ENOENT;
	return (*id)->channel == channel ? 0 : EINVAL;
}

static int execute_create_id(struct command *command)
{
	const struct rdma_ucm_create_id *input = &command->input.create_id;
	uint8_t qp_type = input->qp_type;
	struct cm_id *id;
	int err;

	if (input->ps == RDMA_PS_TCP)
		qp_type = IBV_QPT_RC;
	else if (input->ps == RDMA_PS_UDP || input->ps == RDMA_PS_IPOIB)
		qp_type = IBV_QPT_UD;
	else if (input->ps != RDMA_PS_IB)
		return EINVAL;
	err = cm_id_create(command->channel, input->ps, qp_type, &id);
	if (err)
		return err;
	id->uid = input->uid;
	command->output.handle = id->handle;
	return 0;
}

static int execute_destroy_id(struct command *command)
{
	command->output.event_count = command->id->delivered_event_count;
	cm_id_destroy(command->id);
	return 0;
}

static int execute_migrate_id(struct command *command)
{
	const struct rdma_ucm_migrate_id *input = &command->input.migrate_id;
	const struct cm_channel *previous = cm_descriptor_get_channel(input->fd);
	struct cm_id *id;
	int err = previous ? find_id(previous, input->id, &id) : EINVAL;

	if (err)
		return err;
	cm_event_migrate_id(id, command->channel);
	command->output.event_count = id->delivered_event_count;
	return 0;
}

static int bind_sockaddr(struct cm_id *id, const void *sockaddr, size_t size)
{
	union cm_address address;

	return cm_address_parse(&address, sockaddr, size) ? cm_bind(id, &address) : EINVAL;
}

static int execute_bind_ip(struct command *command)
{
	return bind_sockaddr(command->id, &command->input.bind_ip.addr,
			     sizeof(struct sockaddr_in6));
}

static int execute_bind(struct command *command)
{
	const struct rdma_ucm_bind *input = &command->input.bind;

	return input->reserved ? EINVAL
			       : bind_sockaddr(command->id, &input->addr, input->addr_size);
}

static int execute_resolve_ip(struct command *command)
{
	const struct rdma_ucm_resolve_ip *input = &command->input.resolve_ip;
	union cm_address source, destination;

	if ((!cm_address_parse(&source, &input->src_addr, sizeof(input->src_addr)) &&
	     source.family) ||
	    !cm_address_parse(&destination, &input->dst_addr, sizeof(input->dst_addr)))
		return EINVAL;
	return cm_resolve_address(command->id, &source, &destination, input->timeout_ms);
}

static int execute_resolve_addr(struct command *command)
{
	const struct rdma_ucm_resolve_addr *input = &command->input.resolve_addr;
	union cm_address source = {}, destination;

	if (input->reserved ||
	    (input->src_size && !cm_address_parse(&source, &input->src_addr, input->src_size)) ||
	    !cm_address_parse(&destination, &input->dst_addr, input->dst_size))
		return EINVAL;
	return cm_resolve_address(command->id, &source, &destination, input->timeout_ms);
}

static int execute_resolve_route(struct command *command)
{
	return cm_resolve_route(command->id);
}

static int execute_query_route(struct command *command)
{
	cm_query_route(command->id, &command->output.route);
	return 0;
}

static int execute_query(struct command *command)
{
	size_t min_size = offsetof(struct rdma_ucm_query_addr_resp, ibdev_index);

	switch (command->input.query.option) {
	case RDMA_USER_CM_QUERY_ADDR:
		cm_query_addresses(command->id, &command->output.addresses);
		break;
	case RDMA_USER_CM_QUERY_GID:
		cm_query_gids(command->id, &command->output.addresses);
		break;
	case RDMA_USER_CM_QUERY_PATH:
		cm_query_path(command->id, &command->output.path);
		command->output_size = sizeof(command->output.path);
		min_size = offsetof(struct cm_query_path_response, path);
		break;
	default:
		return ENOSYS;
	}
	return command->output_capacity < min_size ? ENOSPC : 0;
}

static int execute_init_qp_attr(struct command *command)
{
	return cm_query_qp_attr(command->id, command->input.init_qp_attr.qp_state,
				&command->output.qp_attr);
}

static int execute_listen(struct command *command)
{
	return cm_listen(command->id);
}

static int execute_connect(struct command *command)
{
	return cm_connect(command->id, &command->input.connect);
}

static int execute_accept(struct command *command)
{
	return cm_accept(command->id, &command->input.accept);
}

static int execute_reject(struct command *command)
{
	return cm_reject(command->id, &command->input.reject);
}

static int execute_disconnect(struct command *command)
{
	return cm_disconnect(command->id);
}

static int execute_notify(struct command *command)
{
	return cm_notify(command->id, command->input.notify.event);
}

static int execute_get_event(struct command *command)
{
	return cm_event_deliver(command->channel, &command->output.event);
}

static int execute_write_event(struct command *command)
{
	const struct cm_write_event *input = &command->input.write_event;
	struct cm_event *event;

	if (input->event != CM_EVENT_USER && input->event != CM_EVENT_INTERNAL)
		return EINVAL;
	if (cm_event_reserve(command->id, 1))
		return ENOMEM;
	event = cm_event_post(command->id, input->event, input->status);
	memcpy(&event->response.param, &input->argument, sizeof(input->argument));
	return 0;
}

static int set_id_option(struct cm_id *id, uint32_t name, const uint8_t *value, size_t size)
{
	bool is_flag = name == RDMA_OPTION_ID_REUSEADDR || name == RDMA_OPTION_ID_AFONLY;
	int flag = 0;

	if (name > RDMA_OPTION_ID_ACK_TIMEOUT)
		return ENOSYS;
	if (size != (is_flag ? sizeof(flag) : sizeof(*value)))
		return EINVAL;
	memcpy(&flag, value, size);
	switch (name) {
	case RDMA_OPTION_ID_TOS:
		id->tos = *value;
		return 0;
	case RDMA_OPTION_ID_REUSEADDR:
		return cm_set_reusable(id, flag);
	case RDMA_OPTION_ID_AFONLY:
		if (id->state > CM_BOUND)
			return EINVAL;
		id->has_family_option = true;
		id->is_family_only = flag;
		return 0;
	default:
		if (id->qp_type != IBV_QPT_RC && id->qp_type != IBV_QPT_XRC_SEND)
			return EINVAL;
		id->ack_timeout = MIN(*value, MAX_ACK_TIMEOUT);
		return 0;
	}
}

static int execute_set_option(struct command *command)
{
	const struct rdma_ucm_set_option *input = &command->input.set_option;
	const void *value = (const void *)(uintptr_t)input->optval;

	if (!value)
		return EFAULT;
	if (input->level == RDMA_OPTION_ID)
		return set_id_option(command->id, input->optname, value, input->optlen);
	if (input->level != RDMA_OPTION_IB || input->optname != RDMA_OPTION_IB_PATH)
		return ENOSYS;
	/* Two devices have one path between them, so the caller's records add nothing. */
	if (!input->optlen || input->optlen % sizeof(struct ibv_path_data))
		return EINVAL;
	return cm_resolve_route(command->id);
}

static int join_group(struct command *command, uint64_t uid, const void *sockaddr, size_t size)
{
	struct cm_id *id = command->id;
	union cm_address address;
	struct cm_group *group;

	if (!cm_address_parse(&address, sockaddr, size) || !cm_id_is_datagram(id) ||
	    !id->local.lid || (id->state != CM_BOUND && id->state != CM_ADDRESS_RESOLVED) ||
	    (!cm_address_is_multicast(&address) && !cm_address_is_wildcard(&address)))
		return EINVAL;
	group = calloc(1, sizeof(*group));
	if (!group || cm_event_reserve(id, 1) ||
	    cm_handle_allocate(&cm_manager.groups, group, &group->handle)) {
		free(group);
		return ENOMEM;
	}
	TAILQ_INSERT_TAIL(&id->groups, group, link);
	group->id = id;
	group->event = cm_event_post(id, CM_EVENT_MULTICAST_JOIN, 0);
	group->event->group = group;
	group->event->response.uid = uid;
	group->event->response.id = command->output.handle = group->handle;
	group->event->response.param.ud = (struct rdma_ucm_ud_param){
		.qp_num = MULTICAST_QP_NUM,
		.qkey = id->local.qkey,
		.ah_attr = cm_path_get_group_ah_attr(id, &address),
	};
	return 0;
}

static int execute_join_ip_mcast(struct command *command)
{
	const struct rdma_ucm_join_ip_mcast *input = &command->input.join_ip_mcast;

	return join_group(command, input->uid, &input->addr, sizeof(input->addr));
}

static int execute_join_mcast(struct command *command)
{
	const struct rdma_ucm_join_mcast *input = &command->input.join_mcast;

	if (input->join_flags >= RDMA_MC_JOIN_FLAG_RESERVED)
		return EINVAL;
	return join_group(command, input->uid, &input->addr, input->addr_size);
}

static int execute_leave_mcast(struct command *command)
{
	struct cm_group *group =
		cm_handle_get_object(&cm_manager.groups, command->input.destroy_id.id);

	if (!group)
		return ENOENT;
	if (group->id->channel != command->channel)
		return EINVAL;
	command->output.event_count = !group->event;
	cm_group_destroy(group);
	return 0;
}

/* The fabric has no subnet administrator, and so no service records. */
static int execute_resolve_ib_service(struct command *command)
{
	return EOPNOTSUPP;
}

/* The input must reach the end of `last`. The id's handle is in the member `id` of `member`. */
#define INPUT(member, last) .min_input_size = offsetofend(union command_input, member.last)
#define ID_INPUT(member, last) \
	INPUT(member, last), .has_id = true, .id_offset = offsetof(union command_input, member.id)
/* The result is `result` of union command_output. Its address is `response` of `member`. */
#define OUTPUT(member, result, min_size)                                   \
	.response_offset = offsetof(union command_input, member.response), \
	.output_size = sizeof((union command_output){}.result), .min_output_size = (min_size)

static const struct command_type {
	int (*execute)(struct command *command);
	uint16_t min_input_size, id_offset, response_offset, min_output_size, output_size;
	bool has_id;
} command_types[CM_COMMAND_COUNT] = {
#define COMMAND(name, ...) [RDMA_USER_CM_CMD_##name] = { __VA_ARGS__ }
	COMMAND(CREATE_ID, execute_create_id, INPUT(create_id, reserved),
		OUTPUT(create_id, handle, 4)),
	COMMAND(DESTROY_ID, execute_destroy_id, ID_INPUT(destroy_id, id),
		OUTPUT(destroy_id, event_count, 4)),
	COMMAND(MIGRATE_ID, execute_migrate_id, INPUT(migrate_id, fd),
		OUTPUT(migrate_id, event_count, 0)),
	COMMAND(BIND_IP, execute_bind_ip, ID_INPUT(bind_ip, id)),
	COMMAND(BIND, execute_bind, ID_INPUT(bind, addr)),
	COMMAND(RESOLVE_IP, execute_resolve_ip, ID_INPUT(resolve_ip, timeout_ms)),
	COMMAND(RESOLVE_ADDR, execute_resolve_addr, ID_INPUT(resolve_addr, dst_addr)),
	COMMAND(RESOLVE_ROUTE, execute_resolve_route, ID_INPUT(resolve_route, timeout_ms)),
	COMMAND(QUERY_ROUTE, execute_query_route, ID_INPUT(query, id),
		OUTPUT(query, route, offsetof(struct rdma_ucm_query_route_resp, ibdev_index))),
	COMMAND(QUERY, execute_query, ID_INPUT(query, option), OUTPUT(query, addresses, 0)),
	COMMAND(INIT_QP_ATTR, execute_init_qp_attr, ID_INPUT(init_qp_attr, qp_state),
		OUTPUT(init_qp_attr, qp_attr, sizeof(struct ib_uverbs_qp_attr))),
	COMMAND(LISTEN, execute_listen, ID_INPUT(listen, backlog)),
	COMMAND(CONNECT, execute_connect, ID_INPUT(connect, id)),
	COMMAND(ACCEPT, execute_accept, ID_INPUT(accept, id)),
	COMMAND(REJECT, execute_reject, ID_INPUT(reject, private_data)),
	COMMAND(DISCONNECT, execute_disconnect, ID_INPUT(disconnect, id)),
	COMMAND(NOTIFY, execute_notify, ID_INPUT(notify, event)),
	COMMAND(GET_EVENT, execute_get_event, INPUT(get_event, response),
		OUTPUT(get_event, event, offsetof(struct rdma_ucm_event_resp, reserved))),
	COMMAND(SET_OPTION, execute_set_option, ID_INPUT(set_option, optlen)),
	COMMAND(JOIN_IP_MCAST, execute_join_ip_mcast, ID_INPUT(join_ip_mcast, id),
		OUTPUT(join_ip_mcast, handle, 4)),
	COMMAND(JOIN_MCAST, execute_join_mcast, ID_INPUT(join_mcast, addr),
		OUTPUT(join_mcast, handle, 4)),
	COMMAND(LEAVE_MCAST, execute_leave_mcast, INPUT(destroy_id, id),
		OUTPUT(destroy_id, event_count, 4)),
#undef COMMAND
	[CM_COMMAND_RESOLVE_IB_SERVICE] = { execute_resolve_ib_service },
	[CM_COMMAND_WRITE_EVENT] = { execute_write_event, ID_INPUT(write_event, argument) },
};

static int dispatch_command(struct command *command, const struct command_type *type)
{
	const char *input = (const char *)&command->input;
	uint64_t response;
	uint32_t handle;
	int err;

	memcpy(&response, input + type->response_offset, sizeof(response));
	memcpy(&handle, input + type->id_offset, sizeof(handle));
	if (command->output_capacity < type->min_output_size)
		return ENOSPC;
	if (type->output_size && !response)
		return EFAULT;
	command->output_size = type->output_size;
	err = type->has_id ? find_id(command->channel, handle, &command->id) : 0;
	err = err ?: type->execute(command);
	if (!err && type->output_size)
		memcpy((void *)(uintptr_t)response, &command->output,
		       MIN(command->output_size, command->output_capacity));
	return err;
}

int cm_command_execute(struct cm_channel *channel, const void *data, size_t size)
{
	struct rdma_ucm_cmd_hdr header;
	const struct command_type *type;
	struct command command;

	if (size < sizeof(header))
		return EINVAL;
	memcpy(&header, data, sizeof(header));
	if (header.cmd >= CM_COMMAND_COUNT || header.in > size - sizeof(header))
		return EINVAL;
	type = &command_types[header.cmd];
	if (!type->execute)
		return ENOSYS;
	if (header.in < type->min_input_size)
		return EINVAL;
	memset(&command, 0, sizeof(command));
	memcpy(&command.input, (const char *)data + sizeof(header),
	       MIN(header.in, sizeof(command.input)));
	command.channel = channel;
	command.output_capacity = header.out;
	return dispatch_command(&command, type);
}
