/* Compatibility alias of cl_thread.h, which some programs include. */
#include <complib/cl_thread.h>
