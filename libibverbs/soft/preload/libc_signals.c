/* libc's functions that set a signal's action or mask. They keep the device's fault handler
 * working. */
#include "soft/preload/hooks.h"
#include "soft/preload/interpose.h"

static bool intercept_action(int signal_number, const struct sigaction *action,
			     struct sigaction *old_action);

INTERPOSE(int, sigaction,
	  (int signal_number, const struct sigaction *action, struct sigaction *old_action))
{
	if (intercept_action(signal_number, action, old_action))
		return 0;
	return get_next_sigaction()(signal_number, action, old_action);
}

static bool intercept_action(int signal_number, const struct sigaction *action,
			     struct sigaction *old_action)
{
	const struct soft_preload_hooks *hooks = device_hooks;

	return hooks && (signal_number == SIGSEGV || signal_number == SIGBUS) &&
	       hooks->intercept_sigaction(signal_number, action, old_action, get_next_sigaction());
}

static sighandler_t set_handler(int signal_number, sighandler_t handler, int flags,
				sighandler_t (*next)(int, sighandler_t))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags };

	if (handler != SIG_ERR && intercept_action(signal_number, &action, &action))
		return action.sa_handler;
	return next(signal_number, handler);
}

INTERPOSE(sighandler_t, signal, (int signal_number, sighandler_t handler))
{
	return set_handler(signal_number, handler, SA_RESTART, get_next_signal());
}

/* This is signal() in a program that is compiled for strict ISO C. */
INTERPOSE(sighandler_t, __sysv_signal, (int signal_number, sighandler_t handler))
{
	return set_handler(signal_number, handler, SA_RESETHAND | SA_NODEFER,
			   get_next___sysv_signal());
}

static int change_mask(int how, const sigset_t *mask, sigset_t *old_mask,
		       int (*next)(int, const sigset_t *, sigset_t *))
{
	const struct soft_preload_hooks *hooks = device_hooks;
	int result = next(how, mask, old_mask);

	if (hooks && !result && mask && how != SIG_UNBLOCK &&
	    (sigismember(mask, SIGSEGV) || sigismember(mask, SIGBUS)))
		hooks->notify_faults_blocked();
	return result;
}

INTERPOSE(int, pthread_sigmask, (int how, const sigset_t *mask, sigset_t *old_mask))
{
	return change_mask(how, mask, old_mask, get_next_pthread_sigmask());
}

INTERPOSE(int, sigprocmask, (int how, const sigset_t *mask, sigset_t *old_mask))
{
	return change_mask(how, mask, old_mask, get_next_sigprocmask());
}
