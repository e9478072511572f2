#include "soft/cm/connection.h"

#include <internal/util.h>

#include <errno.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWNER_BITS = 32, WORD_BITS = 64 };

static uint32_t get_connection_count(void)
{
	uint32_t count = cm_manager.segment.header->connection_count;

	return MIN(count, CM_MAX_CONNECTIONS);
}

static _Atomic uint64_t *get_owners(uint32_t index)
{
	return cm_array_get(&cm_manager.segment.owners, index);
}

struct cm_connection *cm_connection_get(uint32_t index)
{
	return get_owners(index) ? cm_array_get(&cm_manager.segment.connections, index) : nullptr;
}

static bool claim_record(uint32_t index)
{
	struct cm_connection *connection = cm_connection_get(index);
	uint64_t owners;

	if (!connection)
		return false;
	owners = *get_owners(index);
	if (cm_segment_is_alive(&cm_manager.segment, owners) ||
	    cm_segment_is_alive(&cm_manager.segment, owners >> OWNER_BITS) ||
	    !atomic_compare_exchange_strong(get_owners(index), &owners, cm_manager.token))
		return false;
	memset(connection, 0, sizeof(*connection));
	connection->request_number = cm_manager.segment.header->request_count++;
	return true;
}

/* The array grows geometrically, and only when it is full, so the search is amortized. */
int cm_connection_allocate(uint32_t *index)
{
	for (;;) {
		uint32_t count = get_connection_count();
		uint32_t new_count = MIN(count + count / 4 + 4, CM_MAX_CONNECTIONS);

		for (uint32_t i = 0; i < count; i++) {
			*index = (cm_manager.next_connection_index + i) % count;
			if (claim_record(*index)) {
				cm_manager.next_connection_index = *index;
				return 0;
			}
		}
		if (count == new_count || !cm_connection_get(new_count - 1))
			return ENOMEM;
		cm_manager.next_connection_index = count;
		atomic_compare_exchange_strong(&cm_manager.segment.header->connection_count, &count,
					       new_count);
	}
}

cm_token cm_connection_get_owner(uint32_t index, enum cm_side side)
{
	return *get_owners(index) >> side * OWNER_BITS;
}

void cm_connection_set_passive_owner(uint32_t index, cm_token owner)
{
	*get_owners(index) |= (uint64_t)owner << OWNER_BITS;
}

static void wake_worker(struct cm_process *process)
{
	syscall(SYS_futex, &process->doorbell, FUTEX_WAKE, 1);
}

void cm_ring_doorbell(struct cm_process *process)
{
	process->doorbell++;
	wake_worker(process);
}

static void notify_process(cm_token token, uint32_t index)
{
	struct cm_process *process = cm_segment_get_process(&cm_manager.segment, token);
	uint32_t word = index / WORD_BITS;

	if (!process)
		return;
	process->pending[word] |= 1ULL << index % WORD_BITS;
	process->pending_words[word / WORD_BITS] |= 1ULL << word % WORD_BITS;
	process->doorbell++;
	if (!process->is_polled)
		wake_worker(process);
}

void cm_connection_send(uint32_t index, enum cm_side side, enum cm_message message)
{
	cm_connection_get(index)->endpoints[side].sent_messages |= message;
	notify_process(cm_connection_get_owner(index, !side), index);
}

void cm_connection_release(uint32_t index, enum cm_side side)
{
	uint64_t owners =
		atomic_fetch_and(get_owners(index), (uint64_t)UINT32_MAX << !side * OWNER_BITS);

	notify_process(owners >> !side * OWNER_BITS, index);
}

static unsigned int pop_lowest_bit(uint64_t *bits)
{
	unsigned int bit = __builtin_ctzll(*bits);

	*bits &= *bits - 1;
	return bit;
}

/* Appends request_number * CM_MAX_CONNECTIONS + index for each pending record. */
static size_t collect_pending(uint64_t *keys)
{
	struct cm_process *process = cm_manager.process;
	size_t count = 0;

	for (uint32_t group = 0; group < ARRAY_SIZE(process->pending_words); group++)
		for (uint64_t words = atomic_exchange(&process->pending_words[group], 0); words;) {
			uint32_t word = group * WORD_BITS + pop_lowest_bit(&words);

			for (uint64_t bits = atomic_exchange(&process->pending[word], 0); bits;) {
				uint32_t index = word * WORD_BITS + pop_lowest_bit(&bits);
				const struct cm_connection *connection = cm_connection_get(index);

				if (connection)
					keys[count++] =
						connection->request_number * CM_MAX_CONNECTIONS +
						index;
			}
		}
	return count;
}

static int compare_keys(const void *a, const void *b)
{
	uint64_t a_key = *(const uint64_t *)a, b_key = *(const uint64_t *)b;

	return (a_key > b_key) - (a_key < b_key);
}

void cm_connection_process_pending(void (*process_connection)(uint32_t index))
{
	uint64_t *keys = cm_manager.pending_keys;
	size_t count = collect_pending(keys);

	/* The second pass finds older requests that arrived behind the first pass's position. */
	if (count)
		count += collect_pending(keys + count);
	qsort(keys, count, sizeof(*keys), compare_keys);
	for (size_t i = 0; i < count; i++)
		process_connection(keys[i] % CM_MAX_CONNECTIONS);
}
