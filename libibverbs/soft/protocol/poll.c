#include "soft/protocol/poll.h"

#include "soft/protocol/requester.h"
#include "soft/protocol/responder.h"
#include "soft/protocol/response.h"

#include <sched.h>

/* These count consecutive polls that find nothing, so they scale with the machine. */
enum {
	FOREIGN_RING_INTERVAL = 16, /* between visits to the rings of other threads */
	ESCALATION_POLLS = 1024,    /* before a peer that does not respond is woken */
	SPIN_POLLS = 8192,	    /* before the thread sleeps */
	TIMED_POLLS = 64,	    /* the last ones show whether the program does anything else */
};

/* The packets that a poll takes from one ring before the program may post receives again. */
enum { POLL_BATCH_SIZE = 16 };

constexpr uint64_t MAX_TIGHT_POLL_NS = NS_PER_US;
constexpr uint64_t POLL_SLEEP_NS = 200 * NS_PER_US;
constexpr uint64_t LINGER_TIMEOUT_NS = NS_PER_S;

/* Selects every ring, and waits for their locks. */
enum { ALL_RINGS = 0 };

/* Returns the entry's ring, or NULL if there is none or another thread serves it. */
static void *select_ring(const struct ring_entry *entry, unsigned int poller_index)
{
	unsigned int owner_index = LOAD(entry->poller_index);

	return owner_index == poller_index || !owner_index || poller_index == ALL_RINGS
		       ? LOAD(entry->ring)
		       : nullptr;
}

static bool lock_consumer(struct spinlock *lock, bool waits)
{
	if (!waits)
		return !LOAD(lock->is_locked) && spinlock_try_acquire(lock);
	spinlock_acquire(lock);
	return true;
}

static bool serve_requests(struct soft_node *node, unsigned int poller_index, bool waits)
{
	bool has_worked = false;

	for (unsigned int i = 0; i < LOAD(node->rx_rings.size); i++) {
		struct rx_ring *ring = select_ring(&node->rx_rings.entries[i], poller_index);

		if (!ring || !ring_find_packet(&ring->ring) ||
		    !lock_consumer(&ring->consumer_lock, waits))
			continue;
		responder_serve_ring(node, ring, waits ? RING_PACKET_COUNT : POLL_BATCH_SIZE);
		spinlock_release(&ring->consumer_lock);
		has_worked = true;
	}
	return has_worked;
}

/*
 * A thread waits for the lock of its own ring. Otherwise it would go on receiving replies while a
 * descheduled thread holds that lock, and its send queue would fill with acknowledged WQEs.
 */
static bool process_responses(struct soft_node *node, unsigned int poller_index, bool waits,
			      bool includes_unawaited)
{
	bool has_worked = false;

	for (unsigned int i = 0; i < LOAD(node->tx_rings.size); i++) {
		struct tx_ring *ring = select_ring(&node->tx_rings.entries[i], poller_index);

		if (!ring || !(includes_unawaited || response_is_awaited(ring)) ||
		    !response_has_work(ring) || !lock_consumer(&ring->consumer_lock, waits))
			continue;
		response_process_ring(node, ring);
		has_worked = true;
	}
	return has_worked;
}

bool poll_all_rings(struct soft_node *node)
{
	bool has_served = serve_requests(node, ALL_RINGS, true);

	return process_responses(node, ALL_RINGS, true, true) || has_served;
}

/* A peer's progress thread sleeps through ordinary rings just after its program has polled. */
SLOW_PATH static void wake_unresponsive_peers(struct soft_node *node)
{
	for (unsigned int i = 0; i < LOAD(node->tx_rings.size); i++) {
		const struct tx_ring *ring = LOAD(node->tx_rings.entries[i].ring);

		if (ring && ring_count_inflight(&ring->ring))
			section_ring_doorbell(&ring->link.peer->doorbell, WAKE_IF_URGENT);
	}
}

/* A message that has just arrived is returned before the responses are processed, every other time.
 */
static bool poll_own_rings(struct soft_node *node, struct cq *cq, struct section *section)
{
	unsigned int poller_index = (section->idle_poll_count + 1) % FOREIGN_RING_INTERVAL
					    ? current_thread.reader_index
					    : ALL_RINGS;
	bool has_worked = serve_requests(node, poller_index, false);
	struct qp *qp;

	section->has_skipped_acks = has_worked && !section->has_skipped_acks && LOAD(cq->count);
	if (section->has_skipped_acks)
		return true;
	has_worked |= process_responses(node, poller_index, poller_index != ALL_RINGS,
					!section->poll_count);
	if (likely(!LOAD(node->ready_queue.count)) || LOAD(cq->count))
		return has_worked;
	qp = qp_queue_pop(&node->ready_queue, cq);
	if (qp)
		requester_resume_qp(qp, (struct sq_turn){ LONG_TURN_SIZE });
	return has_worked || qp;
}

/* With more pollers than CPUs, spinning would keep the awaited peer from running. */
static bool has_spun_too_long(struct soft_node *node, struct section *section)
{
	unsigned int max_polls = section->is_cpu_contended ? TIMED_POLLS : SPIN_POLLS;

	if (section->idle_poll_count++ == max_polls - TIMED_POLLS)
		section->spin_start_ns = get_time_ns();
	if (unlikely(section->idle_poll_count == MIN(ESCALATION_POLLS, max_polls)))
		wake_unresponsive_peers(node);
	if (section->idle_poll_count < max_polls)
		return false;
	section->idle_poll_count = 0;
	section->is_cpu_contended = false;
	return get_time_ns() - section->spin_start_ns < TIMED_POLLS * MAX_TIGHT_POLL_NS;
}

/* Any packet or response ends the sleep. The scheduler then prefers a thread that has slept. */
SLOW_PATH static void sleep_until_rung(struct soft_node *node, const struct cq *cq)
{
	struct doorbell *doorbell = node_get_doorbell(node);
	bool has_worked, is_cpu_contended = false;

	futex_prepare_wait(&doorbell->has_sleeping_pollers, true);
	section_enter();
	has_worked = poll_all_rings(node);
	section_leave(node);
	if (!has_worked && !LOAD(cq->count)) {
		futex_wait(&doorbell->has_sleeping_pollers, true, POLL_SLEEP_NS);
		is_cpu_contended = !LOAD(doorbell->has_sleeping_pollers) &&
				   LOAD(doorbell->waker_cpu) == (uint32_t)sched_getcpu();
	}
	/* The other sleeping pollers wake too, since the flag no longer covers them. */
	if (LOAD(doorbell->has_sleeping_pollers))
		futex_clear_and_wake(&doorbell->has_sleeping_pollers);
	section_enter();
	section_get_current()->is_cpu_contended = is_cpu_contended;
	poll_all_rings(node);
	section_leave(node);
}

void poll_for_cq(struct cq *cq)
{
	struct soft_node *node = cq->context->node;
	struct section *section;
	bool should_sleep = false;

	section_enter();
	section = section_get_current();
	STORE_IF_CHANGED(node->has_polled, true);
	if (unlikely(!++section->poll_count))
		STORE_IF_CHANGED(node->has_spun, true);
	STORE_IF_CHANGED(cq->poller_index, current_thread.reader_index);
	if (poll_own_rings(node, cq, section))
		section->idle_poll_count = 0;
	else
		should_sleep = has_spun_too_long(node, section);
	section_leave(node);
	if (should_sleep)
		sleep_until_rung(node, cq);
}

/* Returns whether the QP has WQEs to transmit, and waits for no retry and no stopped peer. */
static bool is_transmitting(struct soft_node *node, struct qp *qp)
{
	const struct send_queue *sq = &qp->sq;
	struct tx_ring *awaited_ring;
	struct qp_queue *queue;
	bool is_pending;

	spinlock_acquire(&qp->lock);
	queue = LOAD(sq->wait_queue);
	awaited_ring = sq->inflight_count ? sq->last_ring : nullptr;
	if (queue && queue != &node->ready_queue)
		awaited_ring = container_of(queue, struct tx_ring, waiters);
	is_pending = sq->next != sq->posted && !sq->rnr_count && !sq->timeout_count &&
		     qp_get_state(qp) == IBV_QPS_RTS &&
		     (qp->attr.max_rd_atomic ||
		      !opcode_table[sq_get_wqe(sq, sq->next)->header.opcode].is_rd_atomic) &&
		     !(awaited_ring && peer_is_stalled(awaited_ring));
	spinlock_release(&qp->lock);
	return is_pending;
}

void poll_until_transmitted(struct soft_node *node, uint32_t qp_num)
{
	uint64_t deadline_ns = get_time_ns() + LINGER_TIMEOUT_NS;
	unsigned int attempt_count = 0;

	for (bool is_pending = true; is_pending && get_time_ns() < deadline_ns;) {
		struct qp *qp;

		section_enter();
		qp = qp_find_by_index(node, qp_num);
		is_pending = qp && is_transmitting(node, qp);
		if (is_pending && poll_all_rings(node))
			attempt_count = 0;
		section_leave(node);
		back_off(&attempt_count);
	}
}
