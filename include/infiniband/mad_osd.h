/* Compatibility header for old programs. It only includes mad.h. */
#include <infiniband/mad.h>
