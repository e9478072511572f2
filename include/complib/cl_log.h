/* Messages for the system log. */
#ifndef _CL_LOG_H_
#define _CL_LOG_H_

#include <complib/cl_types.h>

BEGIN_C_DECLS

typedef enum _cl_log_type { CL_LOG_INFO, CL_LOG_WARN, CL_LOG_ERROR } cl_log_type_t;

/*
 * Logs with the identifier `name`, then calls closelog. `data` may be NULL; up to 255 bytes are
 * logged in hexadecimal.
 */
void cl_log_event(const char *name, cl_log_type_t type, const char *message, const void *data,
		  uint32_t size);

END_C_DECLS

#endif
