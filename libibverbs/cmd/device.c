/* Commands that query device attributes. */
#include "cmd/cmd.h"

/* Providers format fw_ver themselves. */
// clang-format off
#define BASE_MEMBERS(X) \
	X(node_guid) X(sys_image_guid) X(vendor_id) X(vendor_part_id) X(hw_ver) X(phys_port_cnt) \
	X(device_cap_flags) X(atomic_cap) X(page_size_cap) X(local_ca_ack_delay) X(max_pkeys) \
	X(max_pd) X(max_ah) X(max_cq) X(max_cqe) X(max_mr) X(max_mr_size) X(max_mw) X(max_fmr) \
	X(max_map_per_fmr) X(max_qp) X(max_qp_wr) X(max_sge) X(max_sge_rd) X(max_qp_rd_atom) \
	X(max_qp_init_rd_atom) X(max_res_rd_atom) X(max_srq) X(max_srq_wr) X(max_srq_sge) \
	X(max_mcast_grp) X(max_mcast_qp_attach) X(max_total_mcast_qp_attach) X(max_raw_ipv6_qp) \
	X(max_raw_ethy_qp) X(max_ee) X(max_ee_rd_atom) X(max_ee_init_rd_atom) X(max_rdd)
// clang-format on

static void
copy_base_attr(struct ibv_device_attr *to,
	       const struct ib_uverbs_query_device_resp *from){ BASE_MEMBERS(COPY_MEMBER) }

/* A group is copied if both the caller's struct and the kernel's response contain it. */
// clang-format off
#define FIELD_BOUNDS(type, member) offsetof(struct type, member), offsetofend(struct type, member)
#define FIELD_GROUP(attr_field, response_field, size) \
	{ FIELD_BOUNDS(ibv_device_attr_ex, attr_field), \
	  FIELD_BOUNDS(ib_uverbs_ex_query_device_resp, response_field), size }
// clang-format on

/* The first `size` bytes of a group have the same layout in the public and the kernel struct. */
static const struct field_group {
	uint16_t attr_offset, attr_end, response_offset, response_end, size;
} field_groups[] = {
	FIELD_GROUP(odp_caps, odp_caps, offsetofend(struct ibv_odp_caps, per_transport_caps)),
	FIELD_GROUP(completion_timestamp_mask, timestamp_mask, sizeof(uint64_t)),
	FIELD_GROUP(hca_core_clock, hca_core_clock, sizeof(uint64_t)),
	FIELD_GROUP(device_cap_flags_ex, device_cap_flags_ex, sizeof(uint64_t)),
	FIELD_GROUP(rss_caps, rss_caps,
		    offsetofend(struct ibv_rss_caps, max_rwq_indirection_table_size)),
	FIELD_GROUP(max_wq_type_rq, max_wq_type_rq, sizeof(uint32_t)),
	FIELD_GROUP(raw_packet_caps, raw_packet_caps, sizeof(uint32_t)),
	FIELD_GROUP(tm_caps, tm_caps, sizeof(struct ibv_tm_caps)),
	FIELD_GROUP(cq_mod_caps, cq_moderation_caps, sizeof(struct ibv_cq_moderation_caps)),
	FIELD_GROUP(max_dm_size, max_dm_size, sizeof(uint64_t)),
	FIELD_GROUP(xrc_odp_caps, xrc_odp_caps, sizeof(uint32_t)),
};

static void copy_extended_attr(struct ibv_context *context, struct span attr,
			       const struct ib_uverbs_ex_query_device_resp *response)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(context->device)->sysfs;
	struct ibv_device_attr_ex *attr_ex = attr.data;

#pragma GCC unroll 16
	for (const struct field_group *group = field_groups;
	     group < field_groups + ARRAY_SIZE(field_groups); group++)
		if (attr.size >= group->attr_end &&
		    response->response_length >= group->response_end)
			memcpy((char *)attr.data + group->attr_offset,
			       (char *)response + group->response_offset, group->size);
	/* The response's phys_port_cnt is limited to 255. */
	if (attr.size >= offsetofend(struct ibv_device_attr_ex, phys_port_cnt_ex))
		attr_ex->phys_port_cnt_ex = dev->num_ports ?: response->base.phys_port_cnt;
}

static int query_device_legacy(struct ibv_context *context,
			       struct ib_uverbs_ex_query_device_resp *response)
{
	struct ib_uverbs_query_device request = {};

	response->response_length = sizeof(response->base);
	return write_command(context, COMMAND(QUERY_DEVICE), SPAN(request), SPAN(response->base),
			     nullptr);
}

int cmd_query_device(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
		     struct ibv_device_attr *attr, size_t attr_size,
		     struct ib_uverbs_ex_query_device_resp *resp, size_t *resp_size)
{
	struct ib_uverbs_ex_query_device request = {};
	struct ib_uverbs_ex_query_device_resp local_response;
	struct span response = resp ? make_span(resp, *resp_size)
				    : make_span(memset(&local_response, 0, sizeof(local_response)),
						sizeof(local_response));
	int err = EOPNOTSUPP;

	if ((input && input->comp_mask) || attr_size < sizeof(*attr))
		return set_errno_and_return(EINVAL);
	memset(attr, 0, attr_size);
	if (attr_size > sizeof(*attr))
		err = write_provider_command(context, EX_COMMAND(QUERY_DEVICE), SPAN(request),
					     NO_SPAN, response, sizeof(local_response));
	if (err == EOPNOTSUPP || err == ENOSYS) {
		attr_size = sizeof(*attr);
		err = query_device_legacy(context, response.data);
	}
	if (err)
		return set_errno_and_return(err);
	if (resp)
		*resp_size = resp->response_length;
	copy_base_attr(attr, response.data);
	copy_extended_attr(context, make_span(attr, attr_size), response.data);
	return 0;
}
PRIVATE_SINCE_34(cmd_query_device, ibv_cmd_query_device_any);
