#include "soft/preload/hooks.h"

const struct soft_preload_hooks *_Atomic device_hooks;

void understudy_soft_set_hooks(const struct soft_preload_hooks *hooks)
{
	device_hooks = hooks;
}

void hooks_revoke_pages(uintptr_t start, size_t size)
{
	const struct soft_preload_hooks *hooks = device_hooks;
	uintptr_t end = start + round_up_to_page(size);

	if (hooks && start % getpagesize() == 0 && start < end)
		hooks->revoke_range(start, end);
}
