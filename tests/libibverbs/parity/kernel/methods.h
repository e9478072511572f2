/* The ioctl methods of the mock kernel. */
#ifndef PARITY_KERNEL_METHODS_H
#define PARITY_KERNEL_METHODS_H

#include "request.h"

enum { MAX_ATTRIBUTES = 20 };

/* The attributes of one ioctl, indexed by ID. NULL if absent. */
struct attributes {
	struct ib_uverbs_attr *core[MAX_ATTRIBUTES];
	struct ib_uverbs_attr *driver[MAX_ATTRIBUTES]; /* index 0 is UVERBS_ATTR_UHW_IN */
};

/* The location of an attribute in the equivalent write command's request or response. */
struct field {
	int attribute;
	size_t offset, size;
};

struct method {
	const char *name;
	int since;
	int object, id;

	/*
	 * One letter per attribute in ID order, uppercase if the attribute is mandatory: input,
	 * 64-bit constant, enumerated input, output, handle or descriptor, event descriptor, new
	 * handle, new descriptor.
	 */
	const char *attribute_types; /* i, c, e, o, h, v, n, f */

	/* The equivalent write command. Attributes that are not in `fields` are logged by ID. */
	uint32_t write_command_id;
	const struct field *fields; /* zero-terminated; NULL without a write command */

	/*
	 * With a write command, completes and validates its request. Otherwise, writes the response
	 * instead of the byte pattern.
	 */
	int (*handler)(const struct attributes *, struct request *);
};

const struct method *method_find(int object, int id);

struct span attribute_get_input(struct ib_uverbs_attr *attribute);
struct span attribute_get_output(struct ib_uverbs_attr *attribute);

/* Copies `value`, truncated to the attribute's length, and marks the output as valid. */
void attribute_set(struct ib_uverbs_attr *attribute, const void *value, size_t size);

#endif
