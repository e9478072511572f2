/* Reference-counted address ranges. A range has MADV_DONTFORK while its count is nonzero. */
#ifndef SYS_FORK_RANGES_H
#define SYS_FORK_RANGES_H

#include <stddef.h>

/* On failure, the reference counts are unchanged. */
int fork_ranges_add(void *base, size_t size);
int fork_ranges_remove(void *base, size_t size);

#endif
