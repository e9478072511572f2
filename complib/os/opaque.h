/* Size checks for opaque public structs, which callers allocate and which store private state. */
#ifndef OS_OPAQUE_H
#define OS_OPAQUE_H

#define ASSERT_FITS_IN(private, public)                                                         \
	static_assert(sizeof(private) <= sizeof(public) && alignof(private) <= alignof(public), \
		      #private " must fit the size and alignment of " #public)

/* Minimum distance in bytes between members that different threads write, against false sharing. */
constexpr int CACHE_LINE_SIZE = 64;

#endif
