/* The providers' debug log, which VERBS_LOG_LEVEL and VERBS_LOG_FILE enable. */
#include "abi/export.h"

#include <internal/descriptor.h>
#include <internal/settings.h>

#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

static uint32_t max_level;
static struct owned_fd log_file = OWNED_FD_NONE;

static void open_log(void)
{
	const char *level = setting_get_text("VERBS_LOG_LEVEL");
	const char *path = setting_get_text("VERBS_LOG_FILE");

	max_level = level ? strtoul(level, nullptr, 0) : 0;
	if (max_level && path)
		log_file =
			owned_fd_adopt(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

__attribute__((format(printf, 3, 4))) void log_provider_message(void *context, uint32_t level,
								const char *format, ...)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int saved_errno = errno;
	va_list args;

	pthread_once(&once, open_log);
	errno = saved_errno;
	if (level > max_level || !owned_fd_is_valid(&log_file))
		return;
	va_start(args, format);
	vdprintf(log_file.fd, format, args);
	va_end(args);
	errno = saved_errno;
}
PRIVATE_SINCE_34(log_provider_message, __verbs_log);
