/*
 * A real directory tree in the shape of /dev/infiniband and /sys/class/infiniband, so that
 * directory descriptors and relative paths work. Its files are empty: an open attribute is replaced
 * by a file with the current contents. A tree is created on first use and never changes, and its
 * name is a hash of its shape, so that all processes and fabrics of a user can share it. The last
 * of them to exit removes it.
 */
#ifndef SOFT_PRELOAD_TREE_H
#define SOFT_PRELOAD_TREE_H

#include <internal/text.h>

#define TREE_DEV_DIRECTORY "/dev/infiniband"
#define TREE_SYSFS_DIRECTORY "/sys/class/infiniband"

/* Writes the path that precedes the two directories above. Returns 0 or an errno value. */
int tree_get_root(struct text *root);

/* Gives `fd`, opened as `path`, its contents if it is an attribute. Returns 0 or an errno value. */
int tree_fill_attribute(int fd, const char *path);

#endif
