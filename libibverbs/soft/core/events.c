#include "soft/core/events.h"

#include <sys/eventfd.h>
#include <sys/uio.h>

int event_open_descriptor(int *fd)
{
	*fd = fd_move_above_stderr(eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC));
	return *fd < 0 ? errno : 0;
}

int event_open_channel(struct ibv_comp_channel *channel)
{
	to_comp_channel(channel)->core_data = get_soft_node(channel->context);
	return event_open_descriptor(&channel->fd);
}

int event_check_channel(struct ibv_comp_channel *channel)
{
	const struct soft_node *node = to_comp_channel(channel)->core_data;

	return node->is_inherited ? verb_explain_entry_error(EIO) : 0;
}

/* All eventfds share an inode. */
static const struct file_identity *get_eventfd_identity(const struct soft_context *context)
{
	return &context->verbs.priv->channel.async_identity;
}

int event_reset_after_fork(struct soft_context *context)
{
	int old_fd = context->verbs.context.async_fd, fd, err = event_open_descriptor(&fd);

	if (err)
		return err;
	if (fd != old_fd && fd_has_identity(old_fd, get_eventfd_identity(context)) &&
	    !fcntl(fd, F_SETFL, fcntl(old_fd, F_GETFL)) && dup3(fd, old_fd, O_CLOEXEC) >= 0) {
		close(fd);
		fd = old_fd;
	}
	context->verbs.context.async_fd = fd;
	context->event_lock = (struct spinlock){};
	list_init(&context->events);
	memset(context->port_events, 0, sizeof(context->port_events));
	return 0;
}

static void queue_event(struct soft_context *context, struct event *event, int fd,
			enum ibv_event_type type, void *element)
{
	spinlock_acquire(&context->event_lock);
	event->fd = fd;
	event->type = type;
	event->element = element;
	if (!event->pending_count++)
		list_append(&context->events, &event->link);
	spinlock_release(&context->event_lock);
	section_signal_eventfd(fd, get_eventfd_identity(context));
}

SLOW_PATH void event_raise(struct soft_context *context, struct event *event, int fd, void *element)
{
	queue_event(context, event, fd, 0, element);
}

SLOW_PATH void event_raise_async(struct soft_context *context, struct event *event,
				 enum ibv_event_type type, void *element)
{
	queue_event(context, event, context->verbs.context.async_fd, type, element);
}

uint32_t event_discard(struct soft_context *context, struct event *event)
{
	uint32_t pending_count;
	eventfd_t token;

	spinlock_acquire(&context->event_lock);
	pending_count = event->pending_count;
	if (pending_count)
		list_remove(&event->link);
	spinlock_release(&context->event_lock);
	/* A reader may have taken a token already. It then finds no event, and reads again. */
	while (pending_count-- && fd_has_identity(event->fd, get_eventfd_identity(context)))
		(void)!preadv2(event->fd, &(struct iovec){ &token, sizeof(token) }, 1, -1,
			       RWF_NOWAIT);
	return event->delivered_count;
}

void event_wait_for_acks(const struct soft_context *context, pthread_mutex_t *mutex,
			 pthread_cond_t *cond, const uint32_t *acknowledged_count,
			 uint32_t delivered_count)
{
	if (!context->is_closing)
		wait_for_event_acks(mutex, cond, acknowledged_count, delivered_count);
}

static bool dequeue_event(struct soft_context *context, int fd, struct span result)
{
	static_assert(offsetofend(struct ib_uverbs_async_event_desc, element) ==
			      sizeof(struct ib_uverbs_comp_event_desc),
		      "a completion event is a prefix of an asynchronous one");

	list_for_each(struct event, event, &context->events, link) {
		struct ib_uverbs_async_event_desc raw = { (uintptr_t)event->element, event->type };

		if (event->fd != fd)
			continue;
		memcpy(result.data, &raw, result.size);
		event->delivered_count++;
		list_remove(&event->link);
		if (--event->pending_count)
			list_append(&context->events, &event->link);
		return true;
	}
	return false;
}

/* Blocking, O_NONBLOCK, signals and cancellation are those of read(), as with a kernel device. */
int event_read_next(struct ibv_context *verbs_context, int fd, struct span result)
{
	struct soft_context *context = to_soft_context(verbs_context);
	bool has_event = false;
	eventfd_t token;

	while (!has_event) {
		int err = verb_enter(context->node);

		if (err)
			return set_errno_and_return(verb_explain_entry_error(err));
		verb_leave();
		if (eventfd_read(fd, &token))
			return errno;
		verb_enter(context->node);
		spinlock_acquire(&context->event_lock);
		has_event = dequeue_event(context, fd, result);
		spinlock_release(&context->event_lock);
		verb_leave();
	}
	return 0;
}
