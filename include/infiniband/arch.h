/* Old names for 64-bit byte swaps. New code uses <endian.h>. */
#ifndef INFINIBAND_ARCH_H
#define INFINIBAND_ARCH_H

#include <endian.h>
#include <stdint.h>

/* Skipped if the program already defines ntohll. */
#ifndef ntohll
#undef htonll
#define ntohll ntohll
#define htonll htonll

__attribute__((__deprecated__)) static inline uint64_t ntohll(uint64_t big_endian)
{
	return be64toh(big_endian);
}

__attribute__((__deprecated__)) static inline uint64_t htonll(uint64_t native)
{
	return htobe64(native);
}
#endif

#endif
