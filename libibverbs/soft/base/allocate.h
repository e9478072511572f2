/* Memory for objects that different threads write. */
#ifndef SOFT_BASE_ALLOCATE_H
#define SOFT_BASE_ALLOCATE_H

#include "soft/base/compiler.h"

#include <stdlib.h>
#include <string.h>

/* Returns zeroed memory that shares no cache line with another allocation, or NULL. */
static inline void *allocate_cache_aligned(size_t size)
{
	void *memory = aligned_alloc(CACHE_LINE_SIZE, roundup(size, CACHE_LINE_SIZE));

	return memory ? memset(memory, 0, size) : nullptr;
}

#endif
