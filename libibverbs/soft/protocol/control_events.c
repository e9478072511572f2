#include "soft/protocol/control_events.h"

#include "soft/core/qp.h"
#include "soft/protocol/responder.h"
#include "soft/protocol/response.h"

static void detach_dead_tx_rings(struct soft_node *node)
{
	for (unsigned int i = 0; i < LOAD(node->tx_rings.size); i++) {
		struct tx_ring *ring = LOAD(node->tx_rings.entries[i].ring);

		if (!ring || peer_is_alive(&ring->link))
			continue;
		peer_unlink_tx_ring(node, i);
		section_enter();
		response_abandon_ring(node, ring);
		section_leave(node);
		/* A section may have read the address of the ring's queue from a waiting QP. */
		rcu_synchronize();
		peer_free_tx_ring(node, ring);
	}
}

/* What a peer has sent is delivered, even if it has ended since. */
static void detach_dead_rx_rings(struct soft_node *node)
{
	for (unsigned int i = 0; i < LOAD(node->rx_rings.size); i++) {
		struct rx_ring *ring = LOAD(node->rx_rings.entries[i].ring);

		if (!ring || peer_is_alive(&ring->link))
			continue;
		peer_unlink_rx_ring(node, i);
		section_enter();
		responder_serve_ring(node, ring, RING_PACKET_COUNT);
		section_leave(node);
		peer_free_rx_ring(node, ring);
	}
}

static bool has_overrun(const struct cq *cq)
{
	return cq && LOAD(cq->has_overrun);
}

static void fail_qp_if_requested(struct qp *qp)
{
	enum ibv_qp_state state;

	if (!LOAD(qp->shm->pending_event) && !has_overrun(qp->send_cq) && !has_overrun(qp->recv_cq))
		return;
	spinlock_acquire(&qp->lock);
	state = qp_get_state(qp);
	STORE(qp->shm->pending_event, 0);
	if (state != IBV_QPS_ERR && state != IBV_QPS_RESET) {
		qp_raise_event(qp, &qp->error_event, IBV_EVENT_QP_FATAL);
		qp_enter_error(qp);
	}
	spinlock_release(&qp->lock);
}

static void fail_requested_qps(struct soft_node *node)
{
	for (uint32_t index = 0; index < LOAD(node->qps.size); index++) {
		struct qp *qp = id_table_get(&node->qps, index);

		if (qp)
			fail_qp_if_requested(qp);
	}
}

static void report_xrc_event(struct qp *handle)
{
	uint8_t event = LOAD(handle->shm->pending_event);

	spinlock_acquire(&handle->lock);
	if (event && !handle->has_reported_xrc_event)
		qp_raise_event(handle, &handle->error_event,
			       event == IBV_EVENT_QP_ACCESS_ERR || event == IBV_EVENT_QP_FATAL
				       ? event
				       : IBV_EVENT_QP_REQ_ERR);
	handle->has_reported_xrc_event = event;
	spinlock_release(&handle->lock);
}

/* Of several transitions that were missed, the last two are reported. */
static void report_port_changes(struct soft_context *context)
{
	uint32_t count =
		LOAD(node_get_port(context->node, context->device_index)->transition_count);

	if (count - context->port_transition_count > 2)
		context->port_transition_count = count - 2;
	while (context->port_transition_count != count) {
		bool is_down = ++context->port_transition_count & 1;

		event_raise_async(context, &context->port_events[is_down],
				  is_down ? IBV_EVENT_PORT_ERR : IBV_EVENT_PORT_ACTIVE,
				  (void *)SOFT_PORT_NUMBER);
	}
}

void control_process_events(struct soft_node *node)
{
	uint32_t events = atomic_exchange(&node_get_doorbell(node)->control_events, 0);

	if (!peer_accept_rings(node)) {
		node_get_doorbell(node)->control_events |= CONTROL_RINGS_CHANGED;
		STORE(node->is_checking_liveness, true);
	}
	detach_dead_rx_rings(node);
	detach_dead_tx_rings(node);
	if (!(events & CONTROL_STATE_CHANGED))
		return;
	pthread_mutex_lock(&node->control_lock);
	section_enter();
	fail_requested_qps(node);
	list_for_each(struct qp, handle, &node->xrc_qp_handles, xrc_link)
		report_xrc_event(handle);
	list_for_each(struct soft_context, context, &node->contexts, link)
		report_port_changes(context);
	section_leave(node);
	pthread_mutex_unlock(&node->control_lock);
}

void control_check_liveness(struct soft_node *node, uint32_t *sent_count)
{
	uint32_t old_sent_count = *sent_count;
	bool is_waiting = false;

	/* A sender stores its packet and then loads this flag. See section_flush(). */
	node->is_checking_liveness = false;
	atomic_thread_fence(memory_order_seq_cst);
	*sent_count = 0;
	for (unsigned int i = 0; i < LOAD(node->tx_rings.size); i++) {
		struct tx_ring *ring = LOAD(node->tx_rings.entries[i].ring);

		if (!ring)
			continue;
		*sent_count += LOAD(ring->ring.sent_count);
		if (ring_count_inflight(&ring->ring) &&
		    fabric_probe_node(&node->fabric, ring->link.peer_id)) {
			peer_is_stalled(ring);
			is_waiting = true;
		}
	}
	if (is_waiting || *sent_count != old_sent_count)
		STORE(node->is_checking_liveness, true);
	detach_dead_tx_rings(node);
}
