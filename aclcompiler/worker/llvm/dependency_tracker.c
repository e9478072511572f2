#include "worker/llvm/dependency_tracker.h"

#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "protocol/dependencies.h"

static struct buffer tool_list, task_list, read_paths;

void deps_track_tool(const char *path)
{
	deps_add(&tool_list, DEPENDENCY_TIMESTAMPS, path);
}

static int track_object(struct dl_phdr_info *object, size_t size, void *unused)
{
	if (strchr(object->dlpi_name, '/'))
		deps_track_tool(object->dlpi_name);
	return 0;
}

void deps_track_loaded_objects(void)
{
	deps_track_tool((const char *)getauxval(AT_EXECFN));
	dl_iterate_phdr(track_object, nullptr);
}

void deps_track_lookup(const char *path)
{
	deps_add(&task_list, DEPENDENCY_FILE_TYPE, path);
}

bool deps_track_read(const char *path)
{
	struct stat status;

	deps_add(&task_list, DEPENDENCY_CONTENTS, path);
	if (stat(path, &status) || S_ISDIR(status.st_mode))
		return true;
	buffer_add(&read_paths, (struct span){ path, strlen(path) + 1 });
	return S_ISREG(status.st_mode);
}

void deps_take_read_paths(struct buffer *paths)
{
	*paths = read_paths;
	read_paths = (struct buffer){};
}

void deps_copy_tool_list(struct buffer *list)
{
	if (!tool_list.failed)
		buffer_add(list, buffer_get_span(&tool_list));
}

void deps_mark_uncacheable(void)
{
	task_list.failed = true;
}

void deps_finish_task(struct buffer *list)
{
	buffer_add(list, buffer_get_span(&tool_list));
	buffer_add(list, buffer_get_span(&task_list));
	/* A file may have changed during the task. */
	if (tool_list.failed || task_list.failed || list->failed ||
	    !deps_are_valid(buffer_get_span(list)))
		buffer_free(list);
	buffer_free(&task_list);
}
