/*
 * The handler of SIGSEGV and SIGBUS. It jumps to current_thread.fault_handler if that is set, and
 * forwards every other signal to the program's action.
 */
#ifndef SOFT_BASE_FAULT_HANDLER_H
#define SOFT_BASE_FAULT_HANDLER_H

#include <signal.h>

/* Does not replace a handler that the program has installed since the first call. */
void fault_handler_install(void);

/* Unblocks both signals in the calling thread, since a blocked fault would end the process. */
void fault_handler_unblock_signals(void);

/*
 * Does the work of sigaction() for SIGSEGV or SIGBUS, but leaves the device's handler in front of
 * `action`. Returns false if the call must reach the kernel: it is the device's own, or that of a
 * child of vfork(), or the device's handler has been replaced by other means.
 */
bool fault_handler_intercept_sigaction(int signal_number, const struct sigaction *action,
				       struct sigaction *old_action,
				       typeof(sigaction) *next_sigaction);

void fault_handler_reset_after_fork(void);

#endif
