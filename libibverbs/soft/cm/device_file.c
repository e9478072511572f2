#include "soft/cm/device_file.h"

#include "soft/cm/busy_poll.h"
#include "soft/cm/command.h"
#include "soft/cm/connection.h"
#include "soft/cm/descriptor.h"
#include "soft/cm/event.h"
#include "soft/cm/handshake.h"
#include "soft/cm/id.h"
#include "soft/cm/membership.h"
#include "soft/cm/worker.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct thread_state {
	sigset_t signal_mask;
	int cancel_state;
};

/* A command is atomic for signal handlers and cancellation, as a system call is. */
static void lock_manager(struct thread_state *saved)
{
	sigset_t all_signals;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_BLOCK, &all_signals, &saved->signal_mask);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &saved->cancel_state);
	pthread_mutex_lock(&cm_manager.lock);
	cm_destroy_closed_channels();
}

static void unlock_manager(const struct thread_state *saved)
{
	if (cm_manager.process)
		cm_worker_update_deadline();
	pthread_mutex_unlock(&cm_manager.lock);
	pthread_setcancelstate(saved->cancel_state, nullptr);
	pthread_sigmask(SIG_SETMASK, &saved->signal_mask, nullptr);
}

static int create_channel(int flags, int *fd)
{
	struct cm_channel *channel = calloc(1, sizeof(*channel));
	int err = channel ? cm_descriptor_open(channel, flags, fd) : ENOMEM;

	if (err) {
		free(channel);
		return err;
	}
	channel->fd = *fd;
	channel->owner = cm_manager.token;
	TAILQ_INIT(&channel->events);
	TAILQ_INIT(&channel->ids);
	TAILQ_INSERT_TAIL(&cm_manager.channels, channel, link);
	/* The host may have closed a channel with this number without calling close(). */
	cm_manager.has_closed_channels = true;
	cm_destroy_closed_channels();
	return 0;
}

int cm_file_open(int flags, int *fd)
{
	struct thread_state saved;
	int err;

	lock_manager(&saved);
	err = cm_join_fabric() ?: create_channel(flags, fd);
	unlock_manager(&saved);
	return err;
}

/* Takes no lock: the next command or the worker thread frees the channel. */
void cm_file_release(int fd)
{
	struct cm_channel *channel = cm_descriptor_get_channel(fd);
	int saved_errno;

	/* A child of vfork(), or a thread that has unshared them, has descriptors of its own. */
	if (!cm_file_is_channel(fd) || getpid() != cm_manager.pid || !cm_manager.process)
		return;
	saved_errno = errno;
	cm_descriptor_unregister(fd, channel);
	/* Another thread's datagram must not reach the next file that gets this number. */
	while (cm_manager.signalling_channel == channel)
		nanosleep(&(struct timespec){ .tv_nsec = 1000 }, nullptr);
	cm_manager.has_closed_channels = true;
	cm_ring_doorbell(cm_manager.process);
	errno = saved_errno;
}

bool cm_file_is_channel(int fd)
{
	return cm_descriptor_get_channel(fd) && cm_descriptor_is_valid(fd);
}

/* What has preceded an attempt to execute a command. Only GET_EVENT needs more than one. */
enum attempt { ATTEMPT_FIRST, ATTEMPT_AFTER_POLLING, ATTEMPT_AFTER_WAITING };

static int execute_locked(int fd, const void *data, size_t size, enum attempt attempt)
{
	struct cm_channel *channel = cm_descriptor_get_channel(fd);
	int err;

	if (!channel)
		return EBADF;
	if (channel->owner != cm_manager.token)
		return EACCES;
	/* Discard what the host has sent to the socket by another call than write(). */
	if (attempt == ATTEMPT_AFTER_WAITING && !channel->is_signalled)
		cm_descriptor_consume(fd);
	cm_event_begin_command(channel);
	if (attempt == ATTEMPT_AFTER_POLLING)
		cm_connection_process_pending(cm_handshake_process_connection);
	err = cm_command_execute(channel, data, size);
	cm_event_end_command(channel);
	return err;
}

/* Returns whether a signal that lock_manager() has deferred would have ended a wait with EINTR. */
static bool has_interrupting_signal(const struct thread_state *saved)
{
	sigset_t pending_signals;

	sigpending(&pending_signals);
	for (int signal_number = 1; signal_number < NSIG; signal_number++) {
		struct sigaction action;

		if (sigismember(&pending_signals, signal_number) == 1 &&
		    !sigismember(&saved->signal_mask, signal_number) &&
		    !sigaction(signal_number, nullptr, &action) && action.sa_handler != SIG_DFL &&
		    action.sa_handler != SIG_IGN && !(action.sa_flags & SA_RESTART))
			return true;
	}
	return false;
}

int cm_file_write(int fd, const void *data, size_t size)
{
	for (enum attempt attempt = ATTEMPT_FIRST;; attempt = ATTEMPT_AFTER_WAITING) {
		struct thread_state saved;
		int err;

		lock_manager(&saved);
		err = execute_locked(fd, data, size, attempt);
		if (err == EAGAIN && cm_busy_poll(fd)) {
			err = execute_locked(fd, data, size, ATTEMPT_AFTER_POLLING);
			/* Another thread has closed the channel, but the notifications remain. */
			if (err == EBADF)
				cm_ring_doorbell(cm_manager.process);
			if (err == EAGAIN && has_interrupting_signal(&saved))
				err = EINTR;
		}
		unlock_manager(&saved);
		if (err != EAGAIN || (err = cm_descriptor_wait(fd)))
			return err;
	}
}
