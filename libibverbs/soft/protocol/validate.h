/* The checks of a request against its QP, by the responder or by a requester that copies directly.
 */
#ifndef SOFT_PROTOCOL_VALIDATE_H
#define SOFT_PROTOCOL_VALIDATE_H

#include "soft/core/node.h"
#include "soft/core/opcode.h"

enum request_status {
	REQUEST_VALID,
	/* These are dropped. */
	REQUEST_UNKNOWN_QP,
	REQUEST_PORT_DOWN,
	REQUEST_WRONG_STATE,
	REQUEST_WRONG_SERVICE_TYPE,
	REQUEST_WRONG_DESTINATION,
	REQUEST_WRONG_QKEY,
	REQUEST_WRONG_SOURCE,
	REQUEST_WRONG_SOURCE_QP,
	REQUEST_PSN_AHEAD,
	/* This is acknowledged and not executed. */
	REQUEST_DUPLICATE,
	/* These are invalid requests. */
	REQUEST_STRADDLES_PSN,
	REQUEST_OPCODE_DISABLED,
	REQUEST_RD_ATOMIC_EXCEEDED,
	REQUEST_WRONG_MTU,
};

static inline bool is_invalid_request(enum request_status status)
{
	return status > REQUEST_DUPLICATE;
}

/* Returns whether a requester could have produced `header`. The other checks assume it. */
bool validate_packet_format(const struct packet_header *header);

enum request_status validate_request(const struct soft_node *node, const struct qp_context *context,
				     const struct packet_header *header);

/* `context` may be NULL for REQUEST_UNKNOWN_QP. */
SLOW_PATH void validate_explain_status(enum request_status status, const struct qp_context *context,
				       const struct packet_header *header);

#endif
