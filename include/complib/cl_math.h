/* Arithmetic macros. They evaluate their arguments more than once. */
#ifndef _CL_MATH_H_
#define _CL_MATH_H_

#include <complib/cl_types.h>

#ifndef MAX
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#endif
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#endif
#ifndef ROUNDUP
#define ROUNDUP(value, unit) (((value) / (unit) + ((value) % (unit) != 0)) * (unit))
#endif

#endif
