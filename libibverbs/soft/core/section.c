#include "soft/core/section.h"

#include "soft/base/explain.h"

#include <sys/eventfd.h>

struct section sections[RCU_MAX_READERS];

int control_verb_enter(const struct soft_node *node)
{
	int err = verb_enter(node);

	if (!err)
		current_thread.cancel_state = thread_disable_cancellation();
	return err;
}

void control_verb_leave(void)
{
	int cancel_state = current_thread.cancel_state;

	verb_leave();
	thread_restore_cancellation(cancel_state);
}

int verb_explain_entry_error(int err)
{
	if (err == EIO)
		soft_explain_with_remedy("inherited_context",
					 "the object was created before fork()",
					 "create it again in the child");
	else
		soft_explain("reentered", "a signal handler called a verb during another verb");
	return err;
}

SLOW_PATH static void write_eventfd(const struct deferred_event *event)
{
	int cancel_state = thread_disable_cancellation();

	if (fd_has_identity(event->fd, event->identity))
		eventfd_write(event->fd, 1);
	thread_restore_cancellation(cancel_state);
}

void section_flush(struct soft_node *node, struct section *section)
{
	for (unsigned int i = 0; i < section->doorbell_count; i++)
		doorbell_ring(section->doorbells[i].doorbell, section->doorbells[i].min_mode);
	for (unsigned int i = 0; i < section->event_count; i++)
		write_eventfd(&section->events[i]);
	/* The doorbell's fence orders this load after the transmission. */
	if (section->has_transmitted && unlikely(!LOAD(node->is_checking_liveness))) {
		STORE(node->is_checking_liveness, true);
		section_wake_progress_thread(WAKE_ALWAYS);
	}
	if (unlikely(section->progress_wake_mode))
		doorbell_wake_progress_thread(node_get_doorbell(node), section->progress_wake_mode);
	section->doorbell_count = section->event_count = 0;
	section->progress_wake_mode = WAKE_NEVER;
	section->has_transmitted = false;
}

void section_ring_doorbell(struct doorbell *doorbell, enum wake_mode min_mode)
{
	struct section *section = section_get_current();

	for (unsigned int i = 0; i < section->doorbell_count; i++) {
		struct deferred_doorbell *deferred = &section->doorbells[i];

		if (deferred->doorbell == doorbell) {
			deferred->min_mode = MIN(deferred->min_mode, min_mode);
			return;
		}
	}
	if (section->doorbell_count < MAX_DEFERRED_DOORBELLS)
		section->doorbells[section->doorbell_count++] =
			(struct deferred_doorbell){ doorbell, min_mode };
	else
		doorbell_ring(doorbell, min_mode);
}

void section_wake_progress_thread(enum wake_mode min_mode)
{
	struct section *section = section_get_current();

	if (section->progress_wake_mode != WAKE_IF_URGENT)
		section->progress_wake_mode = min_mode;
}

void section_signal_eventfd(int fd, const struct file_identity *identity)
{
	struct section *section = section_get_current();
	struct deferred_event event = { fd, identity };

	if (section->event_count < MAX_DEFERRED_EVENTS)
		section->events[section->event_count++] = event;
	else
		write_eventfd(&event);
}

void section_reset_after_fork(void)
{
	for (struct section *section = sections; section < sections + RCU_MAX_READERS; section++)
		if (section->doorbell_count || section->event_count)
			section->doorbell_count = section->event_count = 0;
	rcu_reset_after_fork();
}
