/* The command that creates a flow steering rule. */
#include "cmd/cmd.h"

#include <stdlib.h>

/* Public and kernel specs both begin with an 8-byte header that contains the type and size. */
typedef struct ib_uverbs_flow_spec_hdr spec_header;

enum { MAX_SPEC_SIZE = sizeof(struct ib_uverbs_flow_spec_ipv6) };

/* A match spec consists of a header, a value filter and a mask filter. */
static const struct filter_layout {
	uint32_t type;
	uint8_t copy_size;	/* bytes of the public filter that the kernel supports */
	uint8_t kernel_size;	/* size of the kernel's filter */
	bool supports_inner;	/* valid with IBV_FLOW_SPEC_INNER */
	bool has_variable_size; /* the filter size is derived from the spec's `size` */
} filter_layouts[] = {
	{ IBV_FLOW_SPEC_ETH, 16, 16, true },
	{ IBV_FLOW_SPEC_IPV4, 8, 8, true },
	{ IBV_FLOW_SPEC_IPV4_EXT, 12, 12, true, true },
	{ IBV_FLOW_SPEC_IPV6, 39, 40, true, true },
	{ IBV_FLOW_SPEC_ESP, 8, 8, true },
	{ IBV_FLOW_SPEC_TCP, 4, 4, true },
	{ IBV_FLOW_SPEC_UDP, 4, 4, true },
	{ IBV_FLOW_SPEC_VXLAN_TUNNEL, 4, 4, false, true },
	{ IBV_FLOW_SPEC_GRE, 8, 8, false },
	{ IBV_FLOW_SPEC_MPLS, 4, 4, true },
};

/* Specs are packed without padding, so `spec` may be unaligned. */
static spec_header read_spec_header(const char *spec)
{
	spec_header header = {};

	memcpy(&header, spec, offsetofend(spec_header, size));
	return header;
}

/* Filters with 2-byte alignment begin 2 bytes earlier than those with 4-byte alignment. */
static size_t get_filters_offset(uint32_t type)
{
	if (type == IBV_FLOW_SPEC_ETH || type == IBV_FLOW_SPEC_TCP || type == IBV_FLOW_SPEC_UDP)
		return offsetof(struct ibv_flow_spec_eth, val);
	return offsetof(struct ibv_flow_spec_ipv4, val);
}

static int encode_filters(const struct filter_layout *filter, const char *spec, spec_header *header,
			  char *to)
{
	const char *values = spec + get_filters_offset(filter->type);
	size_t stride = filter->copy_size;

	if (filter->has_variable_size) {
		if (header->size < sizeof(*header) + 2 * filter->copy_size)
			return EINVAL;
		stride = (header->size - sizeof(*header)) / 2;
	}
	/* A filter from a newer header may be longer, if its additional mask bytes are 0. */
	for (size_t i = filter->copy_size; i < stride; i++)
		if (values[stride + i])
			return EOPNOTSUPP;
	memcpy(to, values, filter->copy_size);
	memcpy(to + filter->kernel_size, values + stride, filter->copy_size);
	header->size = sizeof(*header) + 2 * filter->kernel_size;
	/* The kernel has one IPv4 type, and distinguishes IPV4 from IPV4_EXT by size. */
	if (filter->type == IBV_FLOW_SPEC_IPV4_EXT)
		header->type ^= IBV_FLOW_SPEC_IPV4_EXT ^ IBV_FLOW_SPEC_IPV4;
	return 0;
}

static int encode_action(const char *spec, spec_header *header, char *to)
{
	const struct verbs_flow_action *action;
	const struct verbs_counters *counters;

	header->size = sizeof(struct ib_uverbs_flow_spec_action_tag);
	switch (header->type) {
	case IBV_FLOW_SPEC_ACTION_DROP:
		header->size = sizeof(*header);
		return 0;
	case IBV_FLOW_SPEC_ACTION_TAG:
		memcpy(to, spec + offsetof(struct ibv_flow_spec_action_tag, tag_id),
		       sizeof(uint32_t));
		return 0;
	case IBV_FLOW_SPEC_ACTION_HANDLE:
		memcpy(&action, spec + offsetof(struct ibv_flow_spec_action_handle, action),
		       sizeof(action));
		memcpy(to, &action->handle, sizeof(action->handle));
		return 0;
	case IBV_FLOW_SPEC_ACTION_COUNT:
		memcpy(&counters, spec + offsetof(struct ibv_flow_spec_counter_action, counters),
		       sizeof(counters));
		memcpy(to, &counters->handle, sizeof(counters->handle));
		return 0;
	default:
		return EINVAL;
	}
}

/* Converts `header` to the kernel format, and writes the spec's body to the zeroed buffer `to`. */
static int encode_spec(const char *spec, spec_header *header, char *to)
{
	for (const struct filter_layout *filter = filter_layouts;
	     filter < filter_layouts + ARRAY_SIZE(filter_layouts); filter++)
		if (header->type == filter->type ||
		    (filter->supports_inner &&
		     header->type == (filter->type | IBV_FLOW_SPEC_INNER)))
			return encode_filters(filter, spec, header, to);
	return encode_action(spec, header, to);
}

static int encode_rule(struct ib_uverbs_flow_attr *rule, const struct ibv_flow_attr *attr)
{
	const char *spec = (const char *)(attr + 1);

	*rule = (struct ib_uverbs_flow_attr){
		.type = attr->type,
		.priority = attr->priority,
		.num_of_specs = attr->num_of_specs,
		.port = attr->port,
		.flags = attr->flags,
	};
	for (int i = 0; i < attr->num_of_specs; i++) {
		char *to = (char *)rule->flow_specs + rule->size;
		spec_header header = read_spec_header(spec);
		size_t public_size = header.size;
		int err = encode_spec(spec, &header, to + sizeof(header));

		if (err)
			return err;
		memcpy(to, &header, sizeof(header));
		rule->size += header.size;
		spec += public_size;
	}
	return 0;
}

int cmd_create_flow(struct ibv_qp *qp, struct ibv_flow *flow, struct ibv_flow_attr *attr,
		    void *driver_in, size_t driver_size)
{
	struct ib_uverbs_create_flow *request =
		calloc(1, sizeof(*request) + attr->num_of_specs * MAX_SPEC_SIZE);
	struct driver_data driver = { span_skip_bytes(make_span(driver_in, driver_size), 0) };
	struct ib_uverbs_create_flow_resp response = {};
	int err;

	if (!request)
		return set_errno_and_return(ENOMEM);
	request->qp_handle = qp->handle;
	err = encode_rule(&request->flow_attr, attr);
	if (!err)
		err = write_command(qp->context, EX_COMMAND(CREATE_FLOW),
				    make_span(request, sizeof(*request) + request->flow_attr.size),
				    SPAN(response), &driver);
	free(request);
	if (err)
		return set_errno_and_return(err);
	flow->context = qp->context;
	flow->handle = response.flow_handle;
	return 0;
}
PRIVATE_SINCE_34(cmd_create_flow, ibv_cmd_create_flow);
