/*
 * A dependency list records the state of each path that a task looked up, including missing files.
 * While that state is unchanged, the task gives the same result. An empty list is never valid.
 */
#ifndef PROTOCOL_DEPENDENCIES_H
#define PROTOCOL_DEPENDENCIES_H

#include "base/bytes.h"

enum dependency_kind {
	DEPENDENCY_FILE_TYPE,  /* a path that was looked up but not read */
	DEPENDENCY_CONTENTS,   /* a header */
	DEPENDENCY_TIMESTAMPS, /* a toolchain file, too large to hash: its inode, size and times */
};

/* Sets `list->failed` if the state of `path` cannot be determined. */
void deps_add(struct buffer *list, enum dependency_kind kind, const char *path);
bool deps_are_valid(struct span list);

struct digest {
	uint64_t low, high;
};

struct digest digest_compute(struct span bytes);

#endif
