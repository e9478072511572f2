/* Lets a thread that waits for an event receive a peer's prompt reply without the worker thread. */
#ifndef SOFT_CM_BUSY_POLL_H
#define SOFT_CM_BUSY_POLL_H

/*
 * Polls briefly for a notification, unless the channel `fd` is non-blocking or polling has lately
 * been useless. It needs the lock, with signals blocked, and releases the lock meanwhile. Returns
 * whether it has polled. Peers have then not woken the worker, so the caller must process the
 * pending connections.
 */
bool cm_busy_poll(int fd);

#endif
