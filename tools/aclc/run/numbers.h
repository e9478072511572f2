/* Parsing and printing of OpenCL C's scalar types. */
#ifndef RUN_NUMBERS_H
#define RUN_NUMBERS_H

#include <acl/acl.h>
#include <stdio.h>

struct number_type {
	const char *name;
	size_t size;
	enum { NUMBER_UNSIGNED, NUMBER_SIGNED, NUMBER_REAL } kind;
};

/* A half is treated as a 16-bit integer, and a struct as an array of bytes. */
const struct number_type *number_get_type(aclArgDataType data);

/* Stores `text` in `number`. Returns false unless all of `text` is a number in `type`'s range. */
bool number_parse(const struct number_type *type, const char *text, void *number);
void number_set(const struct number_type *type, size_t value, void *number);

/* Prints a real number with the fewest digits that round-trip. */
void number_print(const struct number_type *type, const void *number, FILE *out);

#endif
