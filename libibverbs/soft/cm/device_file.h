/*
 * The file operations of /dev/infiniband/rdma_cm. They are thread-safe. Each returns 0 or an errno
 * value, or a Boolean, and those that test or close a descriptor are async-signal-safe.
 */
#ifndef SOFT_CM_DEVICE_FILE_H
#define SOFT_CM_DEVICE_FILE_H

#include <stddef.h>

/* Opens an event channel. `flags` are open()'s. */
int cm_file_open(int flags, int *fd);

/* Makes no system call unless `fd` was last opened as a channel. Preserves errno. */
bool cm_file_is_channel(int fd);

/* Executes a command on the channel `fd`. It is a cancellation point while it waits for an event.
 */
int cm_file_write(int fd, const void *data, size_t size);

/* Call before `fd` is closed. If it is a channel, its ids are destroyed. */
void cm_file_release(int fd);

#endif
