/* Compatibility alias of cl_types.h, which some programs include. */
#include <complib/cl_types.h>
