/* Determines whether our libibverbs supports the providers that a command would load. */
#include "understudy.h"

#include "provider/provider_file.h"
#include "provider/release.h"
#include "provider/search.h"

#include <err.h>
#include <sys/stat.h>
#include <unistd.h>

struct program_search {
	const char *command;
	char path[PATH_MAX]; /* the result */
};

static bool find_program_in_directory(const char *directory, void *arg)
{
	struct program_search *search = arg;
	struct stat status;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, search->command);
	return !stat(path, &status) && S_ISREG(status.st_mode) && !access(path, X_OK) &&
	       realpath(path, search->path);
}

struct provider_check {
	const char *stem;		       /* of the files to check; NULL selects all */
	struct provider_file *preferred_files; /* from the earlier directories */
	struct diagnosis diagnosis;
};

static bool has_stem(const struct provider_file *file, const char *stem)
{
	const char *name = strrchr(file->path, '/') + 1;
	size_t length = strlen(stem);

	return !strncmp(name, stem, length) &&
	       !strncmp(name + length, ABI_INFIX, strlen(ABI_INFIX));
}

static bool is_unchecked_provider(const char *stem, const void *arg)
{
	const struct provider_check *check = arg;

	if (check->stem)
		return !strcmp(stem, check->stem);
	for (const struct provider_file *file = check->preferred_files; file; file = file->next)
		if (has_stem(file, stem))
			return false;
	return true;
}

/*
 * Of the providers that no earlier directory has, the newest represents the release in `directory`.
 * Returns true if that release is unsupported.
 */
static bool check_directory(const char *directory, void *arg)
{
	struct provider_check *check = arg;
	struct provider_file *files, **tail = &check->preferred_files;

	provider_file_list(directory, is_unchecked_provider, check, &files);
	while (*tail)
		tail = &(*tail)->next;
	*tail = files;
	return files && !(release_check_abi(files->path, files->abi, &check->diagnosis) &&
			  release_detect(files->path, files->abi, &check->diagnosis));
}

/* The same for one provider, if `path` is absolute. It may omit the suffix from ABI_INFIX on. */
static bool check_path(const char *path, void *arg)
{
	struct provider_check *check = arg;
	char directory[DIRECTORY_SIZE(path)], stem[NAME_MAX + 1], *suffix;
	bool is_unsupported;

	if (*path != '/')
		return false;
	search_get_directory(directory, path);
	snprintf(stem, sizeof(stem), "%s", strrchr(path, '/') + 1);
	suffix = strstr(stem, ABI_INFIX);
	if (suffix)
		*suffix = '\0';
	check->stem = stem;
	is_unsupported = check_directory(directory, check);
	check->stem = nullptr;
	return is_unsupported;
}

static bool has_unsupported_provider(const char *library, const char *program,
				     struct provider_check *check)
{
	return search_list(getenv("LD_PRELOAD"), ": ", check_path, check) ||
	       search_named_providers(check_path, check) ||
	       search_config_files(check_path, check) ||
	       search_directories_for_program(library, program, check_directory, check) ||
	       search_list(getenv("LD_LIBRARY_PATH"), ":;", check_directory, check) ||
	       search_list(LOCAL_LIBRARY_DIRECTORIES, ":", check_directory, check);
}

bool run_check_providers(const char *library, const char *command)
{
	const char *directories = *command == '/'	 ? "/"
				  : strchr(command, '/') ? "."
							 : getenv("PATH");
	struct program_search search = { command };
	struct provider_check check = {};
	bool is_supported;
	char reason[DIAGNOSIS_TEXT_SIZE];
	struct text output = text_wrap_buffer(reason, sizeof(reason));

	search_list(directories, ":", find_program_in_directory, &search);
	is_supported = !has_unsupported_provider(library, search.path, &check);
	provider_file_free_list(check.preferred_files);
	if (is_supported)
		return true;
	diagnosis_format_problem(&output, &check.diagnosis);
	diagnosis_format_remedy(&output, &check.diagnosis);
	warnx("the original libibverbs stays in place, because %s", reason);
	return false;
}
