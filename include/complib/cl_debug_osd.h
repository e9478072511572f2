/* Compatibility alias of cl_debug.h, which some programs include. */
#include <complib/cl_debug.h>
