/* MADV_DONTFORK and MADV_DOFORK for pages of any size, including huge pages. */
#ifndef SYS_PAGES_H
#define SYS_PAGES_H

#include <stdint.h>

/* The half-open address interval [start, end). */
struct range {
	uintptr_t start, end;
};

/* Sets MADV_DONTFORK on every page that overlaps `range`. A failure may leave it set on some. */
int pages_set_dontfork(struct range range);

/*
 * Clears MADV_DONTFORK on `range`, and on each partly overlapped huge page for which
 * `is_referenced` returns false.
 */
void pages_clear_dontfork(struct range range, bool (*is_referenced)(struct range page));

#endif
