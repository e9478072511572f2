#include "soft/core/memory_watch.h"

#include "soft/base/access_barrier.h"
#include "soft/base/explain.h"
#include "soft/base/page_mark.h"
#include "soft/core/unmap_monitor.h"
#include "soft/shm/cma.h"

#include <signal.h>
#include <sys/resource.h>

/* Each disjoint range can add two VMAs. This leaves half of the default vm.max_map_count. */
enum { MAX_DISJOINT_RANGES = 16'384 };

/* Held with signals blocked: a handler that unmapped memory would wait for the monitor. */
static pthread_mutex_t watch_lock = PTHREAD_MUTEX_INITIALIZER;
static struct interval *extents, *monitored_ranges, *locked_pages;
static int disjoint_range_count, locked_page_count;
static const struct fabric *monitored_fabric;

/* 0 without a node. A child that has skipped the fork handlers must not use its parent's state. */
static _Atomic pid_t watching_pid;

static void mark_unmapped(struct interval *extent, uintptr_t start, uintptr_t end)
{
	struct memory_watch *watch = container_of(extent, struct memory_watch, extent);

	// NOLINTNEXTLINE(*ArrayBound): `extent` is a member of the watch
	STORE(watch->unmapped_start, MIN(LOAD(watch->unmapped_start), start));
	watch->unmapped_end = MAX(LOAD(watch->unmapped_end), end);
	if (watch->published_key)
		*watch->published_key = 0;
}

/* The unmapped range is unknown until its event is read, so all accesses stop first. */
static void pause_accesses(void)
{
	monitored_fabric->self->is_cma_paused = true;
	access_barrier_close();
	cma_cancel_copies(monitored_fabric, 0, 0);
	pthread_mutex_lock(&watch_lock);
}

static void handle_unmap(uintptr_t start, uintptr_t end)
{
	interval_tree_visit_overlaps(extents, start, end, mark_unmapped);
}

static void resume_accesses(void)
{
	pthread_mutex_unlock(&watch_lock);
	access_barrier_open();
	STORE(monitored_fabric->self->is_cma_paused, false);
}

void memory_watch_start(const struct fabric *fabric, bool uses_userfaultfd)
{
	static const struct unmap_handlers handlers = { pause_accesses, handle_unmap,
							resume_accesses };

	monitored_fabric = fabric;
	watching_pid = getpid();
	if (uses_userfaultfd)
		unmap_monitor_start(&handlers);
}

void memory_watch_stop(void)
{
	watching_pid = 0;
	unmap_monitor_stop();
}

/* A child inherits neither userfaultfd registrations nor memory locks. */
void memory_watch_reset_after_fork(void)
{
	unmap_monitor_detach_after_fork();
	watch_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	access_barrier_reset_after_fork();
	watching_pid = 0;
	extents = monitored_ranges = locked_pages = nullptr;
	disjoint_range_count = locked_page_count = 0;
}

static void lock_watches(sigset_t *old_signals)
{
	sigset_t all_signals;

	sigfillset(&all_signals);
	pthread_sigmask(SIG_BLOCK, &all_signals, old_signals);
	pthread_mutex_lock(&watch_lock);
}

static void unlock_watches(const sigset_t *old_signals)
{
	pthread_mutex_unlock(&watch_lock);
	pthread_sigmask(SIG_SETMASK, old_signals, nullptr);
}

static bool is_monitored(uintptr_t address)
{
	return interval_tree_find_max_end(monitored_ranges, address) > address;
}

/* Calls `callback` for each part of `pages` that no watch covers. Returns the change in the number
 * of disjoint ranges that covering these parts makes. */
static int visit_gaps(const struct interval *pages, void (*callback)(uintptr_t, uintptr_t))
{
	int range_count_change = 0;

	for (uintptr_t start = pages->start, end; start < pages->end; start = end) {
		const struct interval *next;

		end = interval_tree_find_max_end(monitored_ranges, start);
		if (end > start)
			continue;
		next = interval_tree_find_first(monitored_ranges, start, pages->end);
		end = next ? next->start : pages->end;
		range_count_change += 1 - is_monitored(start - 1) - is_monitored(end);
		if (callback)
			callback(start, end);
	}
	return range_count_change;
}

static bool watch_with_events(struct memory_watch *watch)
{
	int range_count = disjoint_range_count + visit_gaps(&watch->pages, nullptr);

	if (range_count + locked_page_count > MAX_DISJOINT_RANGES ||
	    !unmap_monitor_add_range(watch->pages.start, watch->pages.end))
		return false;
	disjoint_range_count = range_count;
	interval_tree_insert(&monitored_ranges, &watch->pages);
	return true;
}

static struct memory_watch *find_page_watch(const struct interval *page)
{
	struct interval *found = interval_tree_find_first(locked_pages, page->start, page->end);

	return found ? container_of(found, struct memory_watch, pages) : nullptr;
}

/* Returns whether `watch` was the last one on its page. */
static bool unlink_page_watch(struct memory_watch *watch)
{
	interval_tree_remove(&locked_pages, &watch->pages);
	watch->is_page_linked = false;
	if (find_page_watch(&watch->pages))
		return false;
	locked_page_count--;
	return true;
}

static void set_page_lock_owner(struct interval *page, uintptr_t start, uintptr_t end)
{
	// NOLINTNEXTLINE(*ArrayBound): `page` is a member of the watch
	container_of(page, struct memory_watch, pages)->owns_page_lock = true;
}

/* Locks a watched page again if the program has unlocked it, or else invalidates its watches. */
static void recheck_page(const struct interval *page)
{
	if (!find_page_watch(page) || page_is_locked(page->start))
		return;
	if (page_is_marked(page->start) && page_lock(page->start)) {
		interval_tree_visit_overlaps(locked_pages, page->start, page->end,
					     set_page_lock_owner);
		return;
	}
	for (struct memory_watch *watch; (watch = find_page_watch(page));) {
		mark_unmapped(&watch->extent, 0, UINTPTR_MAX);
		unlink_page_watch(watch);
	}
}

/* Half of RLIMIT_MEMLOCK is left to the program. */
static bool may_lock_page(void)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_MEMLOCK, &limit) &&
	       (rlim_t)locked_page_count < limit.rlim_cur / getpagesize() / 2;
}

static bool watch_with_locked_page(struct memory_watch *watch)
{
	uintptr_t page = watch->pages.start = watch->pages.end - getpagesize();
	const struct memory_watch *other;

	/* A new lock must not revalidate the watches of an earlier mapping. */
	recheck_page(&watch->pages);
	other = find_page_watch(&watch->pages);
	watch->owns_page_lock = other ? other->owns_page_lock : !page_is_locked(page);
	if (!other) {
		if (disjoint_range_count + locked_page_count >= MAX_DISJOINT_RANGES ||
		    (watch->owns_page_lock && !(may_lock_page() && page_lock(page))))
			return false;
		locked_page_count++;
	}
	page_set_mark(page, true);
	interval_tree_insert(&locked_pages, &watch->pages);
	watch->is_page_linked = true;
	return true;
}

void memory_watch_add(struct memory_watch *watch, uintptr_t address, size_t length,
		      _Atomic uint32_t *published_key)
{
	uintptr_t page_mask = getpagesize() - 1;
	sigset_t old_signals;

	*watch = (struct memory_watch){
		.unmapped_start = UINTPTR_MAX,
		.extent = { address & ~page_mask, (address + length + page_mask) & ~page_mask },
		.published_key = published_key,
	};
	watch->pages = watch->extent;
	/* An event for an earlier mapping at this address must not invalidate this one. */
	unmap_monitor_drain_events();
	lock_watches(&old_signals);
	interval_tree_insert(&extents, &watch->extent);
	if (watch_with_events(watch))
		watch->method = WATCH_EVENTS;
	else if (watch_with_locked_page(watch))
		watch->method = WATCH_LOCKED_PAGE;
	unlock_watches(&old_signals);
	if (!watch->method)
		soft_explain_with_remedy(
			"mr_not_watched", "cannot detect munmap() of the MR at {addr}",
			"keep it mapped until ibv_dereg_mr, or raise RLIMIT_MEMLOCK",
			AS_HEX(addr, address));
}

static void release_page_watch(struct memory_watch *watch)
{
	if (!unlink_page_watch(watch))
		return;
	page_set_mark(watch->pages.start, false);
	if (watch->owns_page_lock)
		page_unlock(watch->pages.start);
}

void memory_watch_remove(struct memory_watch *watch)
{
	sigset_t old_signals;

	lock_watches(&old_signals);
	interval_tree_remove(&extents, &watch->extent);
	if (watch->method == WATCH_EVENTS) {
		interval_tree_remove(&monitored_ranges, &watch->pages);
		disjoint_range_count -= visit_gaps(&watch->pages, unmap_monitor_remove_range);
	} else if (watch->is_page_linked) {
		release_page_watch(watch);
	}
	unlock_watches(&old_signals);
}

void memory_watch_check_page(const struct memory_watch *watch)
{
	sigset_t old_signals;

	if (page_is_locked(watch->pages.start))
		return;
	lock_watches(&old_signals);
	recheck_page(&watch->pages);
	unlock_watches(&old_signals);
}

static void stop_events(struct interval *pages, uintptr_t start, uintptr_t end)
{
	unmap_monitor_remove_range(MAX(start, pages->start), MIN(end, pages->end));
}

/*
 * The range also gets its attributes back, so that the system call does not wait for the monitor,
 * and does not fail on a locked page or a split VMA. An MR that loses its locked page can no longer
 * be watched, so all of it is revoked.
 */
static void revoke_watches(uintptr_t start, uintptr_t end)
{
	int cancel_state = thread_disable_cancellation();

	handle_unmap(start, end);
	interval_tree_visit_overlaps(monitored_ranges, start, end, stop_events);
	for (struct memory_watch *watch;
	     (watch = find_page_watch(&(struct interval){ start, end }));) {
		mark_unmapped(&watch->extent, 0, UINTPTR_MAX);
		release_page_watch(watch);
	}
	access_barrier_drain();
	cma_cancel_copies(monitored_fabric, 0, 0);
	thread_restore_cancellation(cancel_state);
}

/* While a watch exists, so does the fabric. */
void memory_watch_revoke_range(uintptr_t start, uintptr_t end)
{
	int saved_errno = errno;
	sigset_t old_signals;

	if (watching_pid != getpid())
		return;
	lock_watches(&old_signals);
	if (interval_tree_find_first(extents, start, end))
		revoke_watches(start, end);
	unlock_watches(&old_signals);
	errno = saved_errno;
}
