/*
 * Each transition lists the attributes that it accepts from any QP type, and each QP type lists the
 * attributes that it has. qp_transition_lookup() returns their intersection.
 */
#include "abi/qp_state_table.h"

#include <internal/util.h>

enum {
	LOCAL_PORT = IBV_QP_PKEY_INDEX | IBV_QP_PORT,
	DESTINATION = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN,
	MIGRATION = IBV_QP_ALT_PATH | IBV_QP_PATH_MIG_STATE,
	PROTECTION = IBV_QP_QKEY | IBV_QP_ACCESS_FLAGS,
	REQUESTER = IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	RESPONDER = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	RUNTIME_ATTRS = IBV_QP_CUR_STATE | PROTECTION | MIGRATION | IBV_QP_MIN_RNR_TIMER,

	ANY_SERVICE = LOCAL_PORT | IBV_QP_SQ_PSN | IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY,
	CONNECTED = ANY_SERVICE | DESTINATION | MIGRATION | IBV_QP_ACCESS_FLAGS,
	RELIABLE = CONNECTED | IBV_QP_TIMEOUT | REQUESTER | RESPONDER,
};

enum family {
	FAMILY_RAW = 1,
	FAMILY_UNRELIABLE = 2,
	FAMILY_RELIABLE = 4,
};

static const struct service_type {
	enum family family;
	unsigned int attributes, ignored;
} service_types[] = {
	[IBV_QPT_RC] = { FAMILY_RELIABLE, RELIABLE, 0 },
	[IBV_QPT_UC] = { FAMILY_UNRELIABLE, CONNECTED, 0 },
	[IBV_QPT_UD] = { FAMILY_UNRELIABLE, ANY_SERVICE | IBV_QP_QKEY, 0 },
	[IBV_QPT_RAW_PACKET] = { FAMILY_RAW, IBV_QP_PORT | IBV_QP_RATE_LIMIT, 0 },
	[IBV_QPT_XRC_SEND] = { FAMILY_RELIABLE, RELIABLE & ~RESPONDER, RESPONDER },
	[IBV_QPT_XRC_RECV] = { FAMILY_RELIABLE, RELIABLE & ~REQUESTER, REQUESTER },
};

/*
 * Two more transitions take no attributes: from any state to RESET, and from any state except RESET
 * to ERR.
 */
static const struct transition_entry {
	enum ibv_qp_state from, to;
	unsigned int required, optional;
	unsigned int excluded, excluded_families; /* optional bits, and where they are invalid */
} transition_table[] = {
	{ IBV_QPS_RESET, IBV_QPS_INIT, .required = LOCAL_PORT | PROTECTION },
	{ IBV_QPS_INIT, IBV_QPS_INIT, .optional = LOCAL_PORT | PROTECTION, .excluded = IBV_QP_PORT,
	  .excluded_families = FAMILY_RAW },
	{ IBV_QPS_INIT, IBV_QPS_RTR, .required = DESTINATION | RESPONDER,
	  .optional = IBV_QP_PKEY_INDEX | PROTECTION | IBV_QP_ALT_PATH },
	{ IBV_QPS_RTR, IBV_QPS_RTS, .required = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | REQUESTER,
	  .optional = RUNTIME_ATTRS | IBV_QP_RATE_LIMIT },
	{ IBV_QPS_RTS, IBV_QPS_RTS, .optional = RUNTIME_ATTRS | IBV_QP_RATE_LIMIT },
	{ IBV_QPS_RTS, IBV_QPS_SQD, .optional = IBV_QP_EN_SQD_ASYNC_NOTIFY },
	{ IBV_QPS_SQD, IBV_QPS_RTS, .optional = RUNTIME_ATTRS },
	{ IBV_QPS_SQD, IBV_QPS_SQD,
	  .optional = LOCAL_PORT | IBV_QP_AV | MIGRATION | PROTECTION | IBV_QP_TIMEOUT | REQUESTER |
		      RESPONDER,
	  .excluded = IBV_QP_PORT, .excluded_families = FAMILY_RAW | FAMILY_UNRELIABLE },
	{ IBV_QPS_SQE, IBV_QPS_RTS, .optional = IBV_QP_CUR_STATE | PROTECTION,
	  .excluded = IBV_QP_CUR_STATE | PROTECTION, .excluded_families = FAMILY_RELIABLE },
};

struct qp_transition qp_transition_lookup(enum ibv_qp_type type, enum ibv_qp_state from,
					  enum ibv_qp_state to)
{
	struct service_type service =
		service_types[(unsigned int)type < ARRAY_SIZE(service_types) ? type : 0];
	struct qp_transition transition = { .optional = IBV_QP_STATE, .ignored = service.ignored };

	if ((unsigned int)from > IBV_QPS_ERR)
		return transition;
	transition.legal = to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET);
	for (size_t i = 0; i < ARRAY_SIZE(transition_table); i++) {
		const struct transition_entry *entry = &transition_table[i];

		if (entry->from != from || entry->to != to)
			continue;
		transition.legal = true;
		transition.required = entry->required & service.attributes;
		transition.optional |= entry->optional & service.attributes;
		if (entry->excluded_families & service.family)
			transition.optional &= ~entry->excluded;
	}
	return transition;
}
