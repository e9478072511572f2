#include "soft/base/fault_handler.h"

#include "soft/base/compiler.h"
#include "soft/base/thread.h"

#include <unistd.h>

enum { ACTION_SLOT_COUNT = 16 };

/* A new action takes the next slot, so a handler never reads one that is partly written. */
static struct program_action {
	struct sigaction slots[ACTION_SLOT_COUNT];
	atomic_uint next_index, current_index;
} program_actions[2];

/* A child of vfork() shares `program_actions` with this process, but not the kernel's actions. */
static _Atomic pid_t owner_pid;

static struct sigaction get_program_action(int signal_number)
{
	const struct program_action *program = &program_actions[signal_number == SIGBUS];

	return program->slots[LOAD(program->current_index)];
}

static void set_program_action(int signal_number, const struct sigaction *action)
{
	struct program_action *program = &program_actions[signal_number == SIGBUS];
	unsigned int index = ++program->next_index % ACTION_SLOT_COUNT;

	program->slots[index] = *action;
	STORE(program->current_index, index);
}

static void exchange_kernel_action(int signal_number, const struct sigaction *action,
				   struct sigaction *old_action)
{
	current_thread.is_in_sigaction = true;
	sigaction(signal_number, action, old_action);
	current_thread.is_in_sigaction = false;
}

static bool has_handler(const struct sigaction *action)
{
	return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Acts as the kernel would have. Returning restores the signal mask. */
static void forward_signal(int signal_number, siginfo_t *info, void *context)
{
	static const struct sigaction default_action = { .sa_handler = SIG_DFL };
	struct sigaction action = get_program_action(signal_number);
	bool is_fault = info->si_code > 0;

	if (!has_handler(&action)) {
		/* A fault recurs after the return, and cannot be ignored. */
		if (is_fault || action.sa_handler == SIG_DFL)
			exchange_kernel_action(signal_number, &default_action, nullptr);
		if (!is_fault && action.sa_handler == SIG_DFL)
			raise(signal_number);
		return;
	}
	if (!(action.sa_flags & SA_NODEFER))
		sigaddset(&action.sa_mask, signal_number);
	pthread_sigmask(SIG_BLOCK, &action.sa_mask, nullptr);
	if (action.sa_flags & SA_RESETHAND)
		set_program_action(signal_number, &default_action);
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signal_number, info, context);
	else
		action.sa_handler(signal_number);
}

static void handle_fault(int signal_number, siginfo_t *info, void *context)
{
	sigjmp_buf *fault_handler = current_thread.fault_handler;

	if (fault_handler && info->si_code > 0)
		siglongjmp(*fault_handler, 1);
	forward_signal(signal_number, info, context);
}

/*
 * The program's handler runs on the stack that it has selected. With SA_NODEFER, siglongjmp() need
 * not restore the signal mask.
 */
static struct sigaction build_kernel_action(const struct sigaction *program_action)
{
	int flags = SA_ONSTACK | SA_RESTART;

	if (has_handler(program_action))
		flags &= program_action->sa_flags;
	return (struct sigaction){ .sa_sigaction = handle_fault,
				   .sa_flags = SA_SIGINFO | SA_NODEFER | flags };
}

/* A later handler may forward to ours, so replacing it could create a cycle. */
static void install_handler(int signal_number, bool is_first_call)
{
	struct sigaction current = {}, action;

	exchange_kernel_action(signal_number, nullptr, &current);
	if (has_handler(&current) && !is_first_call)
		return;
	set_program_action(signal_number, &current);
	action = build_kernel_action(&current);
	exchange_kernel_action(signal_number, &action, nullptr);
}

void fault_handler_install(void)
{
	static bool has_been_called;

	install_handler(SIGSEGV, !has_been_called);
	install_handler(SIGBUS, !has_been_called);
	has_been_called = true;
	owner_pid = getpid();
}

void fault_handler_reset_after_fork(void)
{
	owner_pid = getpid();
}

void fault_handler_unblock_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGSEGV);
	sigaddset(&signals, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

bool fault_handler_intercept_sigaction(int signal_number, const struct sigaction *action,
				       struct sigaction *old_action,
				       typeof(sigaction) *next_sigaction)
{
	struct sigaction current = get_program_action(signal_number), kernel_action;

	if (current_thread.is_in_sigaction || owner_pid != getpid() ||
	    next_sigaction(signal_number, nullptr, &kernel_action) ||
	    kernel_action.sa_sigaction != handle_fault)
		return false;
	/* The program may have read handle_fault() by other means. It must not forward to itself.
	 */
	if (action && action->sa_sigaction != handle_fault) {
		set_program_action(signal_number, action);
		kernel_action = build_kernel_action(action);
		next_sigaction(signal_number, &kernel_action, nullptr);
	}
	if (old_action)
		*old_action = current;
	return true;
}
