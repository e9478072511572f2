#include "soft/protocol/progress.h"

#include "soft/protocol/control_events.h"
#include "soft/protocol/poll.h"
#include "soft/protocol/requester.h"

#include <sys/syscall.h>

/* How soon the thread notices that the program has stopped polling, and that a peer has died. */
constexpr uint64_t PROGRESS_INTERVAL_NS = 2 * NS_PER_MS;
constexpr uint64_t LIVENESS_INTERVAL_NS = 20 * NS_PER_MS;

enum { MAX_TIMERS_PER_PASS = 16, BUSY_POLL_COUNT = 2048 };

struct progress_state {
	struct soft_node *node;
	uint64_t liveness_check_time_ns;
	uint32_t sent_count;
};

static void run_timers(struct soft_node *node)
{
	uint64_t now_ns = get_time_ns();

	for (int i = 0; i < MAX_TIMERS_PER_PASS; i++) {
		void (*expire)(struct timer *) = nullptr;
		struct timer *timer;

		spinlock_acquire(&node->timer_lock);
		node->wake_deadline_ns = 0;
		timer = timer_heap_get_first(&node->timers);
		if (timer && timer->deadline_ns <= now_ns) {
			expire = timer->expire;
			timer_heap_remove(&node->timers, timer);
		}
		spinlock_release(&node->timer_lock);
		if (!expire)
			return;
		expire(timer);
	}
}

/* Returns whether it has served a request that gives the program no completion. */
static bool run_pass(struct soft_node *node)
{
	struct doorbell *doorbell = node_get_doorbell(node);
	bool has_worked, has_served_one_sided;
	struct qp *qp;

	section_enter();
	section_get_current()->has_served_one_sided = false;
	run_timers(node);
	has_worked = poll_all_rings(node);
	qp = LOAD(node->ready_queue.count) ? qp_queue_pop(&node->ready_queue, nullptr) : nullptr;
	if (qp)
		requester_resume_qp(qp, (struct sq_turn){ LONG_TURN_SIZE });
	if ((has_worked || qp) && LOAD(doorbell->has_sleeping_pollers))
		section_ring_doorbell(doorbell, WAKE_ALWAYS);
	has_served_one_sided = section_get_current()->has_served_one_sided;
	section_leave(node);
	return has_served_one_sided;
}

/* One-sided requests tend to come in streams, so the thread stays awake briefly after one. */
static void busy_poll(struct soft_node *node)
{
	uint64_t deadline_ns = get_time_ns() + PROGRESS_INTERVAL_NS;

	STORE(node_get_doorbell(node)->wake_mode, WAKE_NEVER);
	for (int idle_count = 0; idle_count < BUSY_POLL_COUNT && !LOAD(node->has_polled);
	     idle_count++) {
		bool has_worked;

		section_enter();
		has_worked = poll_all_rings(node);
		section_leave(node);
		if (has_worked && get_time_ns() > deadline_ns)
			return;
		if (has_worked)
			idle_count = 0;
	}
}

/* Returns how long the thread may sleep, and tells node_start_timer() so. */
static uint64_t schedule_wakeup(const struct progress_state *state, enum wake_mode mode)
{
	struct soft_node *node = state->node;
	uint64_t now_ns = get_time_ns();
	uint64_t deadline_ns = mode == WAKE_IF_URGENT ? now_ns + PROGRESS_INTERVAL_NS : NO_TIMEOUT;
	const struct timer *timer;

	if (LOAD(node->ready_queue.count) || LOAD(node->is_stopping))
		return 0;
	if (LOAD(node->is_checking_liveness))
		deadline_ns = MIN(deadline_ns, state->liveness_check_time_ns);
	spinlock_acquire(&node->timer_lock);
	timer = timer_heap_get_first(&node->timers);
	if (timer)
		deadline_ns = MIN(deadline_ns, timer->deadline_ns);
	node->wake_deadline_ns = deadline_ns;
	spinlock_release(&node->timer_lock);
	return deadline_ns == NO_TIMEOUT ? NO_TIMEOUT : deadline_ns - MIN(deadline_ns, now_ns);
}

/*
 * An armed CQ suggests that the program is about to sleep, unless it has gone on polling since.
 * UCX leaves the CQs of its idle transports armed while it polls the others.
 */
static enum wake_mode select_wake_mode(struct soft_node *node, bool has_polled)
{
	bool has_spun = LOAD(node->has_spun);

	STORE_IF_CHANGED(node->has_spun, false);
	return has_polled && (has_spun || !LOAD(node->armed_cq_count)) ? WAKE_IF_URGENT
								       : WAKE_ALWAYS;
}

/* The mode is announced before the pass, so whatever arrives later ends the sleep. */
static void run_iteration(struct progress_state *state)
{
	struct soft_node *node = state->node;
	struct doorbell *doorbell = node_get_doorbell(node);
	unsigned int arming_count = LOAD(node->arming_count);
	bool has_polled = LOAD(node->has_polled);
	enum wake_mode mode = select_wake_mode(node, has_polled);
	uint64_t timeout_ns;

	STORE_IF_CHANGED(node->has_polled, false);
	if (LOAD(node->is_checking_liveness) && get_time_ns() >= state->liveness_check_time_ns) {
		control_check_liveness(node, &state->sent_count);
		state->liveness_check_time_ns = get_time_ns() + LIVENESS_INTERVAL_NS;
	}
	futex_prepare_wait(&doorbell->wake_mode, mode);
	if (mode == WAKE_IF_URGENT && LOAD(node->arming_count) != arming_count)
		return;
	if (LOAD(doorbell->control_events))
		control_process_events(node);
	if (run_pass(node) && !has_polled && !LOAD(node->armed_cq_count) &&
	    !LOAD(node->ready_queue.count)) {
		busy_poll(node);
		return;
	}
	timeout_ns = schedule_wakeup(state, mode);
	if (timeout_ns)
		futex_wait(&doorbell->wake_mode, mode, timeout_ns);
}

/* The kernel marks the futexes on a thread's robust list when it ends, however that happens. */
static void publish_liveness_futex(struct soft_node *node)
{
	_Atomic uint32_t *futex = &node->fabric.self->liveness_futex;

	node->robust_entry.next = &node->robust_head.list;
	node->robust_head =
		(struct robust_list_head){ { &node->robust_entry },
					   (uintptr_t)futex - (uintptr_t)&node->robust_entry };
	if (!syscall(SYS_set_robust_list, &node->robust_head, sizeof(node->robust_head)))
		STORE(*futex, gettid());
}

static void *run_progress_thread(void *node)
{
	struct progress_state state = { node };

	publish_liveness_futex(node);
	while (!LOAD(state.node->is_stopping)) {
		run_iteration(&state);
		STORE(node_get_doorbell(node)->wake_mode, WAKE_NEVER);
	}
	return nullptr;
}

int progress_start_thread(struct soft_node *node)
{
	return thread_start(&node->progress_thread, "understudy-soft", run_progress_thread, node);
}

void progress_stop_thread(struct soft_node *node)
{
	node->is_stopping = true;
	futex_clear_and_wake(&node_get_doorbell(node)->wake_mode);
	pthread_join(node->progress_thread, nullptr);
}

void progress_prepare_for_wait(struct soft_node *node)
{
	uint32_t expected_mode = WAKE_IF_URGENT;

	section_get_current()->poll_count = 0;
	STORE_IF_CHANGED(node->has_spun, false);
	node->arming_count++;
	if (atomic_compare_exchange_strong(&node_get_doorbell(node)->wake_mode, &expected_mode,
					   WAKE_ALWAYS))
		poll_all_rings(node);
}
