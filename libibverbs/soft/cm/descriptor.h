/*
 * The descriptors of event channels. Each is a datagram socket that is connected to itself, and
 * contains a datagram while an event is queued. Unlike an eventfd it has an inode of its own, which
 * reveals a descriptor that the host has closed and reused. These functions take no lock, and all
 * but cm_descriptor_open() are async-signal-safe.
 */
#ifndef SOFT_CM_DESCRIPTOR_H
#define SOFT_CM_DESCRIPTOR_H

struct cm_channel;

/* Creates the descriptor of `channel`. `flags` are open()'s. Calls must be serialized. */
int cm_descriptor_open(struct cm_channel *channel, int flags, int *fd);

/* Returns the channel for which `fd` was last opened, unless it is unregistered, or NULL. */
struct cm_channel *cm_descriptor_get_channel(int fd);

/* Returns whether `fd` is registered and still refers to its socket. Preserves errno. */
bool cm_descriptor_is_valid(int fd);

/* Unregisters `fd` if it is registered for `channel`. */
void cm_descriptor_unregister(int fd, struct cm_channel *channel);

/* Add a datagram, which wakes one waiter, and remove one. */
void cm_descriptor_signal(int fd);
void cm_descriptor_consume(int fd);

/* Waits for a datagram. It is a cancellation point, and obeys O_NONBLOCK and SA_RESTART. */
int cm_descriptor_wait(int fd);

#endif
