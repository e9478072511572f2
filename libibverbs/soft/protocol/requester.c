/* The functions that return bool return whether the send queue can continue. */
#include "soft/protocol/requester.h"

#include "soft/base/explain.h"
#include "soft/protocol/direct.h"
#include "soft/protocol/retry.h"
#include "soft/shm/block.h"
#include "soft/shm/node_bitmap.h"

/* What a direct copy is charged at least, for its system call. */
enum { MIN_DIRECT_COPY_COST = 8 << 10 };

constexpr uint64_t CONGESTION_PAUSE_NS = 100 * NS_PER_US;
constexpr uint64_t STALL_CHECK_INTERVAL_NS = 50 * NS_PER_MS;

static bool is_reliable(const struct qp *qp)
{
	return qp->service_type & SERVICE_RELIABLE;
}

/* A WQE that depends on the earlier ones waits for this. Each response runs the queue again. */
static bool is_drained(const struct qp *qp)
{
	return qp->sq.completed == qp->sq.next;
}

static bool fail_in_order(struct qp *qp, enum ibv_wc_status status)
{
	if (is_drained(qp))
		retry_fail_request(qp, status);
	return false;
}

static void mark_started(struct send_queue *sq)
{
	sq->started += sq->started == sq->next;
}

/* The WQE at `next` is entirely transmitted. It completes now unless it awaits a response. */
static bool advance_sq(struct qp *qp, const struct send_wqe *wqe, bool awaits_response)
{
	const struct opcode_info *opcode = &opcode_table[wqe->header.opcode];
	struct send_queue *sq = &qp->sq;

	if (!opcode->is_local)
		sq->psn = (sq->psn + count_link_packets(&wqe->header)) & PSN_MASK;
	mark_started(sq);
	sq->next++;
	sq->offset = sq->mcast_slot = 0;
	sq->transfer_mode = TRANSFER_UNDECIDED;
	if (awaits_response)
		sq->rd_atomic_count += opcode->is_rd_atomic;
	else
		qp_complete_send(qp, IBV_WC_SUCCESS);
	return true;
}

static const struct path *get_path(const struct qp *qp, const struct send_wqe *wqe)
{
	return qp->service_type == SERVICE_UD ? &wqe->path : &qp->path;
}

/* The message has been sent to `slot`, or dropped on the way to it. */
static bool finish_destination(struct qp *qp, const struct send_wqe *wqe, unsigned int slot)
{
	if (slot == NODE_SLOT_COUNT || get_path(qp, wqe)->type != PATH_MULTICAST)
		return advance_sq(qp, wqe, is_reliable(qp));
	qp->sq.mcast_slot = slot + 1;
	qp->sq.offset = 0;
	return true;
}

SLOW_PATH static bool drop_message(struct qp *qp, const struct send_wqe *wqe, unsigned int slot)
{
	if (!is_reliable(qp))
		return finish_destination(qp, wqe, slot);
	if (!qp->sq.inflight_count) {
		mark_started(&qp->sq);
		retry_handle_nak(qp, SYNDROME_DROPPED);
	}
	return false;
}

/* A datagram does not wait for a peer that has stopped. */
SLOW_PATH static bool wait_for_ring(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring)
{
	if (qp->service_type == SERVICE_UD) {
		if (peer_is_stalled(ring)) {
			soft_explain("destination_stalled",
				     "QP {qp_num} dropped a datagram: process {pid}, which has "
				     "remote_qpn {remote_qpn}, is stopped and its ring is full",
				     AS_HEX(qp_num, qp->verbs.qp_num),
				     AS_DECIMAL(pid, ring->link.peer->pid),
				     AS_HEX(remote_qpn, wqe->header.dest_qp_num));
			return drop_message(qp, wqe, get_node_slot(ring->link.peer_id));
		}
		retry_start_timer(qp, STALL_CHECK_INTERVAL_NS);
	}
	qp_queue_push(&ring->waiters, qp);
	section_ring_doorbell(node_get_doorbell(qp->node), WAKE_ALWAYS);
	return false;
}

static bool fill_payload(const struct send_wqe *wqe, const struct iov_list *buffers,
			 uint8_t *payload)
{
	if (is_atomic_opcode(wqe->header.opcode))
		memcpy(payload, wqe->operands, sizeof(wqe->operands));
	if (opcode_table[wqe->header.opcode].is_rd_atomic)
		return true;
	if (wqe->header.flags & PACKET_HAS_GRH) {
		path_write_grh(&wqe->path, &wqe->header, payload);
		payload += GRH_SIZE;
	}
	if (!(wqe->flags & IBV_SEND_INLINE))
		return iov_list_access(buffers, ACCESS_GATHER, payload) ||
		       mkey_explain_fault(wqe->header.src_qp_num);
	memcpy(payload, buffers->iov->iov_base, buffers->iov->iov_len);
	return true;
}

static uint32_t get_payload_size(const struct send_wqe *wqe, uint32_t data_size)
{
	if (is_atomic_opcode(wqe->header.opcode))
		return sizeof(wqe->operands);
	return data_size + (wqe->header.flags & PACKET_HAS_GRH ? GRH_SIZE : 0);
}

/*
 * Polling for an ACK makes the responder's store miss its cache, which delays its reply. That of a
 * short send can wait if it gives no completion, unless direct.c needs an exact inflight_count.
 */
static bool awaits_ack(struct qp *qp, const struct send_wqe *wqe, const struct tx_ring *ring)
{
	qp->sq.has_sent_one_sided |= opcode_table[wqe->header.opcode].access != 0;
	return qp->sq.has_sent_one_sided || (is_reliable(qp) && wqe->flags & IBV_SEND_SIGNALED) ||
	       !is_inline_payload(wqe->length) ||
	       ring_count_inflight(&ring->ring) > RING_PACKET_COUNT / 4;
}

/* Returns 0, ENOSPC if the ring is full, or EFAULT. */
static int transmit_packet(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring,
			   const struct iov_list *buffers, uint32_t data_size)
{
	struct send_queue *sq = &qp->sq;
	struct inflight_packet *packet;
	int err = ENOSPC;

	spinlock_acquire(&ring->producer_lock);
	packet = ring_reserve_packet(&ring->ring, get_payload_size(wqe, data_size));
	if (packet)
		err = fill_payload(wqe, buffers, packet->payload) ? 0 : EFAULT;
	if (!err) {
		packet->qp_num = qp->service_type == SERVICE_UD ? 0 : qp->verbs.qp_num;
		packet->generation = sq->generation;
		packet->offset = sq->offset;
		packet->is_last = sq->offset + data_size == wqe->length;
		ring_send_packet(&ring->ring, &wqe->header);
		if (awaits_ack(qp, wqe, ring))
			STORE(ring->awaited_count, LOAD(ring->ring.sent_count));
	}
	spinlock_release(&ring->producer_lock);
	return err;
}

/* Nothing makes the peer's program poll for a one-sided request, so that is urgent. */
static void record_transmission(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring)
{
	bool is_urgent = !opcode_table[wqe->header.opcode].consumes_recv_wqe &&
			 qp->sq.stream_score < STEADY_STREAM_SCORE;
	unsigned int poller_index = LOAD(qp->send_cq->poller_index);

	mark_started(&qp->sq);
	qp->sq.inflight_count += qp->service_type != SERVICE_UD;
	qp->sq.last_ring = ring;
	STORE_IF_CHANGED(ring->link.entry->poller_index, poller_index);
	section_get_current()->has_transmitted = true;
	section_ring_doorbell(&ring->link.peer->doorbell, is_urgent ? WAKE_IF_URGENT : WAKE_ALWAYS);
}

/* `buffers` are those of the whole message. */
static bool send_packet(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring,
			struct iov_list *buffers, struct sq_turn *turn)
{
	struct send_queue *sq = &qp->sq;
	uint32_t data_size = MIN(wqe->length - sq->offset, MAX_PACKET_PAYLOAD);
	int err;

	/* A retry sends one packet until that is accepted. */
	if (unlikely(sq->rnr_count || sq->timeout_count) && sq->inflight_count)
		return false;
	if (turn->remaining_size <= 0 || (ring != turn->granted_ring && LOAD(ring->waiters.count)))
		return wait_for_ring(qp, wqe, ring);
	if (data_size != wqe->length &&
	    !requester_translate_buffers(qp, wqe, sq->offset, data_size, buffers))
		return fail_in_order(qp, IBV_WC_LOC_PROT_ERR);
	err = transmit_packet(qp, wqe, ring, buffers, data_size);
	if (unlikely(err))
		return err == ENOSPC ? wait_for_ring(qp, wqe, ring)
				     : fail_in_order(qp, IBV_WC_LOC_PROT_ERR);
	record_transmission(qp, wqe, ring);
	turn->remaining_size -= data_size + sizeof(struct packet);
	sq->offset += data_size;
	return sq->offset < wqe->length ||
	       finish_destination(qp, wqe, get_node_slot(ring->link.peer_id));
}

static bool copy_directly(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring,
			  struct iov_list *buffers, struct sq_turn *turn)
{
	struct send_queue *sq = &qp->sq;
	int32_t size = MIN(wqe->length - sq->offset, LONG_TURN_SIZE);
	uint32_t generation = sq->generation;
	bool is_copied;

	if (size > turn->remaining_size) {
		qp_queue_push(&qp->node->ready_queue, qp);
		section_wake_progress_thread(WAKE_ALWAYS);
		return false;
	}
	if ((uint32_t)size != wqe->length &&
	    !requester_translate_buffers(qp, wqe, sq->offset, size, buffers))
		return fail_in_order(qp, IBV_WC_LOC_PROT_ERR);
	mark_started(sq);
	is_copied = direct_copy_range(qp, wqe, ring, buffers, size);
	turn->remaining_size -= MAX(size, MIN_DIRECT_COPY_COST);
	if (unlikely(sq->generation != generation)) {
		if (qp_get_state(qp) >= IBV_QPS_SQE)
			qp_flush_sends(qp);
		return true;
	}
	if (!is_copied) {
		sq->transfer_mode = TRANSFER_RING;
		sq->offset = 0;
		return true;
	}
	sq->offset += size;
	return sq->offset < wqe->length || advance_sq(qp, wqe, false);
}

/* See backlog.h. */
static bool is_destination_congested(struct qp *qp, const struct tx_ring *ring, uint32_t qp_num)
{
	const struct qp_context *context =
		block_get_qp_context(&qp->node->fabric, ring->link.peer, qp_num);
	uint32_t end_ms = context ? LOAD(context->congestion_end_ms) : 0;

	return end_ms && LOAD(context->qp_num) == qp_num &&
	       subtract_time_ms(end_ms, get_coarse_time_ms()) > 0;
}

static bool send_to_peer(struct qp *qp, const struct send_wqe *wqe, struct tx_ring *ring,
			 struct iov_list *buffers, struct sq_turn *turn)
{
	struct send_queue *sq = &qp->sq;

	/* Responses are ordered only within a ring. */
	if (unlikely(ring != sq->last_ring) && sq->inflight_count)
		return false;
	if (!is_reliable(qp) && is_destination_congested(qp, ring, wqe->header.dest_qp_num)) {
		retry_pause_sq(qp, CONGESTION_PAUSE_NS);
		return false;
	}
	if (sq->transfer_mode == TRANSFER_UNDECIDED)
		sq->transfer_mode = direct_select_mode(qp, wqe, ring);
	if (sq->transfer_mode == TRANSFER_RING)
		return send_packet(qp, wqe, ring, buffers, turn);
	return sq->transfer_mode == TRANSFER_DIRECT && copy_directly(qp, wqe, ring, buffers, turn);
}

/* Returns the slot to which the message goes next, or NODE_SLOT_COUNT if there is none. */
static unsigned int resolve_destination(const struct qp *qp, const struct send_wqe *wqe)
{
	const struct packet_header *header = &wqe->header;
	const struct path *path = get_path(qp, wqe);

	if (unlikely(shm_port_is_down(node_get_port(qp->node, qp->context->device_index))))
		return soft_reject(NODE_SLOT_COUNT, "port_down", "QP {qp_num}: its port is down",
				   AS_HEX(qp_num, qp->verbs.qp_num));
	if (likely(path->type == PATH_UNICAST))
		return get_queue_slot(qp->service_type == SERVICE_XRC ? header->srq_num
								      : header->dest_qp_num);
	if (path->type == PATH_MULTICAST && qp->service_type == SERVICE_UD &&
	    header->dest_qp_num == MULTICAST_QP_NUM)
		return node_bitmap_find_next(
			&qp->node->fabric.table
				 ->mcast_members[path->mcast_group_id % MCAST_BUCKET_COUNT],
			qp->sq.mcast_slot);
	path_explain_unreachable(path, qp->verbs.qp_num);
	return NODE_SLOT_COUNT;
}

SLOW_PATH static bool handle_missing_peer(struct qp *qp, const struct send_wqe *wqe,
					  unsigned int slot, int err)
{
	bool is_xrc = qp->service_type == SERVICE_XRC;

	if (err != ENOENT)
		return fail_in_order(qp, IBV_WC_GENERAL_ERR);
	if (slot < NODE_SLOT_COUNT && get_path(qp, wqe)->type == PATH_UNICAST)
		soft_explain(
			"no_such_process",
			"QP {qp_num}: no process on this fabric has {member} {number}",
			AS_HEX(qp_num, qp->verbs.qp_num),
			AS_TEXT(member, is_xrc				 ? "remote_srqn"
					: qp->service_type == SERVICE_UD ? "remote_qpn"
									 : "dest_qp_num"),
			AS_HEX(number, is_xrc ? wqe->header.srq_num : wqe->header.dest_qp_num));
	return drop_message(qp, wqe, slot);
}

SLOW_PATH static bool execute_local_wqe(struct qp *qp, const struct send_wqe *wqe)
{
	bool is_valid =
		wqe->header.opcode == IBV_WR_BIND_MW
			? mkey_bind_window(qp->node, qp->pd_handle, qp->verbs.qp_num, &wqe->bind)
			: mkey_invalidate_window(qp->node, qp->pd_handle, qp->verbs.qp_num,
						 wqe->header.immediate, false);

	return is_valid ? advance_sq(qp, wqe, false) : fail_in_order(qp, IBV_WC_MW_BIND_ERR);
}

static bool check_length(const struct qp *qp, const struct send_wqe *wqe)
{
	if (qp->service_type == SERVICE_UD && wqe->length > get_mtu_bytes(PORT_MTU))
		return soft_explain(
			"datagram_too_long",
			"QP {qp_num}: UD send length {length} exceeds the port MTU of {mtu} "
			"bytes",
			AS_HEX(qp_num, qp->verbs.qp_num), AS_DECIMAL(length, wqe->length),
			AS_DECIMAL(mtu, get_mtu_bytes(PORT_MTU)));
	if (is_atomic_opcode(wqe->header.opcode) && wqe->length != sizeof(uint64_t))
		return soft_explain("atomic_length",
				    "QP {qp_num}: an atomic's sg_list has length {length}, not 8",
				    AS_HEX(qp_num, qp->verbs.qp_num),
				    AS_DECIMAL(length, wqe->length));
	return wqe->length <= MAX_MESSAGE_SIZE ||
	       soft_explain("message_too_long",
			    "QP {qp_num}: message length {length} exceeds max_msg_sz {max_msg_sz}",
			    AS_HEX(qp_num, qp->verbs.qp_num), AS_DECIMAL(length, wqe->length),
			    AS_DECIMAL(max_msg_sz, MAX_MESSAGE_SIZE));
}

static bool may_start_wqe(const struct qp *qp, const struct send_wqe *wqe)
{
	const struct opcode_info *opcode = &opcode_table[wqe->header.opcode];

	if (qp_get_state(qp) != IBV_QPS_RTS && qp->sq.next == qp->sq.started)
		return false;
	if ((opcode->is_local || wqe->flags & IBV_SEND_FENCE) && !is_drained(qp))
		return false;
	if (!opcode->is_rd_atomic || qp->sq.rd_atomic_count < qp->attr.max_rd_atomic)
		return true;
	return !qp->attr.max_rd_atomic &&
	       soft_explain("max_rd_atomic_zero",
			    "QP {qp_num}: a read or atomic cannot start, since max_rd_atomic is 0",
			    AS_HEX(qp_num, qp->verbs.qp_num));
}

static void complete_header(struct qp *qp, struct send_wqe *wqe)
{
	struct packet_header *header = &wqe->header;
	const struct path *path = get_path(qp, wqe);

	header->slid = path->slid;
	header->dlid = path->dlid;
	header->sl = path->sl;
	if (is_reliable(qp))
		header->psn = qp->sq.psn;
	else
		header->send_time_ms = get_coarse_time_ms();
	if (opcode_table[header->opcode].is_rd_atomic)
		header->rd_atomic_count = qp->sq.rd_atomic_count + 1;
	if (qp->service_type == SERVICE_RC || qp->service_type == SERVICE_UC)
		header->message_id = ++qp->sq.message_id;
	if (qp->service_type != SERVICE_UD) {
		header->dest_qp_num = LOAD(qp->shm->dest_qp_num);
		header->path_mtu = LOAD(qp->shm->path_mtu);
	}
}

/* Transfers one packet or range of the next WQE. All its buffers are checked before the first. */
static bool process_next_wqe(struct qp *qp, struct sq_turn *turn)
{
	struct send_wqe *wqe = sq_get_wqe(&qp->sq, qp->sq.next);
	struct tx_ring *ring = nullptr;
	struct iov_list buffers;
	unsigned int slot;
	int err;

	if (!qp->sq.offset) {
		if (!may_start_wqe(qp, wqe))
			return false;
		if (opcode_table[wqe->header.opcode].is_local)
			return execute_local_wqe(qp, wqe);
		if (!check_length(qp, wqe))
			return fail_in_order(qp, IBV_WC_LOC_LEN_ERR);
		if (!requester_translate_buffers(qp, wqe, 0, wqe->length, &buffers))
			return fail_in_order(qp, IBV_WC_LOC_PROT_ERR);
		complete_header(qp, wqe);
	}
	slot = resolve_destination(qp, wqe);
	err = slot < NODE_SLOT_COUNT ? peer_get_tx_ring(qp->node, slot, qp->lane, &ring) : ENOENT;
	if (unlikely(err))
		return handle_missing_peer(qp, wqe, slot, err);
	return send_to_peer(qp, wqe, ring, &buffers, turn);
}

FAST_PATH __attribute__((noinline)) void requester_run_sq(struct qp *qp, struct sq_turn turn)
{
	struct send_queue *sq = &qp->sq;

	if (sq->is_copying || sq->is_backing_off || sq->is_discarding || LOAD(sq->wait_queue))
		return;
	while (sq->next != sq->posted && process_next_wqe(qp, &turn))
		continue;
}

void requester_resume_qp(struct qp *qp, struct sq_turn turn)
{
	spinlock_acquire(&qp->lock);
	requester_run_sq(qp, turn);
	spinlock_release(&qp->lock);
}
