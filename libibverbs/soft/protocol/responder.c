#include "soft/protocol/responder.h"

#include "soft/protocol/backlog.h"
#include "soft/protocol/execute.h"
#include "soft/protocol/validate.h"
#include "soft/shm/shared_object.h"

static enum ack_syndrome drop_packet(enum request_status status, const struct qp_context *context,
				     const struct packet_header *header)
{
	validate_explain_status(status, context, header);
	return SYNDROME_DROPPED;
}

static void record_poller(struct rx_ring *ring, const struct cq *cq)
{
	unsigned int poller_index = cq ? LOAD(cq->poller_index) : 0;

	STORE_IF_CHANGED(ring->link.entry->poller_index, poller_index);
}

/* An XRC receive QP is only a context in shared memory, which the owner of the SRQ consults. */
SLOW_PATH static enum ack_syndrome serve_xrc_packet(struct soft_node *node, struct rx_ring *ring,
						    const struct packet_header *header,
						    uint8_t *payload)
{
	struct srq *srq = id_table_get(&node->srqs, get_queue_index(header->srq_num));
	unsigned int index = header->dest_qp_num % XRC_QP_COUNT;
	struct xrc_responder *xrc = &node->xrc_responders[index];
	struct responder_context responder = { node, &node->fabric.table->xrc_qp_contexts[index],
					       &xrc->state };
	enum ack_syndrome syndrome;

	if (!shared_object_is_referenced(&node->fabric, &node->fabric.table->xrc_qps[index]))
		return drop_packet(REQUEST_UNKNOWN_QP, nullptr, header);
	if (srq && srq->verbs.handle == header->srq_num && srq->xrcd &&
	    srq->xrcd->domain_index == LOAD(responder.shm->domain)) {
		responder.srq = srq;
		responder.cq = srq->cq;
		responder.pd_handle = srq->queue.pd_handle;
	}
	record_poller(ring, responder.cq);
	spinlock_acquire(&xrc->lock);
	if (xrc->state.wqe && xrc->state.srq != responder.srq)
		responder_abort_message(&xrc->state, nullptr);
	syndrome = execute_packet(&responder, header, payload);
	spinlock_release(&xrc->lock);
	return syndrome;
}

static enum ack_syndrome deliver_to_qp(struct qp *qp, const struct packet_header *header,
				       uint8_t *payload)
{
	struct responder_context responder = make_responder_context(qp);
	enum ack_syndrome syndrome = SYNDROME_ACK;

	spinlock_acquire(&qp->lock);
	if (qp->service_type == SERVICE_RC)
		syndrome = execute_packet(&responder, header, payload);
	else
		backlog_receive_packet(qp, header, payload);
	spinlock_release(&qp->lock);
	return syndrome;
}

/* The requester has put the group's ID in `remote_address`. */
SLOW_PATH static void serve_multicast_packet(struct soft_node *node, struct packet_header header,
					     uint8_t *payload)
{
	for (const struct mcast_attachment *attachment =
		     LOAD(node->mcast_buckets[header.remote_address % MCAST_BUCKET_COUNT]);
	     attachment; attachment = LOAD(attachment->next)) {
		struct qp *qp = attachment->qp;

		if (attachment->group_id != header.remote_address ||
		    (qp->blocks_own_multicast && qp->verbs.qp_num == header.src_qp_num))
			continue;
		header.dest_qp_num = qp->verbs.qp_num;
		header.dlid = LOAD(qp->shm->lid);
		deliver_to_qp(qp, &header, payload);
	}
}

static enum ack_syndrome serve_packet(struct soft_node *node, struct rx_ring *ring,
				      const struct packet_header *header, uint8_t *payload)
{
	struct qp *qp;

	if (unlikely(!validate_packet_format(header)))
		return SYNDROME_DROPPED;
	if (header->service_type == SERVICE_XRC)
		return serve_xrc_packet(node, ring, header, payload);
	if (header->service_type == SERVICE_UD && soft_is_multicast_lid(header->dlid)) {
		serve_multicast_packet(node, *header, payload);
		return SYNDROME_ACK;
	}
	qp = qp_find_by_index(node, header->dest_qp_num);
	if (unlikely(!qp || qp->verbs.qp_num != header->dest_qp_num))
		return drop_packet(REQUEST_UNKNOWN_QP, nullptr, header);
	if (unlikely(qp->service_type != header->service_type))
		return drop_packet(REQUEST_WRONG_SERVICE_TYPE, qp->shm, header);
	if (qp->service_type == SERVICE_UD && qp->context->is_roce &&
	    !path_is_local_roce_address(qp->context, header->dlid))
		return drop_packet(REQUEST_WRONG_DESTINATION, qp->shm, header);
	record_poller(ring, qp->recv_cq);
	return deliver_to_qp(qp, header, payload);
}

/*
 * Short packets are acknowledged together. A sender that refilled the ring meanwhile would use up
 * the receive WQEs before the program could post more. A long packet's space is freed at once.
 */
FAST_PATH __attribute__((noinline)) void
responder_serve_ring(struct soft_node *node, struct rx_ring *ring, unsigned int max_count)
{
	struct packet_header header;
	uint8_t *payload;

	for (unsigned int count = 0;
	     count < max_count && (payload = ring_receive_packet(&ring->ring, &header)); count++) {
		ring_acknowledge_packet(&ring->ring, serve_packet(node, ring, &header, payload));
		if (!is_inline_payload(header.payload_size))
			ring_publish_acks(&ring->ring);
	}
	ring_publish_acks(&ring->ring);
	section_ring_doorbell(&ring->link.peer->doorbell, WAKE_ALWAYS);
}
