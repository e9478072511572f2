/* Compatibility alias of cl_byteswap.h, which some programs include. */
#include <complib/cl_byteswap.h>
