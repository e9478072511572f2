/* A list of distinct static names, for the calls that are asked first for its length. */
#ifndef TARGET_NAMES_H
#define TARGET_NAMES_H

#include <string.h>

#include "acl/aclTypes.h"
#include "internal/util.h"

struct name_list {
	const char *names[UINT8_MAX]; /* a chip's id is one byte */
	size_t count;
};

static inline void names_add(struct name_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->names[i], name) == 0)
			return;
	list->names[list->count++] = name;
}

static inline acl_error names_copy_out(const struct name_list *list, const char **names,
				       size_t *count)
{
	if (!count)
		return ACL_INVALID_ARG;
	*count = names ? MIN(*count, list->count) : list->count;
	if (names)
		memcpy(names, list->names, *count * sizeof(*names));
	return list->count ? ACL_SUCCESS : ACL_INVALID_TARGET;
}

#endif
