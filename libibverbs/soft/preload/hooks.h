/* The software device's callbacks, which libibverbs registers when it first opens a device. */
#ifndef SOFT_PRELOAD_HOOKS_H
#define SOFT_PRELOAD_HOOKS_H

#include <internal/soft_preload.h>

#include <unistd.h>

extern const struct soft_preload_hooks *_Atomic device_hooks;

static inline uintptr_t round_up_to_page(uintptr_t value)
{
	return (value + getpagesize() - 1) & -(uintptr_t)getpagesize();
}

/* Ignores an empty, unaligned or wrapping range, for which the kernel would unmap nothing. */
void hooks_revoke_pages(uintptr_t start, size_t size);

#endif
