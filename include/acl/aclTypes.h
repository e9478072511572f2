/* Every type of the 0.8 interface, for programs that look the calls up with dlsym(). */
#ifndef UNDERSTUDY_ACL_TYPES_H
#define UNDERSTUDY_ACL_TYPES_H

#include "aclStructs.h"

#endif
