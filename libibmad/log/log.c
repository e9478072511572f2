#include "log.h"

#include <internal/settings.h>
#include <internal/text.h>

#include <errno.h>
#include <stdatomic.h>

int ibdebug;

static atomic_bool show_errors;

void madrpc_show_errors(int set)
{
	show_errors = set;
}

bool log_is_error_output_enabled(void)
{
	return show_errors || ibdebug;
}

void log_read_level(void)
{
	const char *text = setting_get_text("LIBIBMAD_DEBUG_LEVEL");
	int level = text ? (int)strtol(text, nullptr, 10) : ibdebug;

	/* Other threads may be reading ibdebug, so store it only when its value changes. */
	if (level != ibdebug)
		ibdebug = level;
}

void log_warn(const char *function, const char *format, ...)
{
	char message[1024];
	struct text out = text_wrap_buffer(message, sizeof(message));
	int saved_errno = errno;
	va_list args;

	va_start(args, format);
	text_append_vformat(&out, format, args);
	va_end(args);
	fprintf(stderr, "ibwarn: [%d] %s: %s\n", (int)getpid(), function, message);
	errno = saved_errno;
}
