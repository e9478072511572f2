/* One argument of the kernel that aclc runs. */
#ifndef RUN_ARGUMENT_H
#define RUN_ARGUMENT_H

#include <acl/aclCpu.h>

#include "base/bytes.h"
#include "numbers.h"

struct argument {
	const char *name;
	aclCpuArg abi;
	const struct number_type *type;
	size_t lanes;  /* numbers in an element */
	size_t stride; /* bytes in an element; a 3-vector occupies 4 lanes */
	bool is_constant, is_set;
	char *data;
	size_t size;
};

void argument_init(struct argument *argument, const aclArgData *metadata, aclCpuArg abi);

/* Parses `value`, the VALUE of NAME=VALUE on the command line. Exits if it is invalid. */
void argument_set(struct argument *argument, const char *value);

/* Returns the pointer to pass for this argument in launch_kernel()'s `args`. */
void *argument_get_address(struct argument *argument);

void argument_print(const struct argument *argument, FILE *out);

#endif
