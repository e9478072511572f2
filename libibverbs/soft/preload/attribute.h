/* The files under /sys/class/infiniband/softN, and their contents. */
#ifndef SOFT_PRELOAD_ATTRIBUTE_H
#define SOFT_PRELOAD_ATTRIBUTE_H

#include <internal/text.h>

/* Returns the index of the device whose name is the first component of `path`, or -1. */
int attribute_parse_device(const char *path);

/* Writes the path of attribute `index`, relative to a device. Returns false after the last one. */
bool attribute_format_path(unsigned int index, struct text *path);

/* Returns whether some attribute may have the file name `name`. */
bool attribute_is_known_name(const char *name);

/* Writes the contents of the attribute `path` of a device. Returns 0 or an errno value. */
int attribute_read(unsigned int device_index, const char *path, struct text *contents);

#endif
