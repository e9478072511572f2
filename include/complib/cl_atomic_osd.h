/* Compatibility alias of cl_atomic.h, which some programs include. */
#include <complib/cl_atomic.h>
