/*
 * Translated ranges of registered memory, and the accesses to them. Each access needs a section,
 * and returns false if a range is revoked or inaccessible.
 */
#ifndef SOFT_CORE_IOV_LIST_H
#define SOFT_CORE_IOV_LIST_H

#include "soft/base/access_barrier.h"
#include "soft/base/guarded_copy.h"
#include "soft/core/context.h"
#include "soft/core/memory_watch.h"

struct iov_list {
	int count;
	struct iovec iov[MAX_SGE];
	const struct memory_watch *watches[MAX_SGE]; /* NULL for inline data */
};

static inline void iov_list_append(struct iov_list *list, uintptr_t address, size_t size,
				   const struct memory_watch *watch)
{
	list->iov[list->count] = (struct iovec){ (void *)address, size };
	list->watches[list->count++] = watch;
}

/* access_barrier_leave() must follow, whatever the result. */
static inline bool iov_list_begin_access(const struct iov_list *list)
{
	access_barrier_enter();
	for (int i = 0; i < list->count; i++)
		if (list->watches[i] &&
		    memory_watch_is_revoked(list->watches[i], (uintptr_t)list->iov[i].iov_base,
					    list->iov[i].iov_len))
			return false;
	return true;
}

static inline bool iov_list_access(const struct iov_list *list, enum access_type type, void *buffer)
{
	bool is_accessed = iov_list_begin_access(list) &&
			   guarded_copy_access(type, list->iov, list->count, buffer);

	access_barrier_leave();
	return is_accessed;
}

#endif
