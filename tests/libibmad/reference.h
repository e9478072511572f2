/* The reference library: the distribution's libibmad, or the one in $MAD_REFERENCE. */
#ifndef TESTS_MAD_REFERENCE_H
#define TESTS_MAD_REFERENCE_H

#include <infiniband/mad.h>
#include <support/support.h>

/* The reference library's `function`, as a typed pointer. */
#define REFERENCE(function) ((typeof(function) *)reference_find_symbol(#function))

/* A cmocka group setup function. It also verifies that the linked libibmad is Understudy's. */
int reference_open_library(void **state);

/* Returns NULL if the reference library does not export `name`. */
void *reference_find_symbol(const char *name);

/* Returns the reference library's IB_FIELD_LAST_. */
int reference_get_field_count(void);

/* Returns the width in bits of field `id` in the reference library, or 0 if it has no field. */
int reference_get_field_width(int id);

void fill_random_bytes(void *bytes, size_t size, uint64_t *seed);

#endif
