#include "diagnostics/memlock.h"

#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

/* The fixed inode number of the initial user namespace. */
constexpr unsigned int INITIAL_USER_NAMESPACE_INODE = 0xeffffffd;

static bool is_in_child_user_namespace(void)
{
	struct stat status;

	return !stat("/proc/self/ns/user", &status) &&
	       status.st_ino != INITIAL_USER_NAMESPACE_INODE;
}

static uint64_t parse_status_field(const char *key, const char *line, int base)
{
	return strncmp(line, key, strlen(key)) ? 0 : strtoull(line + strlen(key), nullptr, base);
}

struct memlock_status memlock_get_status(void)
{
	FILE *status = fopen("/proc/thread-self/status", "re");
	struct memlock_status memlock = { UINT64_MAX };
	uint64_t capabilities = 0;
	struct rlimit limit;
	char line[256];

	if (!getrlimit(RLIMIT_MEMLOCK, &limit) && limit.rlim_cur != RLIM_INFINITY)
		memlock.limit = limit.rlim_cur;
	if (!status)
		return memlock;
	while (fgets(line, sizeof(line), status)) {
		memlock.pinned += parse_status_field("VmPin:", line, 10) * 1024;
		capabilities |= parse_status_field("CapEff:", line, 16);
	}
	fclose(status);
	memlock.exempt = capabilities >> CAP_IPC_LOCK & 1 && !is_in_child_user_namespace();
	return memlock;
}
