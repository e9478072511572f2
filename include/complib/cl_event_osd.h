/* Compatibility alias of cl_event.h, which some programs include. */
#include <complib/cl_event.h>
