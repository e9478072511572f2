/* Writes a report to stdout or to a file. */
#ifndef COUNTERS_OUTPUT_H
#define COUNTERS_OUTPUT_H

#include "report.h"

/* Exits on failure, and leaves a regular file at report->options->output_path unchanged then. */
void output_write_report(const struct report *report);

#endif
