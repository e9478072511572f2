/* A progress line on stderr, if that is a terminal and a step takes more than a second. */
#ifndef COUNTERS_PROGRESS_H
#define COUNTERS_PROGRESS_H

#include <stddef.h>

/* `total_count` is the number of progress_advance() calls to expect, or 0 if that is unknown. */
void progress_begin(const char *label, size_t total_count);
void progress_advance(void);
void progress_end(void);

#endif
