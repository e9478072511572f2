#include "driver/cache_settings.h"

#include <sys/stat.h>
#include <unistd.h>

#include "driver/worker.h"
#include "internal/settings.h"
#include "internal/text.h"
#include "internal/util.h"

constexpr int DEFAULT_CAPACITY_MIB = 512;

static bool append_directory(struct text *path)
{
	const char *configured = setting_get_text("UNDERSTUDY_CACHE_DIR");
	const char *base = setting_get_text("XDG_CACHE_HOME"), *home = setting_get_text("HOME");
	struct stat status;

	if (configured)
		text_append(path, configured);
	else if (base && *base == '/')
		text_append_format(path, "%s/understudy", base);
	else if (home && stat(home, &status) == 0 && status.st_uid == geteuid())
		text_append_format(path, "%s/.cache/understudy", home);
	else
		return false;
	return true;
}

void cache_read_settings(struct cache *cache)
{
	const char *size = setting_get_text("UNDERSTUDY_CACHE_MB");
	struct digest parts[] = {
		digest_compute(span_from_string(worker_get_path())),
		digest_compute(span_from_string(setting_get_text("LD_LIBRARY_PATH") ?: "")),
	};
	struct text directory;

	*cache = (struct cache){ .toolchain = digest_compute(SPAN_OF(parts)) };
	directory = text_wrap_buffer(cache->directory, sizeof(cache->directory));
	if ((setting_get_text("UNDERSTUDY_CACHE") && !setting_is_enabled("UNDERSTUDY_CACHE")) ||
	    !append_directory(&directory) || directory.truncated)
		return;
	cache->capacity =
		MIN(size ? span_parse_decimal(span_from_string(size)) : DEFAULT_CAPACITY_MIB,
		    UINT32_MAX)
		<< 20;
}
