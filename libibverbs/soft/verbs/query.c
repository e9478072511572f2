/* The attributes of the device and of its port. */
#include "soft/verbs/verbs.h"

#include <endian.h>

enum {
	WIDTH_4X = 2,
	SPEED_EDR = 32,
	PHYSICAL_DISABLED = 3,
	PHYSICAL_LINK_UP = 5,
	CAPABILITIES = IBV_DEVICE_CURR_QP_STATE_MOD | IBV_DEVICE_SYS_IMAGE_GUID |
		       IBV_DEVICE_RC_RNR_NAK_GEN | IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_XRC |
		       IBV_DEVICE_MEM_MGT_EXTENSIONS | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
};

/* The caller's struct may be shorter or longer than ours. */
static void copy_to_caller(struct span destination, struct span source)
{
	memset(destination.data, 0, destination.size);
	memcpy(destination.data, source.data, MIN(destination.size, source.size));
}

static struct ibv_device_attr get_device_attr(uint16_t lid)
{
	return (struct ibv_device_attr){
		.fw_ver = SOFT_LAYOUT_VERSION ".0.0",
		.node_guid = soft_make_guid(lid),
		.sys_image_guid = soft_make_guid(lid),
		.max_mr_size = MAX_MR_SIZE,
		.page_size_cap = ~0xfffULL,
		.vendor_id = be64toh(soft_make_guid(lid)) >> 40,
		.max_qp = object_limits[OBJECT_QP],
		.max_qp_wr = MAX_QUEUE_DEPTH,
		.device_cap_flags = CAPABILITIES,
		.max_sge = MAX_SGE,
		.max_sge_rd = MAX_SGE,
		.max_cq = object_limits[OBJECT_CQ],
		.max_cqe = MAX_CQE,
		.max_mr = object_limits[OBJECT_MR],
		.max_pd = object_limits[OBJECT_PD],
		.max_qp_rd_atom = MAX_RD_ATOMIC,
		.max_res_rd_atom = MAX_RD_ATOMIC * object_limits[OBJECT_QP],
		.max_qp_init_rd_atom = MAX_RD_ATOMIC,
		.atomic_cap = IBV_ATOMIC_HCA,
		.max_mw = object_limits[OBJECT_MW],
		.max_mcast_grp = MAX_MCAST_GROUPS,
		.max_mcast_qp_attach = MAX_MCAST_QP_ATTACH,
		.max_total_mcast_qp_attach = MAX_MCAST_GROUPS * MAX_MCAST_QP_ATTACH,
		.max_ah = object_limits[OBJECT_AH],
		.max_srq = object_limits[OBJECT_SRQ],
		.max_srq_wr = MAX_QUEUE_DEPTH,
		.max_srq_sge = MAX_SGE,
		.max_pkeys = 1,
		.local_ca_ack_delay = 15,
		.phys_port_cnt = 1,
	};
}

static int query_device_ex(struct ibv_context *context,
			   const struct ibv_query_device_ex_input *input,
			   struct ibv_device_attr_ex *attr, size_t size)
{
	struct ibv_device_attr_ex extended_attr = {
		.orig_attr = get_device_attr(context_get_lid(to_soft_context(context))),
		.completion_timestamp_mask = UINT64_MAX,
		.hca_core_clock = NS_PER_S / 1000,
		.device_cap_flags_ex = CAPABILITIES,
		.phys_port_cnt_ex = 1,
	};

	if ((input && input->comp_mask) || size < sizeof(extended_attr.orig_attr))
		return set_errno_and_return(EINVAL);
	copy_to_caller(make_span(attr, size), SPAN(extended_attr));
	return 0;
}

static int query_port(struct ibv_context *verbs_context, uint8_t port, struct ibv_port_attr *attr)
{
	const struct soft_context *context = to_soft_context(verbs_context);
	bool is_down;

	if (port != SOFT_PORT_NUMBER)
		return set_errno_and_return(EINVAL);
	is_down = !context->node->is_inherited &&
		  shm_port_is_down(node_get_port(context->node, context->device_index));
	*attr = (struct ibv_port_attr){
		.state = is_down ? IBV_PORT_DOWN : IBV_PORT_ACTIVE,
		.max_mtu = (enum ibv_mtu)PORT_MTU,
		.active_mtu = (enum ibv_mtu)PORT_MTU,
		.gid_tbl_len = soft_get_gid_table_length(context->is_roce),
		.port_cap_flags = soft_get_port_capabilities(context->is_roce),
		.max_msg_sz = MAX_MESSAGE_SIZE,
		.pkey_tbl_len = 1,
		.lid = context->is_roce ? 0 : context_get_lid(context),
		.max_vl_num = 1,
		.active_width = WIDTH_4X,
		.active_speed = SPEED_EDR,
		.phys_state = is_down ? PHYSICAL_DISABLED : PHYSICAL_LINK_UP,
		.link_layer =
			context->is_roce ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
		.flags = context->is_roce ? IBV_QPF_GRH_REQUIRED : 0,
	};
	return 0;
}

static int query_rt_values(struct ibv_context *context, struct ibv_values_ex *values)
{
	if (values->comp_mask & ~IBV_VALUES_MASK_RAW_CLOCK)
		return set_errno_and_return(EINVAL);
	if (values->comp_mask)
		clock_gettime(CLOCK_MONOTONIC, &values->raw_clock);
	return 0;
}

const struct provider_ops soft_query_ops = {
	.query_device_ex = query_device_ex,
	.query_port = query_port,
	.query_rt_values = query_rt_values,
};

/* A forked child sees the table as it was at the fork. */
static int read_gid_table(struct soft_context *context, struct soft_gid_table *table)
{
	int err;

	if (control_verb_enter(context->node)) {
		*table = context->gid_table;
		return 0;
	}
	err = path_read_gid_table(context, table);
	control_verb_leave();
	return err;
}

static int query_gid(struct ibv_context *verbs_context, uint32_t port, uint32_t index,
		     uint32_t flags, enum gid_field_mask fields, struct span result)
{
	struct soft_context *context = to_soft_context(verbs_context);
	struct soft_gid_table table;
	int err;

	if (port != SOFT_PORT_NUMBER || index >= soft_get_gid_table_length(context->is_roce) ||
	    flags || result.size < sizeof(*table.entries))
		return EINVAL;
	err = read_gid_table(context, &table);
	if (err || index >= table.count)
		return err ?: ENODATA;
	copy_to_caller(result, SPAN(table.entries[index]));
	return 0;
}

static int query_gid_table(struct ibv_context *context, uint32_t flags, void *entries,
			   size_t entry_size, size_t max_entries, size_t *count)
{
	struct soft_gid_table table;
	int err = read_gid_table(to_soft_context(context), &table);

	if (err || flags || entry_size < sizeof(*table.entries) || max_entries < table.count)
		return err ?: EINVAL;
	for (unsigned int i = 0; i < table.count; i++)
		copy_to_caller(make_span((char *)entries + i * entry_size, entry_size),
			       SPAN(table.entries[i]));
	*count = table.count;
	return 0;
}

static int query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	if (port != SOFT_PORT_NUMBER || index)
		return EINVAL;
	*pkey = htobe16(SOFT_PKEY);
	return 0;
}

/* A forked child may wait for asynchronous events before it has created an object. */
static int read_event(struct ibv_context *context, struct ibv_comp_channel *channel,
		      struct span result)
{
	int err = channel ? event_check_channel(channel)
			  : process_adopt_context(to_soft_context(context));

	return err ? set_errno_and_return(err)
		   : event_read_next(context, channel ? channel->fd : context->async_fd, result);
}

static int open_channel(struct ibv_comp_channel *channel)
{
	return process_adopt_context(to_soft_context(channel->context))
		       ?: event_open_channel(channel);
}

const struct core_ops soft_core_ops = {
	.query_gid = query_gid,
	.query_gid_table = query_gid_table,
	.query_pkey = query_pkey,
	.open_channel = open_channel,
	.read_event = read_event,
};
