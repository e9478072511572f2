#include "soft/preload/redirect.h"

#include "soft/preload/attribute.h"
#include "soft/preload/tree.h"
#include "soft/shm/port.h"

#include <internal/settings.h>
#include <internal/soft_preload.h>

#include <errno.h>

enum { BUFFER_SIZE = 1024 };

bool understudy_soft_is_cm_enabled(void)
{
	const char *setting = setting_get_text("UNDERSTUDY_SOFT_CM");

	return soft_get_device_count() > 0 && (!setting || setting_value_is_enabled(setting));
}

/* Skips slashes and "." components. */
static const char *skip_separators(const char *path)
{
	while (*path == '/' || (path[0] == '.' && (path[1] == '/' || !path[1])))
		path++;
	return path;
}

/* Returns the part of `path` below the absolute `directory`, or NULL if it is elsewhere. */
static const char *skip_directory(const char *path, const char *directory)
{
	for (; *directory; directory++) {
		if (*path != *directory)
			return nullptr;
		path = *path == '/' ? skip_separators(path) : path + 1;
	}
	return *path && *path != '/' ? nullptr : skip_separators(path);
}

static bool is_directory_or_parent(const char *suffix)
{
	return (!*suffix || !strcmp(suffix, "..")) && soft_get_device_count() > 0;
}

static enum path_type classify_dev_path(const char *suffix)
{
	if (is_directory_or_parent(suffix))
		return PATH_DEV_DIRECTORY;
	if (!strcmp(suffix, "rdma_cm") && understudy_soft_is_cm_enabled())
		return PATH_CM_NODE;
	return attribute_parse_device(suffix) < 0 || strchr(suffix, '/') ? PATH_HOST
									 : PATH_DEVICE_NODE;
}

struct redirect redirect_classify(const char *path)
{
	struct redirect redirect = { PATH_HOST, .buffer_size = 1 };

	if (!path)
		return redirect;
	if ((redirect.suffix = skip_directory(path, TREE_DEV_DIRECTORY)))
		redirect.type = classify_dev_path(redirect.suffix);
	else if ((redirect.suffix = skip_directory(path, TREE_SYSFS_DIRECTORY)) &&
		 (is_directory_or_parent(redirect.suffix) ||
		  attribute_parse_device(redirect.suffix) >= 0))
		redirect.type = PATH_SYSFS;
	if (redirect.type != PATH_HOST)
		redirect.buffer_size = BUFFER_SIZE;
	return redirect;
}

const char *redirect_resolve(const struct redirect *redirect, char *buffer)
{
	struct text path = text_wrap_buffer(buffer, redirect->buffer_size);
	int saved_errno = errno, err;

	if (redirect->type == PATH_CM_NODE || redirect->type == PATH_DEVICE_NODE)
		return "/dev/null";
	err = tree_get_root(&path);
	text_append(&path,
		    redirect->type == PATH_SYSFS ? TREE_SYSFS_DIRECTORY : TREE_DEV_DIRECTORY);
	text_append_format(&path, "%s%s", *redirect->suffix ? "/" : "", redirect->suffix);
	if (!err && path.truncated)
		err = ENAMETOOLONG;
	errno = err ?: saved_errno;
	return err ? nullptr : buffer;
}
