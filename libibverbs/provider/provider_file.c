#include "provider/provider_file.h"

#include <internal/text.h>

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

struct file_name_parts {
	char stem[NAME_MAX + 1];
	char abi[sizeof((struct provider_file){}.abi)];
};

static bool split_file_name(const char *name, struct file_name_parts *parts)
{
	struct text stem = text_wrap_buffer(parts->stem, sizeof(parts->stem));
	struct text abi = text_wrap_buffer(parts->abi, sizeof(parts->abi));
	const char *infix = strstr(name, ABI_INFIX), *abi_start, *extension;

	if (!infix)
		return false;
	abi_start = infix + strlen(ABI_INFIX);
	extension = strrchr(abi_start, '.');
	if (*abi_start < '0' || *abi_start > '9' || !extension || strcmp(extension, ".so") != 0)
		return false;
	text_append_bytes(&stem, name, infix - name);
	text_append_bytes(&abi, abi_start, extension - abi_start);
	return !abi.truncated;
}

static int insert_file(struct provider_file **link, const char *directory, const char *name,
		       const struct file_name_parts *parts)
{
	size_t path_size = strlen(directory) + strlen(name) + sizeof("/");
	struct provider_file *file = malloc(sizeof(*file) + path_size);
	struct text path;

	if (!file)
		return ENOMEM;
	memcpy(file->abi, parts->abi, sizeof(file->abi));
	path = text_wrap_buffer(file->path, path_size);
	text_append(&path, directory);
	text_append(&path, "/");
	text_append(&path, name);
	while (*link &&
	       (strverscmp(file->abi, (*link)->abi) ?: strcmp((*link)->path, file->path)) < 0)
		link = &(*link)->next;
	file->next = *link;
	*link = file;
	return 0;
}

int provider_file_list(const char *directory, provider_file_filter *filter, const void *arg,
		       struct provider_file **files)
{
	DIR *dir_stream = opendir(directory);
	int err = 0;

	*files = nullptr;
	if (!dir_stream)
		return errno;
	for (struct dirent *entry; !err && (entry = readdir(dir_stream));) {
		struct file_name_parts parts;

		if (split_file_name(entry->d_name, &parts) && (!filter || filter(parts.stem, arg)))
			err = insert_file(files, directory, entry->d_name, &parts);
	}
	closedir(dir_stream);
	return err;
}

void provider_file_free_list(struct provider_file *files)
{
	for (struct provider_file *next; files; files = next) {
		next = files->next;
		free(files);
	}
}
