/* Helpers for exported functions: private symbol versions and errno conventions. */
#ifndef ABI_EXPORT_H
#define ABI_EXPORT_H

#include <internal/abi.h>

#include <errno.h>
#include <stddef.h>

/* Exports `function` as `name` in one private node, or in that node and every later one. */
#define PRIVATE_ONLY_34(function, name) ABI_BIND(function, #name "@@IBVERBS_PRIVATE_34")
#define PRIVATE_ONLY(abi, function, name) ABI_BIND(function, #name "@IBVERBS_PRIVATE_" #abi)
/* Amazon's 64amzn0 has the interface of 65. */
#define PRIVATE_SINCE_65(function, name)       \
	PRIVATE_ONLY(64amzn0, function, name); \
	PRIVATE_ONLY(65, function, name)
#define PRIVATE_SINCE_64(function, name)  \
	PRIVATE_ONLY(64, function, name); \
	PRIVATE_SINCE_65(function, name)
#define PRIVATE_SINCE_59(function, name)  \
	PRIVATE_ONLY(59, function, name); \
	PRIVATE_SINCE_64(function, name)
#define PRIVATE_SINCE_57(function, name)  \
	PRIVATE_ONLY(57, function, name); \
	PRIVATE_SINCE_59(function, name)
#define PRIVATE_SINCE_34(function, name) \
	PRIVATE_ONLY_34(function, name); \
	PRIVATE_SINCE_57(function, name)

/* Providers read a command's error from the return value or from errno, so this sets both. */
static inline int set_errno_and_return(int err)
{
	if (err)
		errno = err;
	return err;
}

static inline int set_errno_and_return_minus_one(int err)
{
	return set_errno_and_return(err) ? -1 : 0;
}

static inline void *set_errno_and_return_null(int err)
{
	errno = err;
	return nullptr;
}

#endif
