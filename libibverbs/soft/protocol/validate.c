#include "soft/protocol/validate.h"

#include "soft/base/explain.h"
#include "soft/core/qp.h"

enum { DUPLICATE_PSN_RANGE = 1 << 23 };

bool validate_packet_format(const struct packet_header *header)
{
	bool has_grh = header->flags & PACKET_HAS_GRH;

	if (!is_opcode_supported(header->service_type, header->opcode) ||
	    opcode_table[header->opcode].is_local || header->offset > header->length)
		return false;
	if (header->service_type == SERVICE_UD)
		return !header->offset &&
		       header->payload_size == (uint64_t)header->length + (has_grh ? GRH_SIZE : 0);
	if (is_atomic_opcode(header->opcode))
		return !has_grh && !header->offset && header->length == sizeof(uint64_t) &&
		       header->payload_size == 2 * sizeof(uint64_t);
	return !has_grh &&
	       header->payload_size == MIN(header->length - header->offset, MAX_PACKET_PAYLOAD);
}

static uint32_t get_expected_psn(const struct qp_context *context)
{
	return LOAD(context->sequence) & PSN_MASK;
}

/* IBTA volume 1, 9.7.1 */
static enum request_status check_psn(const struct qp_context *context,
				     const struct packet_header *header)
{
	uint32_t distance = (get_expected_psn(context) - header->psn) & PSN_MASK;

	if (likely(!distance))
		return REQUEST_VALID;
	if (distance > DUPLICATE_PSN_RANGE)
		return REQUEST_PSN_AHEAD;
	return count_link_packets(header) <= distance ? REQUEST_DUPLICATE : REQUEST_STRADDLES_PSN;
}

/* A UD QP on RoCE has LID 0, and its port has several addresses. */
static enum request_status match_packet(const struct soft_node *node,
					const struct qp_context *context,
					const struct packet_header *header)
{
	uint32_t state = LOAD(context->state), lid = LOAD(context->lid);

	if (LOAD(context->qp_num) != header->dest_qp_num)
		return REQUEST_UNKNOWN_QP;
	if (shm_port_is_down(node_get_port(node, LOAD(context->device_index))))
		return REQUEST_PORT_DOWN;
	if (state < IBV_QPS_RTR || state > IBV_QPS_SQE)
		return REQUEST_WRONG_STATE;
	if (LOAD(context->service_type) != header->service_type)
		return REQUEST_WRONG_SERVICE_TYPE;
	if (lid && lid != header->dlid)
		return REQUEST_WRONG_DESTINATION;
	if (header->service_type == SERVICE_UD)
		return LOAD(context->qkey) == header->qkey ? REQUEST_VALID : REQUEST_WRONG_QKEY;
	if (LOAD(context->dest_lid) != header->slid)
		return REQUEST_WRONG_SOURCE;
	/* An unreliable connection accepts any PSN at the start of a message. */
	if (header->service_type == SERVICE_UC)
		return REQUEST_VALID;
	if (LOAD(context->dest_qp_num) != header->src_qp_num)
		return REQUEST_WRONG_SOURCE_QP;
	return check_psn(context, header);
}

/* Adapters round max_dest_rd_atomic up to a power of two. */
static bool has_responder_resources(const struct qp_context *context, uint32_t rd_atomic_count)
{
	unsigned int limit = LOAD(context->max_dest_rd_atomic), rounded_limit = 1;

	while (rounded_limit < limit)
		rounded_limit *= 2;
	return limit && rd_atomic_count <= rounded_limit;
}

enum request_status validate_request(const struct soft_node *node, const struct qp_context *context,
				     const struct packet_header *header)
{
	const struct opcode_info *opcode = &opcode_table[header->opcode];
	enum request_status status = match_packet(node, context, header);
	unsigned int mtu = LOAD(context->path_mtu);

	if (status || header->service_type == SERVICE_UD)
		return status;
	if (opcode->access & ~LOAD(context->access))
		return REQUEST_OPCODE_DISABLED;
	if (opcode->is_rd_atomic && !has_responder_resources(context, header->rd_atomic_count))
		return REQUEST_RD_ATOMIC_EXCEEDED;
	if (mtu != header->path_mtu && header->length > get_mtu_bytes(MIN(mtu, header->path_mtu)))
		return REQUEST_WRONG_MTU;
	return REQUEST_VALID;
}

#define EXPLAIN_DROP(header, cause, reason, ...)                                       \
	soft_explain(cause, "QP {qp_num} dropped a message from QP {src_qp}: " reason, \
		     AS_HEX(qp_num, (header)->dest_qp_num),                            \
		     AS_HEX(src_qp, (header)->src_qp_num) __VA_OPT__(, ) __VA_ARGS__)
#define EXPLAIN_REJECTION(header, cause, reason, ...)                  \
	soft_explain(cause, "QP {qp_num} rejected a request: " reason, \
		     AS_HEX(qp_num, (header)->dest_qp_num), __VA_ARGS__)

static void explain_wrong_address(enum request_status status, const struct qp_context *context,
				  const struct packet_header *header)
{
	if (MAX(header->slid, LOAD(context->lid)) > SOFT_MAX_DEVICES || !LOAD(context->lid))
		EXPLAIN_DROP(header, "gid_mismatch",
			     "each QP's ah_attr.grh.dgid must be the GID at the other's "
			     "grh.sgid_index, with the same RoCE version");
	else if (status == REQUEST_WRONG_DESTINATION)
		EXPLAIN_DROP(header, "wrong_dlid",
			     "the sender's ah_attr.dlid is {dlid}, but the port has LID {lid}",
			     AS_DECIMAL(dlid, header->dlid), AS_DECIMAL(lid, LOAD(context->lid)));
	else
		EXPLAIN_DROP(header, "wrong_slid",
			     "its ah_attr.dlid is {dlid}, but the sender's port has LID {lid}",
			     AS_DECIMAL(dlid, LOAD(context->dest_lid)),
			     AS_DECIMAL(lid, header->slid));
}

static void explain_drop(enum request_status status, const struct qp_context *context,
			 const struct packet_header *header)
{
	if (status == REQUEST_UNKNOWN_QP)
		soft_explain("unknown_qp",
			     "a message from QP {src_qp} was dropped: dest_qp_num or remote_qpn "
			     "{qp_num} does not exist",
			     AS_HEX(src_qp, header->src_qp_num),
			     AS_HEX(qp_num, header->dest_qp_num));
	else if (status == REQUEST_PORT_DOWN)
		EXPLAIN_DROP(header, "responder_port_down", "its port is down");
	else if (status == REQUEST_WRONG_STATE)
		EXPLAIN_DROP(header, "responder_not_ready", "its qp_state is {state}",
			     AS_TEXT(state, qp_get_state_name(LOAD(context->state))));
	else if (status == REQUEST_WRONG_SERVICE_TYPE)
		EXPLAIN_DROP(header, "qp_type_mismatch", "their qp_type differs");
	else if (status == REQUEST_WRONG_QKEY)
		EXPLAIN_DROP(header, "qkey_mismatch",
			     "remote_qkey {remote_qkey} is not its qkey {qkey}",
			     AS_HEX(remote_qkey, header->qkey), AS_HEX(qkey, LOAD(context->qkey)));
	else if (status == REQUEST_WRONG_SOURCE_QP)
		EXPLAIN_DROP(header, "dest_qp_num_mismatch", "its dest_qp_num is {dest_qp_num}",
			     AS_HEX(dest_qp_num, LOAD(context->dest_qp_num)));
	else if (status == REQUEST_PSN_AHEAD)
		EXPLAIN_DROP(header, "psn_mismatch",
			     "its rq_psn is not the sender's sq_psn ({rq_psn} and {sq_psn})",
			     AS_HEX(rq_psn, get_expected_psn(context)),
			     AS_HEX(sq_psn, header->psn));
	else
		explain_wrong_address(status, context, header);
}

void validate_explain_status(enum request_status status, const struct qp_context *context,
			     const struct packet_header *header)
{
	if (status < REQUEST_DUPLICATE)
		explain_drop(status, context, header);
	else if (status <= REQUEST_STRADDLES_PSN)
		EXPLAIN_DROP(
			header, "duplicate_psn",
			"it is a duplicate: the sender's sq_psn {sq_psn} precedes rq_psn {rq_psn}",
			AS_HEX(sq_psn, header->psn), AS_HEX(rq_psn, get_expected_psn(context)));
	else if (status == REQUEST_OPCODE_DISABLED)
		EXPLAIN_REJECTION(
			header, "qp_access_denied", "qp_access_flags {flags} lack {flag}",
			AS_HEX(flags, LOAD(context->access)),
			AS_TEXT(flag, mkey_get_access_name(opcode_table[header->opcode].access)));
	else if (status == REQUEST_RD_ATOMIC_EXCEEDED)
		EXPLAIN_REJECTION(
			header, "max_dest_rd_atomic_exceeded",
			"max_dest_rd_atomic is {max}, but the peer's max_rd_atomic let it "
			"have {count} reads and atomics outstanding",
			AS_DECIMAL(max, LOAD(context->max_dest_rd_atomic)),
			AS_DECIMAL(count, header->rd_atomic_count));
	else
		EXPLAIN_REJECTION(header, "path_mtu_mismatch",
				  "its path_mtu is {path_mtu} bytes, and the sender's {peer_mtu}",
				  AS_DECIMAL(path_mtu, get_mtu_bytes(LOAD(context->path_mtu))),
				  AS_DECIMAL(peer_mtu, get_mtu_bytes(header->path_mtu)));
}
