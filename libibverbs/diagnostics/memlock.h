/* The RLIMIT_MEMLOCK of this process, and its pinned memory. */
#ifndef DIAGNOSTICS_MEMLOCK_H
#define DIAGNOSTICS_MEMLOCK_H

#include <stdint.h>

#define MEMLOCK_REMEDY                                                                         \
	"raise the limit with \"ulimit -l\", memlock in /etc/security/limits.conf, systemd's " \
	"LimitMEMLOCK= or \"docker run --ulimit memlock=-1\""

struct memlock_status {
	uint64_t limit; /* in bytes, or UINT64_MAX */
	uint64_t pinned;
	bool exempt; /* the thread has CAP_IPC_LOCK in the initial user namespace */
};

struct memlock_status memlock_get_status(void);

#endif
