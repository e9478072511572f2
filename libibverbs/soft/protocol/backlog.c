#include "soft/protocol/backlog.h"

#include "soft/base/explain.h"
#include "soft/protocol/execute.h"

#include <stdlib.h>

enum { MAX_BACKLOG_PACKETS = 2048, MAX_BACKLOG_MS = 500 };

/* Posting to an SRQ does not deliver the backlogs of its QPs, so they are retried. */
constexpr uint64_t SRQ_RETRY_INTERVAL_NS = 200 * NS_PER_US;

struct backlog_packet {
	struct list link;
	struct packet_header header;
	uint8_t payload[];
};

static void explain_drop(const struct qp *qp)
{
	soft_explain("no_receive_posted",
		     "QP {qp_num} dropped a message: no receive request was posted",
		     AS_HEX(qp_num, qp->verbs.qp_num));
}

static void handle_timer(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, backlog.timer);

	spinlock_acquire(&qp->lock);
	if (qp->backlog.packet_count)
		backlog_deliver_packets(qp);
	spinlock_release(&qp->lock);
}

static void extend_deadline(struct qp *qp)
{
	uint32_t unpolled_count = LOAD(qp->recv_cq->count);
	uint32_t timeout_ms = MIN(unpolled_count, MAX_BACKLOG_MS);
	uint64_t deadline_ns = get_time_ns() + timeout_ms * NS_PER_MS;

	qp->backlog.deadline_ns = MAX(qp->backlog.deadline_ns, deadline_ns);
	STORE(qp->shm->congestion_end_ms, (get_coarse_time_ms() + timeout_ms) | 1);
}

static void start_timer(struct qp *qp)
{
	uint64_t retry_time_ns = qp->srq ? get_time_ns() + SRQ_RETRY_INTERVAL_NS : NO_TIMEOUT;

	node_start_timer(qp->node, &qp->backlog.timer, MIN(qp->backlog.deadline_ns, retry_time_ns),
			 handle_timer);
}

/* An error discards the backlog, so the packet is unlinked while it is executed. */
static bool deliver_first_packet(struct qp *qp)
{
	struct responder_context responder = make_responder_context(qp);
	struct backlog *backlog = &qp->backlog;
	struct backlog_packet *packet =
		container_of(list_pop_first(&backlog->packets), struct backlog_packet, link);

	backlog->packet_count--;
	packet->header.send_time_ms = get_coarse_time_ms();
	if (execute_packet(&responder, &packet->header, packet->payload) < SYNDROME_RNR) {
		free(packet);
		return true;
	}
	list_prepend(&backlog->packets, &packet->link);
	backlog->packet_count++;
	return false;
}

void backlog_deliver_packets(struct qp *qp)
{
	struct backlog *backlog = &qp->backlog;
	uint32_t old_count = backlog->packet_count;

	if (get_time_ns() >= backlog->deadline_ns) {
		explain_drop(qp);
		backlog->has_expired = true;
		qp_discard_backlog(qp);
		return;
	}
	while (backlog->packet_count && deliver_first_packet(qp))
		continue;
	if (!backlog->packet_count) {
		qp_discard_backlog(qp);
		return;
	}
	if (backlog->packet_count < old_count)
		extend_deadline(qp);
	start_timer(qp);
}

/* The time that the packet has spent in the ring, as while this process was stopped, counts too. */
static bool may_keep_packet(const struct qp *qp, const struct packet_header *header)
{
	uint32_t unpolled_count = LOAD(qp->recv_cq->count);
	int32_t age_ms = subtract_time_ms(get_coarse_time_ms(), header->send_time_ms);

	if (qp->backlog.packet_count)
		return qp->backlog.packet_count < MAX_BACKLOG_PACKETS;
	return !qp->backlog.has_expired && unpolled_count &&
	       age_ms <= MAX_POST_DELAY_MS + (int32_t)MIN(unpolled_count, MAX_BACKLOG_MS);
}

SLOW_PATH static void append_packet(struct qp *qp, const struct packet_header *header,
				    const uint8_t *payload)
{
	struct backlog *backlog = &qp->backlog;
	struct backlog_packet *packet = may_keep_packet(qp, header)
						? malloc(sizeof(*packet) + header->payload_size)
						: nullptr;

	if (!packet) {
		explain_drop(qp);
		return;
	}
	packet->header = *header;
	memcpy(packet->payload, payload, header->payload_size);
	list_append(&backlog->packets, &packet->link);
	if (!backlog->packet_count++) {
		backlog->deadline_ns = 0;
		extend_deadline(qp);
		start_timer(qp);
	}
}

void backlog_receive_packet(struct qp *qp, const struct packet_header *header, uint8_t *payload)
{
	struct responder_context responder = make_responder_context(qp);

	if (likely(!qp->backlog.packet_count) &&
	    execute_packet(&responder, header, payload) < SYNDROME_RNR)
		qp->backlog.has_expired = false;
	else
		append_packet(qp, header, payload);
}
