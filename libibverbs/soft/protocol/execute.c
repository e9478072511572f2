#include "soft/protocol/execute.h"

#include "soft/base/explain.h"
#include "soft/protocol/validate.h"
#include "soft/shm/shared_object.h"

static struct recv_queue *get_rq(const struct responder_context *responder)
{
	return responder->qp ? &responder->qp->rq : nullptr;
}

/* `event` is 0 if a completion has reported the error. */
static void fail_qp(const struct responder_context *responder, enum ibv_event_type event)
{
	const struct fabric *fabric = &responder->node->fabric;
	const struct shared_object *object;

	if (responder->qp) {
		if (event)
			qp_raise_event(responder->qp, &responder->qp->error_event, event);
		qp_enter_error(responder->qp);
		return;
	}
	STORE(responder->shm->pending_event, event);
	STORE(responder->shm->state, IBV_QPS_ERR);
	object = &fabric->table->xrc_qps[responder->shm - fabric->table->xrc_qp_contexts];
	for (unsigned int slot = 0;
	     (slot = shared_object_find_user(fabric, object, slot)) < NODE_SLOT_COUNT; slot++)
		doorbell_raise_control_event(&fabric->table->nodes[slot].doorbell,
					     CONTROL_STATE_CHANGED);
}

SLOW_PATH static enum ack_syndrome reject_request(const struct responder_context *responder,
						  const struct packet_header *header,
						  enum ack_syndrome syndrome,
						  enum ibv_event_type event)
{
	if (!(header->service_type & SERVICE_RELIABLE))
		return SYNDROME_DROPPED;
	fail_qp(responder, event);
	return syndrome;
}

static uint32_t get_grh_space(const struct packet_header *header)
{
	return header->service_type == SERVICE_UD ? GRH_SIZE : 0;
}

static void complete_receive(const struct responder_context *responder,
			     const struct packet_header *header, enum ibv_wc_status status)
{
	const struct opcode_info *opcode = &opcode_table[header->opcode];
	struct ibv_wc wc = {
		.wr_id = responder->state->wqe->wr_id,
		.status = status,
		.opcode = opcode->access ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV,
		.byte_len = header->length + get_grh_space(header),
		.imm_data = header->immediate,
		.qp_num = header->dest_qp_num,
		.src_qp = header->src_qp_num,
		.wc_flags = opcode->wc_flags | (header->flags & PACKET_HAS_GRH ? IBV_WC_GRH : 0),
		.slid = responder->cq->context->is_roce ? 0 : header->slid,
		.sl = header->sl,
	};

	/* The program may repost as soon as it sees the completion, so the WQE is freed first. */
	responder_free_wqe(responder->state, get_rq(responder));
	cq_add_completion(responder->cq, responder->qp ? &responder->qp->recv_completions : nullptr,
			  0, &wc, header->flags & PACKET_SOLICITED);
}

SLOW_PATH static enum ack_syndrome fail_receive(const struct responder_context *responder,
						const struct packet_header *header,
						enum ibv_wc_status status,
						enum ack_syndrome syndrome)
{
	complete_receive(responder, header, status);
	fail_qp(responder, 0);
	return syndrome;
}

static enum ack_syndrome take_recv_wqe(const struct responder_context *responder,
				       const struct packet_header *header)
{
	struct responder_state *state = responder->state;

	if (!responder_take_wqe(state, get_rq(responder), responder->srq))
		return SYNDROME_RNR + LOAD(responder->shm->min_rnr_timer) % SYNDROME_RNR;
	if (header->service_type & SERVICE_RELIABLE ||
	    subtract_time_ms(state->wqe->post_time_ms, header->send_time_ms) <= MAX_POST_DELAY_MS)
		return SYNDROME_ACK;
	return soft_reject(SYNDROME_DROPPED, "receive_posted_late",
			   "QP {qp_num} dropped a message: no receive was posted when it was sent",
			   AS_HEX(qp_num, header->dest_qp_num));
}

/* A datagram's buffer starts with space for a GRH, whether or not it has one. */
static enum ack_syndrome scatter_payload(const struct responder_context *responder,
					 const struct packet_header *header, uint8_t *payload)
{
	const struct recv_wqe *wqe = responder->state->wqe;
	const struct recv_queue *queue =
		responder->srq ? &responder->srq->queue : get_rq(responder);
	uint32_t offset =
		header->flags & PACKET_HAS_GRH ? 0 : get_grh_space(header) + header->offset;
	struct mkey_access access = { .pd_handle = queue->pd_handle,
				      .qp_num = header->dest_qp_num,
				      .access = IBV_ACCESS_LOCAL_WRITE };
	struct iov_list buffers;

	if ((uint64_t)header->length + get_grh_space(header) > wqe->length) {
		soft_explain("receive_too_short",
			     "QP {qp_num}: a receive's sg_list has {buffer_size} bytes, but the "
			     "message needs {length}",
			     AS_HEX(qp_num, header->dest_qp_num),
			     AS_DECIMAL(buffer_size, wqe->length),
			     AS_DECIMAL(length, header->length + get_grh_space(header)));
		return fail_receive(responder, header, IBV_WC_LOC_LEN_ERR,
				    SYNDROME_INVALID_REQUEST);
	}
	if (mkey_translate_sg_list(responder->node, access, wqe->sg_list, offset,
				   header->payload_size, &buffers) &&
	    (iov_list_access(&buffers, ACCESS_SCATTER, payload) ||
	     mkey_explain_fault(header->dest_qp_num)))
		return SYNDROME_ACK;
	return fail_receive(responder, header, IBV_WC_LOC_PROT_ERR, SYNDROME_OPERATION_ERROR);
}

static bool execute_atomic(const struct packet_header *header, const struct iov_list *target,
			   uint8_t *payload)
{
	bool is_addition = header->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD, is_mapped;
	uint64_t operands[2];

	/* `swap` is in the packet's second cache line. */
	memcpy(operands, payload, is_addition ? sizeof(operands[0]) : sizeof(operands));
	is_mapped = iov_list_access(target, is_addition ? ACCESS_FETCH_ADD : ACCESS_COMPARE_SWAP,
				    operands);
	memcpy(payload, &operands[0], sizeof(operands[0]));
	return is_mapped;
}

SLOW_PATH static enum ack_syndrome
reject_misaligned_atomic(const struct responder_context *responder,
			 const struct packet_header *header)
{
	soft_explain(
		"misaligned_atomic",
		"QP {qp_num} rejected an atomic: remote_addr {remote_addr} is not 8-byte aligned",
		AS_HEX(qp_num, header->dest_qp_num), AS_HEX(remote_addr, header->remote_address));
	return reject_request(responder, header, SYNDROME_INVALID_REQUEST, IBV_EVENT_QP_ACCESS_ERR);
}

/* The key is checked for each packet, since it may be invalidated during a message. */
static enum ack_syndrome access_memory(const struct responder_context *responder,
				       const struct packet_header *header, uint8_t *payload)
{
	struct mkey_access access = { header->rkey,	      responder->pd_handle,
				      header->dest_qp_num,    opcode_table[header->opcode].access,
				      header->remote_address, header->length };
	bool is_atomic = is_atomic_opcode(header->opcode), is_mapped;
	struct mkey *mkey;
	struct iov_list target;
	uintptr_t address;

	/* IBTA volume 1, C9-88 */
	if (!header->length)
		return SYNDROME_ACK;
	if (is_atomic && header->remote_address % sizeof(uint64_t))
		return reject_misaligned_atomic(responder, header);
	mkey = mkey_begin_remote_access(responder->node, &access);
	if (!mkey)
		return reject_request(responder, header, SYNDROME_ACCESS_ERROR,
				      IBV_EVENT_QP_ACCESS_ERR);
	address = mkey_translate_iova(&mkey->context, access.iova + header->offset);
	if (is_atomic && address % sizeof(uint64_t)) {
		mkey_end_remote_access(mkey);
		return reject_misaligned_atomic(responder, header);
	}
	target.count = 0;
	iov_list_append(&target, address, header->payload_size, &mkey->region->watch);
	if (is_atomic)
		is_mapped = execute_atomic(header, &target, payload);
	else
		is_mapped = iov_list_access(
			&target,
			access.access == IBV_ACCESS_REMOTE_WRITE ? ACCESS_SCATTER : ACCESS_GATHER,
			payload);
	mkey_end_remote_access(mkey);
	if (is_mapped || mkey_explain_fault(header->dest_qp_num))
		return SYNDROME_ACK;
	return reject_request(responder, header, SYNDROME_ACCESS_ERROR, IBV_EVENT_QP_ACCESS_ERR);
}

static enum ack_syndrome finish_message(const struct responder_context *responder,
					const struct packet_header *header)
{
	struct qp_context *shm = responder->shm;

	if (header->opcode == IBV_WR_SEND_WITH_INV &&
	    !mkey_invalidate_window(responder->node, responder->pd_handle, header->dest_qp_num,
				    header->immediate, true))
		return fail_receive(responder, header, IBV_WC_LOC_ACCESS_ERR,
				    SYNDROME_ACCESS_ERROR);
	if (header->service_type & SERVICE_RELIABLE)
		STORE(shm->sequence,
		      (LOAD(shm->sequence) & ~(uint64_t)PSN_MASK) | get_next_psn(header));
	count_message(shm, header, false);
	if (responder->state->wqe)
		complete_receive(responder, header, IBV_WC_SUCCESS);
	else
		section_get_current()->has_served_one_sided = true;
	return SYNDROME_ACK;
}

SLOW_PATH static void establish_connection(const struct responder_context *responder)
{
	STORE(responder->shm->is_established, true);
	if (responder->qp && responder->qp->service_type & SERVICE_CONNECTED)
		qp_raise_event(responder->qp, &responder->qp->established_event,
			       IBV_EVENT_COMM_EST);
}

/*
 * A duplicate send or write is acknowledged (IBTA volume 1, 9.7.5.1.4). A duplicate read or atomic
 * would be answered from the original's saved state; no requester here repeats one that succeeded.
 */
SLOW_PATH static enum ack_syndrome handle_failed_check(const struct responder_context *responder,
						       const struct packet_header *header,
						       enum request_status status)
{
	if (status != REQUEST_PSN_AHEAD || !responder->state->is_nak_pending)
		validate_explain_status(status, responder->shm, header);
	if (is_invalid_request(status))
		return reject_request(responder, header, SYNDROME_INVALID_REQUEST,
				      IBV_EVENT_QP_REQ_ERR);
	/* XRC has no message_id, with which to tell a retry's packets from the first attempt's. */
	if (status == REQUEST_PORT_DOWN && header->service_type == SERVICE_XRC)
		responder_abort_message(responder->state, get_rq(responder));
	if (status == REQUEST_WRONG_STATE)
		responder->state->is_nak_pending = true;
	return status == REQUEST_DUPLICATE && !opcode_table[header->opcode].is_rd_atomic
		       ? SYNDROME_ACK
		       : SYNDROME_DROPPED;
}

static enum ack_syndrome begin_message(const struct responder_context *responder,
				       const struct packet_header *header)
{
	responder_abort_message(responder->state, get_rq(responder));
	if (unlikely(!LOAD(responder->shm->is_established)))
		establish_connection(responder);
	return opcode_table[header->opcode].consumes_recv_wqe ? take_recv_wqe(responder, header)
							      : SYNDROME_ACK;
}

/* A lost packet must not let a later message, or another sender's, complete this one. */
static bool continues_message(const struct responder_state *state,
			      const struct packet_header *header)
{
	return header->offset == state->offset && header->src_qp_num == state->src_qp_num &&
	       header->message_id == state->message_id &&
	       opcode_table[header->opcode].consumes_recv_wqe == (state->wqe != nullptr);
}

enum ack_syndrome execute_packet(const struct responder_context *responder,
				 const struct packet_header *header, uint8_t *payload)
{
	enum request_status status = validate_request(responder->node, responder->shm, header);
	bool is_last = header->payload_size >= header->length - header->offset;
	struct responder_state *state = responder->state;
	enum ack_syndrome syndrome;

	if (unlikely(status))
		return handle_failed_check(responder, header, status);
	if (unlikely(!responder->cq)) {
		soft_explain(
			"unknown_xrc_srq",
			"QP {qp_num} rejected a request: remote_srqn {srqn} is not an SRQ of its "
			"XRC domain",
			AS_HEX(qp_num, header->dest_qp_num), AS_HEX(srqn, header->srq_num));
		return reject_request(responder, header, SYNDROME_INVALID_REQUEST,
				      IBV_EVENT_QP_REQ_ERR);
	}
	if (header->offset && !continues_message(state, header))
		return SYNDROME_DROPPED;
	syndrome = header->offset ? SYNDROME_ACK : begin_message(responder, header);
	if (!syndrome)
		syndrome = opcode_table[header->opcode].access
				   ? access_memory(responder, header, payload)
				   : scatter_payload(responder, header, payload);
	if (!syndrome && is_last)
		syndrome = finish_message(responder, header);
	state->is_nak_pending = syndrome;
	if (syndrome || is_last) {
		responder_abort_message(state, get_rq(responder));
	} else {
		state->offset += header->payload_size;
		state->src_qp_num = header->src_qp_num;
		state->message_id = header->message_id;
	}
	return syndrome;
}
