#include "soft/verbs/process.h"

#include "soft/base/fault_handler.h"
#include "soft/base/guarded_copy.h"
#include "soft/core/events.h"
#include "soft/protocol/poll.h"
#include "soft/protocol/progress.h"

#include <internal/soft_preload.h>

/* Taken before the node's control_lock, and as a verb: see verb_enter(). */
static pthread_mutex_t process_lock = PTHREAD_MUTEX_INITIALIZER;
static struct soft_node *current_node;
static pid_t node_pid;

/* A forked child never frees its parent's objects, whose locks may be held. They stay reachable. */
[[gnu::used]] static struct soft_node *inherited_nodes;
static struct list inherited_objects = { &inherited_objects, &inherited_objects };

/* control_lock keeps the contexts' object lists consistent for the child. */
static void lock_before_fork(void)
{
	if (current_thread.is_in_verb)
		return;
	pthread_mutex_lock(&process_lock);
	if (current_node)
		pthread_mutex_lock(&current_node->control_lock);
}

static void unlock_after_fork(void)
{
	if (current_thread.is_in_verb)
		return;
	if (current_node)
		pthread_mutex_unlock(&current_node->control_lock);
	pthread_mutex_unlock(&process_lock);
}

/* The child must neither keep its parent's node alive nor disturb it. It may create its own. */
static void detach_in_child(void)
{
	if (current_node) {
		current_node->is_inherited = true;
		current_node->next_inherited = inherited_nodes;
		inherited_nodes = current_node;
		fabric_detach_after_fork(&current_node->fabric);
		current_node = nullptr;
	}
	cma_clear_token();
	fault_handler_reset_after_fork();
	memory_watch_reset_after_fork();
	section_reset_after_fork();
	thread_reset_after_fork();
	unlock_after_fork();
}

static void transmit_posted_wqes(struct soft_node *node)
{
	if (control_verb_enter(node))
		return;
	for (uint32_t index = 1; index < LOAD(node->qps.size); index++)
		if (id_table_get(&node->qps, index))
			poll_until_transmitted(node, index);
	control_verb_leave();
}

/* Many programs exit with the device open, while their other threads still use it. */
[[gnu::destructor]] static void leave_fabric_at_exit(void)
{
	if (pthread_mutex_trylock(&process_lock))
		return;
	if (current_node && node_pid == getpid()) {
		transmit_posted_wqes(current_node);
		fabric_unlink_if_last(&current_node->fabric);
	}
	pthread_mutex_unlock(&process_lock);
}

static void install_hooks(void)
{
	static const struct soft_preload_hooks hooks = { memory_watch_revoke_range,
							 fault_handler_intercept_sigaction,
							 guarded_copy_notify_faults_blocked };

	fault_handler_install();
	if (understudy_soft_set_hooks)
		understudy_soft_set_hooks(&hooks);
}

static int start_node(void)
{
	static bool has_fork_handlers;
	struct soft_node *node;
	int err = has_fork_handlers
			  ? 0
			  : pthread_atfork(lock_before_fork, unlock_after_fork, detach_in_child);

	has_fork_handlers = !err;
	err = err ?: node_create(&node);
	if (err)
		return err;
	install_hooks();
	err = progress_start_thread(node);
	if (err) {
		node_destroy(node);
		return err;
	}
	current_node = node;
	node_pid = getpid();
	return 0;
}

/* librdmacm opens each device once, so a child that it serves has only the parent's context. */
static int detach_from_parent(struct soft_context *context)
{
	int err = event_reset_after_fork(context);

	if (err)
		return err;
	list_remove(&context->link);
	for (enum object_type type = 0; type < OBJECT_TYPE_COUNT; type++)
		while (!list_is_empty(&context->objects[type]))
			list_append(&inherited_objects, list_pop_first(&context->objects[type]));
	return 0;
}

/* Needs process_lock. Another thread may have adopted the context while this one waited for it. */
static int attach_context(struct soft_context *context)
{
	int err = thread_watch_for_exit() ?: current_node ? 0 : start_node();

	if (err || context->node == current_node)
		return err;
	err = context->node ? detach_from_parent(context) : 0;
	if (err)
		return err;
	pthread_mutex_lock(&current_node->control_lock);
	context->port_transition_count =
		LOAD(node_get_port(current_node, context->device_index)->transition_count);
	list_append(&current_node->contexts, &context->link);
	context->node = current_node;
	pthread_mutex_unlock(&current_node->control_lock);
	return 0;
}

int process_add_context(struct soft_context *context)
{
	int cancel_state, err;

	if (current_thread.is_in_verb)
		return verb_explain_entry_error(EDEADLK);
	cancel_state = thread_disable_cancellation();
	current_thread.is_in_verb = true;
	pthread_mutex_lock(&process_lock);
	err = attach_context(context);
	pthread_mutex_unlock(&process_lock);
	verb_leave();
	thread_restore_cancellation(cancel_state);
	return err;
}

int process_adopt_context(struct soft_context *context)
{
	return context->node->is_inherited ? process_add_context(context) : 0;
}

void process_remove_context(struct soft_context *context)
{
	struct soft_node *node = context->node;

	verb_enter(node);
	pthread_mutex_lock(&process_lock);
	pthread_mutex_lock(&node->control_lock);
	list_remove(&context->link);
	pthread_mutex_unlock(&node->control_lock);
	if (list_is_empty(&node->contexts)) {
		progress_stop_thread(node);
		peer_free_all_rings(node);
		node_destroy(node);
		current_node = nullptr;
	}
	pthread_mutex_unlock(&process_lock);
	verb_leave();
}
