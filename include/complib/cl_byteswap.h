/* Network byte order. The upper-case macros are also valid in constant expressions. */
#ifndef _CL_BYTESWAP_H_
#define _CL_BYTESWAP_H_

#include <byteswap.h>
#include <endian.h>

#include <complib/cl_types.h>

BEGIN_C_DECLS

#if __BYTE_ORDER == __LITTLE_ENDIAN
#define CPU_LE 1
#define CPU_BE 0
#define CL_NTOH16(x) ((uint16_t)((uint16_t)(x) << 8 | (uint16_t)(x) >> 8))
#define CL_NTOH32(x) ((uint32_t)CL_NTOH16(x) << 16 | CL_NTOH16((uint32_t)(x) >> 16))
#define CL_NTOH64(x) ((uint64_t)CL_NTOH32(x) << 32 | CL_NTOH32((uint64_t)(x) >> 32))
#define cl_ntoh16(x) bswap_16(x)
#define cl_ntoh32(x) bswap_32(x)
#define cl_ntoh64(x) ((uint64_t)bswap_64(x))
#else
#define CPU_LE 0
#define CPU_BE 1
#define CL_NTOH16(x) (x)
#define CL_NTOH32(x) (x)
#define CL_NTOH64(x) (x)
#define cl_ntoh16(x) (x)
#define cl_ntoh32(x) (x)
#define cl_ntoh64(x) (x)
#endif

#define CL_HTON16 CL_NTOH16
#define CL_HTON32 CL_NTOH32
#define CL_HTON64 CL_NTOH64
#define cl_hton16(x) cl_ntoh16(x)
#define cl_hton32(x) cl_ntoh32(x)
#define cl_hton64(x) cl_ntoh64(x)

/* Converts an integer of `size` bytes to host order. `to` may equal `from`. */
static inline void cl_ntoh(char *to, const char *from, uint8_t size)
{
	int low, high;

	memmove(to, from, size);
	for (low = 0, high = size - 1; CPU_LE && low < high; low++, high--) {
		char byte = to[low];

		to[low] = to[high];
		to[high] = byte;
	}
}

END_C_DECLS

#endif
