#include "reference.h"

#include <dlfcn.h>

static void *reference;

int reference_open_library(void **state)
{
	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	reference = open_library_from("libibmad.so.5", getenv("MAD_REFERENCE") ?: ORIGINAL_LIBDIR);
	return 0;
}

void *reference_find_symbol(const char *name)
{
	return dlsym(reference, name);
}

int reference_get_field_count(void)
{
	return reference_find_symbol("mad_dump_linkspeedext2") ? 670 : 666;
}

int reference_get_field_width(int id)
{
	uint64_t ones[IB_MAD_SIZE / 8], value[IB_MAD_SIZE / 8] = {};
	int width = 0;

	if (id == IB_NO_FIELD)
		return 0;
	memset(ones, 0xff, sizeof(ones));
	REFERENCE(mad_decode_field)((uint8_t *)ones, id, value);
	for (size_t i = 0; i < ARRAY_SIZE(value); i++)
		width += __builtin_popcountll(value[i]);
	return width;
}

void fill_random_bytes(void *bytes, size_t size, uint64_t *seed)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t))
		memcpy((char *)bytes + offset, &(uint64_t){ get_next_random(seed) },
		       MIN(size - offset, 8));
}
