/* Reading the one-line files of sysfs. */
#ifndef SYS_SYSFS_H
#define SYS_SYSFS_H

#include "abi/driver.h"

#include <errno.h>

/*
 * Returns `err` if it reports memory or descriptor exhaustion, which is not a property of the
 * device. Otherwise returns 0.
 */
static inline int filter_resource_error(int err)
{
	return err == ENOMEM || err == EMFILE || err == ENFILE ? err : 0;
}

/* Returns the value of SYSFS_PATH, or "/sys" if it is unset. */
const char *sysfs_get_root(void);

/* Opens `directory`/`format`... read-only. This and the next three return 0 or an errno value. */
__attribute__((format(printf, 3, 4))) int sysfs_open(int *fd, const char *directory,
						     const char *format, ...);

/*
 * Reads `fd` from offset 0 into `text`, without the newline. Returns EOVERFLOW if `size` is too
 * small.
 */
int sysfs_read_fd(int fd, char *text, size_t size);

__attribute__((format(printf, 4, 5))) int sysfs_read(char *text, size_t size, const char *directory,
						     const char *format, ...);

/* Parses `count` groups of four hex digits, "0002:c903:...", into big-endian bytes. */
int sysfs_parse_groups(const char *text, void *bytes, size_t count);

/* Exports */
int ibv_read_sysfs_file(const char *dir, const char *file, char *buf, size_t size);
const char *ibv_get_sysfs_path(void);
__attribute__((format(printf, 4, 5))) int sysfs_read_device_file(char *text, size_t size,
								 struct verbs_sysfs_dev *dev,
								 const char *format, ...);

#endif
