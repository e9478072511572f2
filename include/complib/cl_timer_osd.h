/* Compatibility alias of cl_timer.h, which some programs include. */
#include <complib/cl_timer.h>
