/*
 * Detects that the memory of an MR has been unmapped. An adapter pins the pages; this device
 * accesses them by address, which may by then belong to another mapping.
 *
 * The preloaded object reports a range before libc unmaps it. Other unmappings are noticed only
 * afterwards: by the unmap monitor where userfaultfd is available. Elsewhere, the MR's last page is
 * locked with mlock2(), and each access checks that it still is: a new mapping at that address is
 * not. See page_mark.h.
 */
#ifndef SOFT_CORE_MEMORY_WATCH_H
#define SOFT_CORE_MEMORY_WATCH_H

#include "soft/base/interval_tree.h"
#include "soft/shm/fabric.h"

enum watch_method { WATCH_NONE, WATCH_EVENTS, WATCH_LOCKED_PAGE };

struct memory_watch {
	/* Encloses all that has been unmapped. `unmapped_end` is 0 until then. */
	_Atomic uintptr_t unmapped_start, unmapped_end;
	enum watch_method method;
	bool owns_page_lock;		 /* the program had not locked the page itself */
	bool is_page_linked;		 /* `pages` is in the tree of locked pages */
	struct interval extent;		 /* all the MR's pages */
	struct interval pages;		 /* those that `method` watches */
	_Atomic uint32_t *published_key; /* zeroed on an unmapping, unless NULL */
};

void memory_watch_start(const struct fabric *fabric, bool uses_userfaultfd);
void memory_watch_stop(void);
void memory_watch_reset_after_fork(void);

/* Initializes `watch` for a range that is mapped. `method` tells how it is watched. */
void memory_watch_add(struct memory_watch *watch, uintptr_t address, size_t length,
		      _Atomic uint32_t *published_key);
void memory_watch_remove(struct memory_watch *watch);

/*
 * Revokes the pages from `start` to `end` in every MR, and waits for the accesses in progress. It
 * is async-signal-safe and preserves errno.
 */
void memory_watch_revoke_range(uintptr_t start, uintptr_t end);

static inline bool memory_watch_is_revoked(const struct memory_watch *watch, uintptr_t address,
					   size_t length)
{
	return unlikely(address < watch->unmapped_end) && address + length > watch->unmapped_start;
}

SLOW_PATH void memory_watch_check_page(const struct memory_watch *watch);

/* Returns false if the range may no longer be the memory that was registered. */
static inline bool memory_watch_is_intact(const struct memory_watch *watch, uintptr_t address,
					  size_t length)
{
	if (unlikely(watch->method == WATCH_LOCKED_PAGE))
		memory_watch_check_page(watch);
	return !memory_watch_is_revoked(watch, address, length);
}

#endif
