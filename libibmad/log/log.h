/*
 * The "ibwarn:" lines on stderr. Monitoring scripts parse them, so each has rdma-core's message
 * text and function name. These functions preserve errno.
 */
#ifndef MAD_LOG_H
#define MAD_LOG_H

#include <infiniband/mad.h>
#include <internal/util.h>

__attribute__((cold, format(printf, 2, 3))) void log_warn(const char *function, const char *format,
							  ...);

bool log_is_error_output_enabled(void);

/* Sets ibdebug from LIBIBMAD_DEBUG_LEVEL, if that variable is set. */
void log_read_level(void);

/* Macros, so that the arguments are not evaluated while the log level is disabled. */
#define log_debug(...) (unlikely(ibdebug) ? log_warn(__VA_ARGS__) : (void)0)
#define log_error(...) (log_is_error_output_enabled() ? log_warn(__VA_ARGS__) : (void)0)

#endif
