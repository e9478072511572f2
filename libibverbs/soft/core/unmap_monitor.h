/*
 * A thread that receives userfaultfd's events for munmap(), mremap(), brk() and MADV_DONTNEED. Such
 * a call on a registered range returns only once its event has been read. No page fault is
 * intercepted. There is one monitor per process.
 */
#ifndef SOFT_CORE_UNMAP_MONITOR_H
#define SOFT_CORE_UNMAP_MONITOR_H

#include <stdint.h>

/*
 * The monitor's thread calls these: `begin` before it lets any system call return, and `end` after
 * the last event. They must not allocate or free memory, and cannot use the process's descriptors.
 */
struct unmap_handlers {
	void (*begin)(void);
	void (*handle_unmap)(uintptr_t start, uintptr_t end);
	void (*end)(void);
};

/* Does nothing if the kernel or a seccomp filter refuses; unmap_monitor_add_range() then fails. */
void unmap_monitor_start(const struct unmap_handlers *handlers);
void unmap_monitor_stop(void);
void unmap_monitor_detach_after_fork(void);

/* Waits until the events of the unmappings that have already begun are read. */
void unmap_monitor_drain_events(void);

/* The bounds are multiples of the page size. Ranges are not reference-counted. */
bool unmap_monitor_add_range(uintptr_t start, uintptr_t end);
void unmap_monitor_remove_range(uintptr_t start, uintptr_t end);

#endif
