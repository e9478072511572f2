/* The Make rule that -MD writes. */
#ifndef ACLC_DEPENDENCY_FILE_H
#define ACLC_DEPENDENCY_FILE_H

#include "input.h"

struct dependency_options {
	const char *path;	/* -MF */
	const char *target;	/* -MT, which is not escaped; may be null */
	bool has_phony_targets; /* -MP */
};

/*
 * Writes a rule for `output`, whose prerequisites are the inputs and the NUL-terminated paths in
 * `included_files`. Exits on failure.
 */
void dependency_file_write(const struct dependency_options *options, const char *output,
			   const struct input *inputs, int input_count, struct span included_files);

#endif
