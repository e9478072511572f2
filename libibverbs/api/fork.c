/* Fork protection: excludes registered memory from children, on kernels without copy-on-fork. */
#include "api/api.h"
#include "sys/discover.h"
#include "sys/fork_ranges.h"

/* Protection cannot be enabled after memory has been registered without it. */
static _Atomic enum fork_state {
	FORK_STATE_UNSET,
	FORK_STATE_DISABLED,
	FORK_STATE_ENABLED
} fork_state;

static enum fork_state set_fork_state_once(enum fork_state requested)
{
	enum fork_state current = atomic_load_explicit(&fork_state, memory_order_relaxed);

	if (current == FORK_STATE_UNSET &&
	    atomic_compare_exchange_strong(&fork_state, &current, requested))
		return requested;
	return current;
}

static int enable_fork_protection(void)
{
	if (fork_state == FORK_STATE_ENABLED || discover_copy_on_fork())
		return 0;
	return set_fork_state_once(FORK_STATE_ENABLED) == FORK_STATE_ENABLED ? 0 : EINVAL;
}

int ibv_fork_init(void)
{
	return INTERCEPT_VERB(fork_init, nullptr, enable_fork_protection());
}

enum ibv_fork_status ibv_is_fork_initialized(void)
{
	if (discover_copy_on_fork())
		return IBV_FORK_UNNEEDED;
	return fork_state == FORK_STATE_ENABLED ? IBV_FORK_ENABLED : IBV_FORK_DISABLED;
}

int ibv_dontfork_range(void *base, size_t size)
{
	return set_fork_state_once(FORK_STATE_DISABLED) == FORK_STATE_ENABLED
		       ? set_errno_and_return_minus_one(fork_ranges_add(base, size))
		       : 0;
}

int ibv_dofork_range(void *base, size_t size)
{
	return fork_state == FORK_STATE_ENABLED
		       ? set_errno_and_return_minus_one(fork_ranges_remove(base, size))
		       : 0;
}
