#include "soft/cm/busy_poll.h"

#include "soft/cm/state.h"

#include <fcntl.h>

/* A count scales with the machine. It is roughly the time that a peer takes to accept a request. */
enum { POLL_COUNT = 1 << 18, MAX_PENALTY = 256 };

/* A failure doubles the penalty and skips half as many attempts. A success halves the penalty. */
static void record_result(bool was_notified)
{
	uint32_t penalty = cm_manager.poll_penalty;

	cm_manager.poll_penalty = was_notified ? penalty / 2 : MIN(2 * penalty + 1, MAX_PENALTY);
	cm_manager.poll_skip_count = was_notified ? 0 : cm_manager.poll_penalty / 2;
}

bool cm_busy_poll(int fd)
{
	struct cm_process *process = cm_manager.process;
	uint32_t doorbell = process->doorbell;

	if (!cm_manager.remote_peer_count || process->is_polled)
		return false;
	if (cm_manager.poll_skip_count) {
		cm_manager.poll_skip_count--;
		return false;
	}
	if (fcntl(fd, F_GETFL) & O_NONBLOCK)
		return false;
	process->is_polled = true;
	pthread_mutex_unlock(&cm_manager.lock);
	for (int i = 0; i < POLL_COUNT && process->doorbell == doorbell; i++)
		continue;
	pthread_mutex_lock(&cm_manager.lock);
	process->is_polled = false;
	record_result(process->doorbell != doorbell);
	return true;
}
