/* Compatibility alias of cl_spinlock.h, which some programs include. */
#include <complib/cl_spinlock.h>
