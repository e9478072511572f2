/* The paths that are emulated, and the real paths that replace them. */
#ifndef SOFT_PRELOAD_REDIRECT_H
#define SOFT_PRELOAD_REDIRECT_H

#include <stddef.h>

enum path_type {
	PATH_HOST, /* not emulated */
	PATH_CM_NODE,
	PATH_DEVICE_NODE,
	PATH_DEV_DIRECTORY,
	PATH_SYSFS,
};

struct redirect {
	enum path_type type;
	const char *suffix; /* within /dev/infiniband or /sys/class/infiniband, or NULL */
	size_t buffer_size; /* that redirect_resolve() needs; at least 1 */
};

/* Makes no system call. `path` may be NULL. */
struct redirect redirect_classify(const char *path);

/* Returns the path to use for an emulated one, which may be in `buffer`, or NULL with errno set. */
const char *redirect_resolve(const struct redirect *redirect, char *buffer);

#endif
