#include "soft/cm/worker.h"

#include "soft/base/thread.h"
#include "soft/cm/connection.h"
#include "soft/cm/handshake.h"
#include "soft/cm/host.h"
#include "soft/cm/id.h"
#include "soft/cm/resolve.h"
#include "soft/cm/timer.h"
#include "soft/cm/util.h"

#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A killed peer sends nothing, so its liveness is polled while it has a connection to us. */
constexpr uint64_t LIVENESS_INTERVAL_NS = 100 * CM_MILLISECOND_NS;

static struct {
	sem_t started;
	int start_error;
	uint64_t wake_deadline_ns, liveness_deadline_ns;
	uint64_t liveness[CM_MAX_PROCESSES]; /* as of the last check */
} worker;

static void check_liveness(void)
{
	uint32_t connection_count = cm_manager.segment.header->connection_count;
	bool has_changed = false;

	for (unsigned int slot = 0; slot < CM_MAX_PROCESSES; slot++) {
		uint64_t liveness = cm_segment_read_liveness(&cm_manager.segment, slot).bits;

		has_changed |= liveness != worker.liveness[slot];
		worker.liveness[slot] = liveness;
	}
	for (uint32_t index = 0; has_changed && index < MIN(connection_count, CM_MAX_CONNECTIONS);
	     index++)
		cm_handshake_process_connection(index);
}

static uint64_t compute_deadline(void)
{
	uint64_t timer_deadline_ns = cm_timer_get_next_deadline();

	if (cm_manager.remote_peer_count && worker.liveness_deadline_ns == CM_NO_DEADLINE)
		worker.liveness_deadline_ns = cm_get_time_ns() + LIVENESS_INTERVAL_NS;
	return MIN(timer_deadline_ns, worker.liveness_deadline_ns);
}

void cm_worker_update_deadline(void)
{
	uint64_t deadline_ns = compute_deadline();

	if (deadline_ns < worker.wake_deadline_ns || cm_manager.has_closed_channels) {
		worker.wake_deadline_ns = deadline_ns;
		cm_ring_doorbell(cm_manager.process);
	}
}

static void process_work(void)
{
	uint64_t now_ns = cm_get_time_ns();

	cm_destroy_closed_channels();
	cm_host_serve_address_request();
	cm_connection_process_pending(cm_handshake_process_connection);
	if (now_ns >= worker.liveness_deadline_ns) {
		worker.liveness_deadline_ns = CM_NO_DEADLINE;
		check_liveness();
	}
	for (struct cm_id *id; (id = cm_timer_pop_expired(now_ns));)
		if (id->state == CM_ADDRESS_QUERY)
			cm_resolve_process_timeout(id);
		else
			cm_handshake_process_timeout(id);
	cm_destroy_closed_channels();
}

static void wait_for_doorbell(uint32_t previous_value, uint64_t deadline_ns)
{
	/* The system call's struct timespec, whatever the size of libc's time_t. */
	long deadline[] = { deadline_ns / CM_SECOND_NS, deadline_ns % CM_SECOND_NS };

	syscall(SYS_futex, &cm_manager.process->doorbell, FUTEX_WAIT_BITSET, previous_value,
		deadline_ns == CM_NO_DEADLINE ? nullptr : deadline, nullptr,
		FUTEX_BITSET_MATCH_ANY);
}

static void *run_worker(void *unused)
{
	int err = cm_segment_claim_slot(&cm_manager.segment, cm_host_read_id(), &cm_manager.token);

	if (!err)
		cm_manager.process = cm_segment_get_process(&cm_manager.segment, cm_manager.token);
	worker.start_error = err;
	sem_post(&worker.started);
	if (err)
		return nullptr;
	for (;;) {
		uint32_t doorbell = cm_manager.process->doorbell;
		uint64_t deadline_ns;

		pthread_mutex_lock(&cm_manager.lock);
		process_work();
		deadline_ns = worker.wake_deadline_ns = compute_deadline();
		pthread_mutex_unlock(&cm_manager.lock);
		wait_for_doorbell(doorbell, deadline_ns);
	}
}

int cm_worker_start(void)
{
	pthread_t thread;
	int err;

	worker = (typeof(worker)){ .liveness_deadline_ns = CM_NO_DEADLINE };
	sem_init(&worker.started, 0, 0);
	err = thread_start(&thread, "understudy-cm", run_worker, nullptr);
	if (err)
		return err;
	while (sem_wait(&worker.started))
		;
	if (worker.start_error)
		pthread_join(thread, nullptr);
	else
		pthread_detach(thread);
	return worker.start_error;
}
