#include <complib/cl_log.h>

#include <syslog.h>

#include "internal/text.h"

enum { MAX_DATA_SIZE = 255, BYTES_PER_GROUP = 4, BYTES_PER_LINE = 32 };

static void log_with_data(int priority, const char *message, const uint8_t *data, uint32_t size)
{
	char dump[3 * MAX_DATA_SIZE];
	struct text out = text_wrap_buffer(dump, sizeof(dump));

	for (uint32_t i = 0; i < size; i++)
		text_append_format(&out, "%s%02x",
				   !i || i % BYTES_PER_GROUP ? ""
				   : i % BYTES_PER_LINE	     ? " "
							     : "\n",
				   data[i]);
	syslog(priority, "%s data:\n%s\n", message, dump);
}

void cl_log_event(const char *name, cl_log_type_t type, const char *message, const void *data,
		  uint32_t size)
{
	int priority = type == CL_LOG_ERROR  ? LOG_ERR
		       : type == CL_LOG_WARN ? LOG_WARNING
					     : LOG_INFO;

	if (data && size > MAX_DATA_SIZE) {
		puts("cl_log() - WARNING: data too large to log.");
		data = nullptr;
	}
	openlog(name, LOG_PID | LOG_NDELAY, LOG_USER);
	if (data)
		log_with_data(priority, message, data, size);
	else
		syslog(priority, "%s\n", message);
	closelog();
}
