/* What libunderstudy-soft.so, which `understudy run --soft` preloads, provides to libibverbs. */
#ifndef INTERNAL_SOFT_PRELOAD_H
#define INTERNAL_SOFT_PRELOAD_H

#include <signal.h>
#include <stdint.h>

/* Returns whether /dev/infiniband/rdma_cm is the software devices' connection manager. */
[[gnu::weak, gnu::visibility("default")]] bool understudy_soft_is_cm_enabled(void);

/* What the object's definitions of libc's functions call. Signal handlers may call them. */
struct soft_preload_hooks {
	/* Before the pages from `start` to `end` are unmapped or discarded. It preserves errno. */
	void (*revoke_range)(uintptr_t start, uintptr_t end);
	/*
	 * For SIGSEGV and SIGBUS. Returns whether it has done the work of sigaction(). It calls
	 * only `next_sigaction`, because an earlier interposer, such as libjsig, may be holding its
	 * lock.
	 */
	bool (*intercept_sigaction)(int signal_number, const struct sigaction *action,
				    struct sigaction *old_action,
				    typeof(sigaction) *next_sigaction);
	/* After the calling thread may have blocked SIGSEGV or SIGBUS. */
	void (*notify_faults_blocked)(void);
};

/* `hooks` must stay valid until the process ends. */
[[gnu::weak, gnu::visibility("default")]] void
understudy_soft_set_hooks(const struct soft_preload_hooks *hooks);

#endif
