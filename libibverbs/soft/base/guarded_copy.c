#include "soft/base/guarded_copy.h"

#include "soft/base/compiler.h"
#include "soft/base/fault_handler.h"
#include "soft/base/thread.h"

#include <stdint.h>
#include <string.h>

static void copy_in_order(uint8_t *destination, const uint8_t *source, size_t size)
{
	uint8_t *end = destination + size;
	unsigned long word;

	if (size >= sizeof(word) && (uintptr_t)end % sizeof(word) == 0) {
		size -= sizeof(word);
		if (size)
			memcpy(destination, source, size);
		memcpy(&word, source + size, sizeof(word));
		__atomic_store_n((unsigned long *)(destination + size), word, __ATOMIC_RELEASE);
	} else if (size) {
		memcpy(destination, source, size - 1);
		__atomic_store_n(end - 1, source[size - 1], __ATOMIC_RELEASE);
	}
}

/* Not inlined, as it follows a sigsetjmp(). */
[[gnu::noinline]] static void access_memory(enum access_type type, const struct iovec *iov,
					    int iov_count, void *buffer)
{
	uint64_t *operands = buffer;
	uint8_t *cursor = buffer;

	for (int i = 0; i < iov_count; cursor += iov[i++].iov_len) {
		_Atomic uint64_t *target = iov[i].iov_base;

		if (type == ACCESS_SCATTER)
			copy_in_order(iov[i].iov_base, cursor, iov[i].iov_len);
		else if (type == ACCESS_GATHER)
			memcpy(cursor, iov[i].iov_base, iov[i].iov_len);
		else if (type == ACCESS_FETCH_ADD)
			operands[0] = atomic_fetch_add(target, operands[0]);
		else
			atomic_compare_exchange_strong(target, &operands[0], operands[1]);
	}
}

bool guarded_copy_access(enum access_type type, const struct iovec *iov, int iov_count,
			 void *buffer)
{
	sigjmp_buf fault_handler;

	if (unlikely(!current_thread.accepts_faults)) {
		fault_handler_unblock_signals();
		current_thread.accepts_faults = true;
	}
	if (sigsetjmp(fault_handler, 0)) {
		current_thread.fault_handler = nullptr;
		return false;
	}
	current_thread.fault_handler = &fault_handler;
	atomic_signal_fence(memory_order_seq_cst);
	access_memory(type, iov, iov_count, buffer);
	atomic_signal_fence(memory_order_seq_cst);
	current_thread.fault_handler = nullptr;
	return true;
}

void guarded_copy_notify_faults_blocked(void)
{
	current_thread.accepts_faults = false;
}
