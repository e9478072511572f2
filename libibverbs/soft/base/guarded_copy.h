/* Accesses to registered memory, which the program may unmap or protect at any moment. */
#ifndef SOFT_BASE_GUARDED_COPY_H
#define SOFT_BASE_GUARDED_COPY_H

#include <sys/uio.h>

enum access_type {
	ACCESS_GATHER,
	/* Stores the last byte of each element last, and its last word at once if that is aligned.
	 */
	ACCESS_SCATTER,
	/* The buffer is uint64_t[2]: compare_add, which receives the previous value, and swap. */
	ACCESS_FETCH_ADD,
	ACCESS_COMPARE_SWAP,
};

/* Returns false instead of faulting, once fault_handler_install() has been called. */
bool guarded_copy_access(enum access_type type, const struct iovec *iov, int iov_count,
			 void *buffer);

/* Makes the calling thread's next access unblock SIGSEGV and SIGBUS. It is async-signal-safe. */
void guarded_copy_notify_faults_blocked(void);

#endif
