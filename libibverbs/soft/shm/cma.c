#include "soft/shm/cma.h"

#include "soft/base/clock.h"
#include "soft/base/thread.h"

#include <string.h>

/* The number of final bytes of a write that the kernel's copy stores in order by itself. */
#if defined(__x86_64__) || defined(__i386__)
enum { ORDERED_TAIL_SIZE = 8 };
#else
enum { ORDERED_TAIL_SIZE = 1 };
#endif

/* The count bounds the wait for a thread whose state is unknown. A copy takes about 100 us. */
enum { CANCEL_POLL_US = 50, MAX_CANCEL_POLLS = 20'000 };

static uint64_t probe_token;

void cma_publish_token(const struct fabric *fabric)
{
	probe_token = get_time_ns() << 8 | get_node_slot(fabric->node_id);
	fabric->self->cma_probe_token = probe_token;
	fabric->self->cma_probe_address = (uintptr_t)&probe_token;
}

void cma_clear_token(void)
{
	probe_token = 0;
}

/* Unlike a process ID, the progress thread's ID does not name the new program after exec(). */
static pid_t get_thread_id(const struct shm_node *node)
{
	return LOAD(node->liveness_futex) & FUTEX_TID_MASK;
}

/* In another PID namespace, the ID names no thread or an unrelated one. */
enum cma_support cma_probe_node(const struct shm_node *target)
{
	pid_t tid = get_thread_id(target);
	uint64_t address = target->cma_probe_address, token = 0;
	struct iovec local_iov = { &token, sizeof(token) },
		     remote_iov = { (void *)(uintptr_t)address, sizeof(token) };

	if (!tid)
		return CMA_UNKNOWN;
	if (address != (uintptr_t)address ||
	    process_vm_readv(tid, &local_iov, 1, &remote_iov, 1, 0) != sizeof(token))
		return CMA_UNSUPPORTED;
	return token == target->cma_probe_token ? CMA_SUPPORTED : CMA_UNSUPPORTED;
}

/* The kernel completes one remote element before the next, which keeps the end of a write last. */
static size_t get_tail_size(const struct cma_request *request)
{
	return request->is_write && request->length > ORDERED_TAIL_SIZE ? ORDERED_TAIL_SIZE : 0;
}

static void announce_copy(struct cma_slot *slot, const struct cma_request *request)
{
	size_t tail_size = get_tail_size(request), head_size = request->length - tail_size;
	char *start = (char *)(uintptr_t)request->address;
	struct iovec remote_iov[] = { { start, head_size }, { start + head_size, tail_size } };
	uint64_t words[ARRAY_SIZE(slot->remote_iov)] = {};

	memcpy(words, remote_iov, sizeof(remote_iov));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		STORE(slot->remote_iov[i], words[i]);
	STORE(slot->tid, thread_get_id());
	STORE(slot->qp_num, request->qp_num);
	STORE(slot->rkey, request->rkey);
	STORE(slot->target_id, request->target_id);
	atomic_thread_fence(memory_order_seq_cst);
}

struct cma_slot *cma_begin_copy(const struct fabric *fabric, const struct cma_request *request)
{
	uint64_t end = request->address + request->length;

	for (unsigned int i = 0; i < CMA_SLOT_COUNT && end == (uintptr_t)end; i++) {
		struct cma_slot *slot =
			&fabric->self
				 ->cma_slots[(current_thread.reader_index + i) % CMA_SLOT_COUNT];
		uint32_t sequence = LOAD(slot->sequence) & ~1U;

		if (atomic_compare_exchange_strong(&slot->sequence, &sequence, sequence + 1)) {
			announce_copy(slot, request);
			return slot;
		}
	}
	return nullptr;
}

int cma_execute_copy(const struct fabric *fabric, struct cma_slot *slot,
		     const struct cma_request *request, const struct iovec *local_iov,
		     int iov_count)
{
	ssize_t copied_size = (request->is_write ? process_vm_writev : process_vm_readv)(
		get_thread_id(fabric_get_node(fabric, request->target_id)), local_iov, iov_count,
		(const struct iovec *)slot->remote_iov, get_tail_size(request) ? 2 : 1, 0);

	if (copied_size == (ssize_t)request->length)
		return 0;
	return copied_size >= 0 || errno == EINVAL ? EFAULT : errno;
}

void cma_end_copy(struct cma_slot *slot)
{
	STORE(slot->target_id, 0);
	STORE(slot->sequence, (LOAD(slot->sequence) | 1) + 1);
}

/* A thread that is inside the system call is running or in uninterruptible sleep. */
static bool may_be_copying(const struct shm_node *requester, pid_t tid)
{
	char state = thread_read_state(tid);

	if (!state)
		return !(LOAD(requester->liveness_futex) & FUTEX_OWNER_DIED);
	return state == 'R' || state == 'D';
}

static void cancel_copy(const struct shm_node *requester, struct cma_slot *slot, uint32_t sequence)
{
	int cancel_state = thread_disable_cancellation();

	/* This is an invalid address in a 64-bit iovec, and an invalid length in a 32-bit one. */
	slot->remote_iov[0] = UINT64_MAX;
	for (int i = 0; i < MAX_CANCEL_POLLS && LOAD(slot->sequence) == sequence &&
			may_be_copying(requester, LOAD(slot->tid));
	     i++)
		usleep(CANCEL_POLL_US);
	thread_restore_cancellation(cancel_state);
}

void cma_cancel_copies(const struct fabric *fabric, uint32_t qp_num, uint32_t rkey)
{
	atomic_thread_fence(memory_order_seq_cst);
	for (unsigned int node_slot = 1; node_slot < XRC_QP_SLOT; node_slot++) {
		struct shm_node *requester = &fabric->table->nodes[node_slot];

		for (unsigned int i = 0; i < CMA_SLOT_COUNT && LOAD(requester->id); i++) {
			struct cma_slot *slot = &requester->cma_slots[i];
			uint32_t sequence = LOAD(slot->sequence);

			if (sequence & 1 && LOAD(slot->target_id) == fabric->node_id &&
			    (!qp_num || LOAD(slot->qp_num) == qp_num) &&
			    (!rkey || LOAD(slot->rkey) == rkey))
				cancel_copy(requester, slot, sequence);
		}
	}
}
