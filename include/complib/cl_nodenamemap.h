/* Node name maps: files with lines such as 0x0002c90300a1b2c0 "spine-01" # comment */
#ifndef _CL_NODE_NAME_MAP_H_
#define _CL_NODE_NAME_MAP_H_

#include <stdio.h>

#include <complib/cl_qmap.h>

BEGIN_C_DECLS

typedef struct _name_map_item {
	cl_map_item_t item;
	uint64_t guid;
	char *name;
} name_map_item_t;

typedef cl_qmap_t nn_map_t;

/*
 * A NULL `path` selects /etc/opensm/ib-node-name-map, if it exists. Invalid lines are reported on
 * stderr and skipped. Returns NULL if the file cannot be read.
 */
nn_map_t *open_node_name_map(const char *path);
void close_node_name_map(nn_map_t *map);

/*
 * Returns the name of `guid`, or else the sanitised `description`. The caller frees the result.
 * `map` may be NULL.
 */
char *remap_node_name(nn_map_t *map, uint64_t guid, char *description);

/* Truncates `description` to 63 bytes and replaces unprintable bytes with spaces, in place. */
char *clean_nodedesc(char *description);

/*
 * Calls `callback` with each line's GUID and the text after it. Returns 0, or -1 if the file cannot
 * be read, `callback` returns non-zero, or a line is invalid (reported on stderr; errno is EIO).
 */
int parse_node_map(const char *path, int (*callback)(void *context, uint64_t guid, char *rest),
		   void *context);

END_C_DECLS

#endif
