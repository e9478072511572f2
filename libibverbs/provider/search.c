#include "provider/search.h"

#include "sys/dso.h"

#include <internal/settings.h>
#include <internal/text.h>
#include <internal/util.h>

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

/* Those of distributions without multiarch directories. */
#define OTHER_LIBRARY_DIRECTORIES (sizeof(void *) == 8 ? "/usr/lib64:/usr/lib" : "/usr/lib")

#define CONFIG_DIRECTORY "/etc/libibverbs.d/"
#define WHITESPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool search_list(const char *list, const char *separators, search_callback *callback, void *arg)
{
	while (list && *(list += strspn(list, separators))) {
		size_t length = strcspn(list, separators);
		char item[MIN(length + 1, PATH_MAX)];
		struct text out = text_wrap_buffer(item, sizeof(item));

		text_append_bytes(&out, list, length);
		if (!out.truncated && callback(item, arg))
			return true;
		list += length;
	}
	return false;
}

void search_get_directory(char *directory, const char *path)
{
	struct text output = text_wrap_buffer(directory, DIRECTORY_SIZE(path));
	const char *name = strrchr(path, '/');

	if (name)
		text_append_bytes(&output, path, name - path);
	else
		text_append(&output, ".");
}

struct search_action {
	search_callback *callback;
	void *arg;
};

static bool search_subdirectory(const char *directory, const char *subdirectory,
				const struct search_action *action)
{
	char path[strlen(directory) + strlen(subdirectory) + 1];
	struct text output = text_wrap_buffer(path, sizeof(path));

	text_append(&output, directory);
	text_append(&output, subdirectory);
	return action->callback(path, action->arg);
}

/* rdma-core installs its providers in a subdirectory of its library directory. */
static bool search_library_directory(const char *directory, void *action)
{
	return search_subdirectory(directory, "/libibverbs", action);
}

/* Searches the subdirectories "libibverbs" and `alternative` of the directory of `file`. */
static bool search_beside_file(const char *file, const char *alternative,
			       struct search_action *action)
{
	char directory[DIRECTORY_SIZE(file)];

	search_get_directory(directory, file);
	return strchr(file, '/') && (search_library_directory(directory, action) ||
				     search_subdirectory(directory, alternative, action));
}

bool search_directories_for_program(const char *library, const char *program,
				    search_callback *callback, void *arg)
{
	struct search_action action = { callback, arg };

	return search_list(setting_get_text("UNDERSTUDY_PROVIDER_PATH"), ":", callback, arg) ||
	       search_beside_file(library, "", &action) ||
	       search_beside_file(program, "/../lib/libibverbs", &action) ||
	       search_list(setting_get_text("LD_LIBRARY_PATH"), ":;", search_library_directory,
			   &action) ||
	       search_list(LOCAL_LIBRARY_DIRECTORIES, ":", search_library_directory, &action) ||
	       callback(SYSTEM_PROVIDER_DIRECTORY, arg) ||
	       search_list(OTHER_LIBRARY_DIRECTORIES, ":", search_library_directory, &action);
}

/* The program's DT_RPATH or DT_RUNPATH can select an rdma-core outside the standard directories. */
static bool search_run_path(search_callback *callback, void *arg)
{
	struct search_action action = { callback, arg };
	void *program = dlopen(nullptr, RTLD_LAZY);
	Dl_serinfo header, *paths;
	bool found = false;

	if (!program || dlinfo(program, RTLD_DI_SERINFOSIZE, &header))
		return false;
	paths = malloc(MAX(header.dls_size, sizeof(header)));
	if (!paths)
		return false;
	*paths = header;
	if (!dlinfo(program, RTLD_DI_SERINFO, paths))
		for (unsigned int i = 0; !found && i < paths->dls_cnt; i++)
			found = search_library_directory(paths->dls_serpath[i].dls_name, &action);
	free(paths);
	return found;
}

bool search_provider_directories(search_callback *callback, void *arg)
{
	char program[PATH_MAX];
	/* Skip a set-id program's directory: a hard link lets any user choose it. */
	ssize_t length =
		getauxval(AT_SECURE) ? 0 : readlink("/proc/self/exe", program, sizeof(program) - 1);

	program[MAX(length, 0)] = '\0';
	return search_directories_for_program(dso_find_path(search_provider_directories), program,
					      callback, arg) ||
	       search_run_path(callback, arg);
}

/* strcasecmp() faults in the locale's tables, which the usual spelling does not need. */
static bool is_driver_keyword(const char *keyword)
{
	return !strcmp(keyword, "driver") || !strcasecmp(keyword, "driver");
}

/* The only directive is "driver NAME". Closes `file`, which may be NULL. */
static bool search_config_file(FILE *file, search_callback *callback, void *arg)
{
	char buffer[256], *line = nullptr;
	size_t line_capacity = 0;
	bool found = false;

	if (!file)
		return false;
	/* stdio's own buffer would cost an fstat() and a page fault in the first device list. */
	setvbuf(file, buffer, _IOFBF, sizeof(buffer));
	while (!found && getline(&line, &line_capacity, file) > 0) {
		char *save_pointer,
			*keyword = strtok_r(line, WHITESPACE BYTE_ORDER_MARK, &save_pointer);
		char *name = keyword && is_driver_keyword(keyword)
				     ? strtok_r(nullptr, WHITESPACE, &save_pointer)
				     : nullptr;

		found = name && strlen(name) < PATH_MAX && callback(name, arg);
	}
	free(line);
	fclose(file);
	return found;
}

bool search_config_files(search_callback *callback, void *arg)
{
	bool found = false;
	glob_t files;

	if (glob(CONFIG_DIRECTORY "*", 0, nullptr, &files))
		return false;
	for (size_t i = 0; !found && i < files.gl_pathc; i++)
		found = search_config_file(fopen(files.gl_pathv[i], "re"), callback, arg);
	globfree(&files);
	return found;
}

bool search_provider_config(const char *provider, search_callback *callback, void *arg)
{
	char path[sizeof(CONFIG_DIRECTORY ".driver") + strlen(provider)];
	FILE *file;

	stpcpy(stpcpy(stpcpy(path, CONFIG_DIRECTORY), provider), ".driver");
	file = fopen(path, "re");
	return file ? search_config_file(file, callback, arg) : search_config_files(callback, arg);
}

bool search_named_providers(search_callback *callback, void *arg)
{
	return search_list(setting_get_text("RDMAV_DRIVERS") ?: setting_get_text("IBV_DRIVERS"),
			   ":;", callback, arg);
}
