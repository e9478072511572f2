/* Whole files. Each call returns 0 or an errno value. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/bytes.h"

/* These add to `out`, and give EFBIG for more than `limit` bytes. */
int file_read(const char *path, size_t limit, struct buffer *out);
int file_read_fd(int fd, size_t limit, struct buffer *out);

/* The name prefix of file_replace()'s temporary files. */
#define FILE_TEMPORARY_PREFIX ".understudy-draft-"

/*
 * Puts `bytes` at `path` in one step, so that a failure leaves the old file. If `durable`, so
 * does a loss of power. A link is followed, and a device or a pipe is simply written to.
 */
int file_replace(const char *path, struct span bytes, bool durable);

/* Removes a directory recursively. */
void file_remove_tree(const char *path);

#endif
