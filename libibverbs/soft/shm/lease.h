/*
 * A lease keeps a directory of directory.h in use. It is a mapping that retains a file's flock(),
 * so it needs no descriptor, which the host could close. It ends with exec() and with the process.
 * These functions are async-signal-safe, except for the removal of the directory.
 */
#ifndef SOFT_SHM_LEASE_H
#define SOFT_SHM_LEASE_H

struct soft_lease;

/* Creates `directory` if necessary. Returns 0 or an errno value. */
int soft_lease_acquire(const char *directory, struct soft_lease **lease);

/* Keeps forked children from sharing `lease`, except on overlayfs. */
void soft_lease_disinherit(struct soft_lease *lease);

/* Removes `directory` if this was its last user. Either argument may be NULL. */
void soft_lease_release(const char *directory, struct soft_lease *lease);

#endif
