/* Diagnoses a failed ibv_modify_qp(). */
#include "diagnostics/diagnose.h"

#include "abi/qp_state_table.h"
#include "provider/context.h"

struct modify_request {
	struct ibv_qp *qp;
	const struct ibv_qp_attr *attr;
	unsigned int mask;
	struct ibv_qp_attr current; /* only qp_state and port_num are valid */
};

/* Returns the name of a QP state or type without its "IBV_QPS_" or "IBV_QPT_" prefix. */
static const char *get_short_name(enum format format, unsigned int value)
{
	const char *name = get_constant_name(format, value);

	return name ? name + strlen("IBV_QPx_") : "an unknown state";
}

static void add_state(struct diagnosis *diagnosis, const char *name, enum ibv_qp_state state)
{
	diagnosis_add_value(diagnosis, name, "%s", get_short_name(AS_qp_state, state));
}

static void add_attr_mask(struct diagnosis *diagnosis, const char *name, unsigned int mask)
{
	char flags[640];
	struct text output = text_wrap_buffer(flags, sizeof(flags));

	if (!mask)
		return;
	text_append_flags(&output, AS_qp_mask, mask);
	diagnosis_add_value(diagnosis, name, "%s", flags);
}

static bool diagnose_illegal_transition(struct diagnosis *diagnosis, enum ibv_qp_type type,
					enum ibv_qp_state from, enum ibv_qp_state to)
{
	char states[64];
	struct text output = text_wrap_buffer(states, sizeof(states));

	for (enum ibv_qp_state next = IBV_QPS_RESET; next <= IBV_QPS_ERR; next++)
		if (qp_transition_lookup(type, from, next).legal)
			text_append_format(&output, "%s%s", *states ? " or " : "",
					   get_short_name(AS_qp_state, next));
	add_state(diagnosis, "from", from);
	add_state(diagnosis, "to", to);
	diagnosis_add_detail(diagnosis, "next_states", "%s", states);
	return diagnosis_set_cause(
		diagnosis, "invalid_qp_transition",
		"the QP state transition from {from} to {to} is invalid",
		"set qp_state to {next_states}, and connect in the order RESET, INIT, RTR, RTS");
}

/* Fills in the diagnosis for a `mask` that the legal `transition` does not accept. */
static bool diagnose_attr_mask(struct diagnosis *diagnosis, struct qp_transition transition,
			       unsigned int mask)
{
#define MASK_PREFIX "for QP type {qp_type} from {from} to {to}, attr_mask "
	unsigned int missing = qp_transition_get_missing_mask(transition, mask);
	unsigned int invalid = qp_transition_get_invalid_mask(transition, mask);
	unsigned int optional = transition.optional & ~IBV_QP_STATE;
	const char *description = MASK_PREFIX "lacks {missing} and must not have {invalid}";

	if (!invalid)
		description = MASK_PREFIX "lacks {missing}";
	else if (!missing)
		description = MASK_PREFIX "must not have {invalid}";
	add_attr_mask(diagnosis, "missing", missing);
	add_attr_mask(diagnosis, "invalid", invalid);
	add_attr_mask(diagnosis, "required", transition.required | IBV_QP_STATE);
	add_attr_mask(diagnosis, "optional", optional);
	return diagnosis_set_cause(diagnosis, "invalid_attr_mask", description,
				   optional ? "use {required}, with any of {optional}"
					    : "use {required}");
}

static bool diagnose_transition(struct verb_failure *failure, const struct modify_request *request)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	enum ibv_qp_type type = request->qp->qp_type;
	unsigned int mask = request->mask;
	enum ibv_qp_state from =
		mask & IBV_QP_CUR_STATE ? request->attr->cur_qp_state : request->current.qp_state;
	enum ibv_qp_state to = mask & IBV_QP_STATE ? request->attr->qp_state : from;
	struct qp_transition transition = qp_transition_lookup(type, from, to);

	/* The state table does not apply to iWARP or to vendor-specific QP types. */
	if (failure->context->device->transport_type != IBV_TRANSPORT_IB ||
	    type == IBV_QPT_DRIVER || qp_transition_is_valid_mask(transition, mask))
		return false;
	if (from != request->current.qp_state) {
		add_state(diagnosis, "cur_qp_state", from);
		add_state(diagnosis, "state", request->current.qp_state);
		return diagnosis_set_cause(
			diagnosis, "cur_qp_state_mismatch",
			"cur_qp_state is {cur_qp_state}, and the QP is in {state}",
			"clear IBV_QP_CUR_STATE in attr_mask");
	}
	if (!transition.legal && !(mask & IBV_QP_STATE)) {
		add_state(diagnosis, "state", from);
		return diagnosis_set_cause(diagnosis, "qp_state_required",
					   "attr_mask lacks IBV_QP_STATE, and no attribute can be "
					   "modified while a QP stays in {state}",
					   "add that flag, and set qp_state");
	}
	if (!transition.legal)
		return diagnose_illegal_transition(diagnosis, type, from, to);
	diagnosis_add_value(diagnosis, "qp_type", "%s", get_short_name(AS_qp_type, type));
	add_state(diagnosis, "from", from);
	add_state(diagnosis, "to", to);
	return diagnose_attr_mask(diagnosis, transition, mask);
}

static bool diagnose_path_mtu(struct diagnosis *diagnosis, enum ibv_mtu mtu, const char *limit_name,
			      enum ibv_mtu limit)
{
	const char *mtu_text = get_constant_name(AS_mtu, mtu),
		   *limit_text = get_constant_name(AS_mtu, limit);

	if (!limit_text || (mtu_text && mtu <= limit))
		return false;
	diagnosis_add_value(diagnosis, "limit", "%s", limit_text);
	if (!mtu_text) {
		diagnosis_add_value(diagnosis, "path_mtu", "%d", mtu);
		return diagnosis_set_cause(diagnosis, "invalid_path_mtu",
					   "path_mtu is {path_mtu}, which is not in enum ibv_mtu",
					   "use a constant up to {limit}");
	}
	diagnosis_add_value(diagnosis, "path_mtu", "%s", mtu_text);
	diagnosis_add_value(diagnosis, "limit_name", "%s", limit_name);
	return diagnosis_set_cause(diagnosis, "path_mtu_exceeded",
				   "path_mtu is {path_mtu}, and the port's {limit_name} is {limit}",
				   "set path_mtu to at most {limit}");
}

/* Checks numeric attributes against their field widths and the limits of the device and port. */
static bool diagnose_attr_ranges(struct verb_failure *failure, const struct modify_request *request,
				 const struct ibv_port_attr *port_attr)
{
	const struct ibv_device_attr *device_attr = &failure->device_attr;
	const struct ibv_qp_attr *attr = request->attr;
#define BOUND(bit, name, max)               \
	{                                   \
		bit, #name, attr->name, max \
	}
	const struct {
		unsigned int bit;
		const char *name;
		int value, max;
	} bounds[] = {
		BOUND(IBV_QP_MAX_QP_RD_ATOMIC, max_rd_atomic, device_attr->max_qp_init_rd_atom),
		BOUND(IBV_QP_MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, device_attr->max_qp_rd_atom),
		BOUND(IBV_QP_TIMEOUT, timeout, 31),
		BOUND(IBV_QP_PKEY_INDEX, pkey_index, port_attr->pkey_tbl_len - 1),
		BOUND(IBV_QP_MIN_RNR_TIMER, min_rnr_timer, 31),
		BOUND(IBV_QP_RETRY_CNT, retry_cnt, 7),
		BOUND(IBV_QP_RNR_RETRY, rnr_retry, 7),
	};

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		if (!(request->mask & bounds[i].bit) || bounds[i].max < 0 ||
		    bounds[i].value <= bounds[i].max)
			continue;
		diagnosis_add_value(failure->diagnosis, "parameter", "%s", bounds[i].name);
		diagnosis_add_value(failure->diagnosis, "value", "%d", bounds[i].value);
		diagnosis_add_value(failure->diagnosis, "limit", "%d", bounds[i].max);
		return diagnosis_set_cause(failure->diagnosis, "qp_attribute_out_of_range",
					   "{parameter} is {value}, and its maximum is {limit}",
					   "set {parameter} to at most {limit}");
	}
	return false;
}

static bool diagnose_paths(struct verb_failure *failure, const struct modify_request *request,
			   uint8_t port_num, const struct ibv_port_attr *port_attr)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	const struct ibv_qp_attr *attr = request->attr;

	if (request->mask & IBV_QP_AV && diagnose_ah_attr(failure, "ah_attr.", &attr->ah_attr))
		return true;
	if (failure->err != EINVAL)
		return false;
	if (request->mask & IBV_QP_AV && port_num && attr->ah_attr.port_num != port_num) {
		diagnosis_add_value(diagnosis, "value", "%u", attr->ah_attr.port_num);
		diagnosis_add_value(diagnosis, "port", "%u", port_num);
		return diagnosis_set_cause(
			diagnosis, "port_num_mismatch",
			"ah_attr.port_num is {value}, and the QP is on port {port}",
			"set ah_attr.port_num to {port}");
	}
	if (!(request->mask & IBV_QP_ALT_PATH))
		return false;
	if (port_attr->link_layer == IBV_LINK_LAYER_ETHERNET)
		return diagnosis_set_cause(diagnosis, "alt_path_unsupported",
					   "only InfiniBand supports alternate paths",
					   "clear IBV_QP_ALT_PATH in attr_mask");
	return diagnose_ah_attr(failure, "alt_ah_attr.", &attr->alt_ah_attr);
}

bool diagnose_modify_qp(struct verb_failure *failure)
{
	const struct call *call = failure->call;
	struct diagnosis *diagnosis = failure->diagnosis;
	struct modify_request request = { call_get_pointer(call, "qp"),
					  call_get_pointer(call, "attr"),
					  call_get_integer(call, "attr_mask") };
	const struct ibv_qp_attr *attr = request.attr;
	bool sets_mtu = request.mask & IBV_QP_PATH_MTU;
	struct ibv_qp_init_attr init_attr;
	struct ibv_port_attr port_attr = {};
	uint8_t port_num;

	/* qp->state can be stale: a transition to an error state does not update it. */
	if (get_provider_ops(failure->context)
		    ->query_qp(request.qp, &request.current, IBV_QP_STATE | IBV_QP_PORT,
			       &init_attr))
		request.current = (struct ibv_qp_attr){ request.qp->state };
	port_num = request.mask & IBV_QP_PORT ? attr->port_num : request.current.port_num;

	if (failure->err == EPERM && request.mask & IBV_QP_QKEY && attr->qkey >> 31) {
		diagnosis_add_detail(diagnosis, "qkey", "%#x", attr->qkey);
		return diagnosis_set_cause(diagnosis, "controlled_qkey",
					   "qkey {qkey} has bit 31 set, which requires CAP_NET_RAW",
					   "clear that bit");
	}
	if (failure->err == EINVAL && diagnose_transition(failure, &request))
		return true;
	if ((port_num || request.mask & IBV_QP_PORT) &&
	    diagnose_port_num(failure, "port_num", port_num, &port_attr))
		return true;
	if (diagnose_paths(failure, &request, port_num, &port_attr))
		return true;
	/* Some drivers accept a path_mtu above active_mtu, so that is checked last. */
	return failure->err == EINVAL &&
	       ((sets_mtu &&
		 diagnose_path_mtu(diagnosis, attr->path_mtu, "max_mtu", port_attr.max_mtu)) ||
		diagnose_attr_ranges(failure, &request, &port_attr) ||
		(sets_mtu &&
		 diagnose_path_mtu(diagnosis, attr->path_mtu, "active_mtu", port_attr.active_mtu)));
}
