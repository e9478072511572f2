/* Helpers with which exported functions report an errno value. */
#ifndef MAD_ERROR_H
#define MAD_ERROR_H

#include <errno.h>
#include <stddef.h>

static inline void *set_errno_and_return_null(int err)
{
	errno = err;
	return nullptr;
}

static inline int set_errno_and_return_minus_one(int err)
{
	errno = err;
	return -1;
}

/* Returns errno, or `fallback` if it is 0: a failed libibumad call does not always set it. */
static inline int get_errno_or_default(int fallback)
{
	return errno ?: fallback;
}

#endif
