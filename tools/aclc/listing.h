/* Machine code as text, for -S and aclc disassemble. */
#ifndef ACLC_LISTING_H
#define ACLC_LISTING_H

#include "aclc.h"

struct listing_options {
	const char *kernel; /* null for all kernels */
	bool omits_encodings;
};

/*
 * Returns the library's listing, with the text of each source line that it refers to if that file
 * can be read. Exits on failure.
 */
struct buffer create_listing(aclBinary *bin, const struct listing_options *options);

#endif
