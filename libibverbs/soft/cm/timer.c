#include "soft/cm/timer.h"

#include "soft/cm/util.h"

static const uint64_t delays_ns[CM_TIMER_TYPE_COUNT] = {
	[CM_TIMER_RETRY] = 10 * CM_MILLISECOND_NS,
	/* The kernel sends a DREQ 16 times, and waits 4.096 us * 2^20 for each reply. */
	[CM_TIMER_DREQ] = 16 * (4096ULL << 20),
	[CM_TIMER_TIMEWAIT] = 2 * CM_SECOND_NS,
};

void cm_timer_start(struct cm_id *id, enum cm_timer_type type)
{
	cm_timer_stop(id);
	id->timer_list = &cm_manager.timers[type];
	id->timer_deadline_ns = cm_get_time_ns() + delays_ns[type];
	TAILQ_INSERT_TAIL(id->timer_list, id, timer_link);
}

void cm_timer_stop(struct cm_id *id)
{
	if (id->timer_list)
		TAILQ_REMOVE(id->timer_list, id, timer_link);
	id->timer_list = nullptr;
}

static struct cm_id *find_earliest_timer(void)
{
	struct cm_id *earliest = nullptr;

	for (size_t type = 0; type < CM_TIMER_TYPE_COUNT; type++) {
		struct cm_id *id = TAILQ_FIRST(&cm_manager.timers[type]);

		if (id && (!earliest || id->timer_deadline_ns < earliest->timer_deadline_ns))
			earliest = id;
	}
	return earliest;
}

struct cm_id *cm_timer_pop_expired(uint64_t now_ns)
{
	struct cm_id *id = find_earliest_timer();

	if (!id || id->timer_deadline_ns > now_ns)
		return nullptr;
	cm_timer_stop(id);
	return id;
}

uint64_t cm_timer_get_next_deadline(void)
{
	const struct cm_id *id = find_earliest_timer();

	return id ? id->timer_deadline_ns : CM_NO_DEADLINE;
}
