/*
 * Two attributes of a page's VMA that a new mapping at its address does not inherit. The lock is
 * quick to query, but munlock() and munlockall() clear it. The mark, MADV_RANDOM, survives those.
 * No function is a cancellation point or allocates memory.
 */
#ifndef SOFT_BASE_PAGE_MARK_H
#define SOFT_BASE_PAGE_MARK_H

#include <stdint.h>

/* Returns whether the page is now locked. It is not populated. */
bool page_lock(uintptr_t page);
void page_unlock(uintptr_t page);
bool page_is_locked(uintptr_t page);

void page_set_mark(uintptr_t page, bool is_marked);

/* Reads the process's smaps, which can take milliseconds. Returns false if that fails. */
bool page_is_marked(uintptr_t page);

#endif
