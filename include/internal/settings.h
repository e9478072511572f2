/* Settings from the environment. They are all unset in a set-user-ID or set-group-ID program. */
#ifndef INTERNAL_SETTINGS_H
#define INTERNAL_SETTINGS_H

#include <stdlib.h>
#include <strings.h>

/* Returns the value of the variable `name`, or NULL if it is unset or empty. */
static inline const char *setting_get_text(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : nullptr;
}

/* A boolean setting is enabled by any value except "0", "no", "off" and "false", in any case. */
static inline bool setting_value_is_enabled(const char *value)
{
	return value && strcasecmp(value, "0") != 0 && strcasecmp(value, "no") != 0 &&
	       strcasecmp(value, "off") != 0 && strcasecmp(value, "false") != 0;
}

static inline bool setting_is_enabled(const char *name)
{
	return setting_value_is_enabled(secure_getenv(name));
}

#endif
