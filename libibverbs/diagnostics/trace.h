/* UNDERSTUDY_TRACE: one line of JSON for each call. docs/troubleshooting.md has the format. */
#ifndef DIAGNOSTICS_TRACE_H
#define DIAGNOSTICS_TRACE_H

#include "diagnostics/call.h"

#include <internal/diagnosis.h>

/* On failure, prints the error to stderr and returns false. */
bool trace_open(const char *file);

/* Records the arguments before the verb can modify or free them, and then the start time. */
void trace_begin(struct call *call);

/* These do nothing unless trace_begin() has opened call->line. `diagnosis` may be NULL. */
int64_t trace_get_elapsed_ns(const struct call *call);
void trace_end(struct call *call, int64_t duration_ns, const struct diagnosis *diagnosis);

#endif
