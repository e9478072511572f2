#include "provider/release.h"

#include "provider/abi_layout.h"
#include "provider/provider_file.h"
#include "provider/release_range.h"
#include "provider/search.h"

#include <internal/settings.h>
#include <internal/util.h>

#include <dirent.h>
#include <unistd.h>

#define RELEASE_VARIABLE "UNDERSTUDY_PROVIDER_RELEASE"

/* These providers are also public libraries, whose file names contain the release. */
static const char *const versioned_providers[] = { "mlx5", "efa", "mlx4" };

/*
 * Returns RELEASE if the file name in `path` starts with "NAME.so.1.MINOR.RELEASE", or else 0. A
 * number below the oldest ABI number is a vendor's own version.
 */
static unsigned int parse_release_from_name(const char *path)
{
	const char *cursor = strstr(strrchr(path, '/') ?: path, ".so.1.");
	unsigned long release;

	cursor = cursor ? strchr(cursor + strlen(".so.1."), '.') : nullptr;
	release = cursor ? strtoul(cursor + 1, nullptr, 10) : 0;
	return release >= ABI_OLDEST ? MIN(release, INT_MAX) : 0;
}

/*
 * Providers are built and installed together, so the symlinks in their `directory` identify the
 * release. Returns 0 if the first two that exist disagree.
 */
static unsigned int detect_from_symlinks(const char *directory, const char *abi)
{
	unsigned int release = 0;

	for (size_t i = 0; i < ARRAY_SIZE(versioned_providers); i++) {
		char path[strlen(directory) + NAME_MAX], target[2 * NAME_MAX];
		struct text output = text_wrap_buffer(path, sizeof(path));
		unsigned int link_release;
		ssize_t length;

		text_append(&output, directory);
		text_append(&output, "/lib");
		text_append(&output, versioned_providers[i]);
		text_append(&output, ABI_INFIX);
		text_append(&output, abi);
		text_append(&output, ".so");
		length = readlink(path, target, sizeof(target) - 1);
		target[MAX(length, 0)] = '\0';
		link_release = parse_release_from_name(target);
		if (link_release && release)
			return link_release == release ? release : 0;
		release = release ?: link_release;
	}
	return release;
}

struct release_search {
	const char *abi;
	struct release_range range;
	unsigned int release; /* the result */
};

static bool is_in_range(const struct release_search *search, unsigned int release)
{
	return release >= search->range.first && release <= search->range.last;
}

/* `name` is a library of an unknown `release`, which may or may not have kept the newest ABI. */
static bool is_future_library(const struct release_search *search, const char *directory,
			      const char *name, unsigned int release)
{
	return release > RELEASE_NEWEST && search->range.last == RELEASE_NEWEST &&
	       release_range_has_abi(directory, name, search->abi);
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/*
 * Takes the release from the file name of the original libibverbs in `directory` or, without one,
 * from that of libmlx5 or libefa. Upgrades can leave old files, so the newest release is chosen.
 */
static bool search_library_names(const char *directory, struct release_search *search)
{
	unsigned int library_release = 0, provider_release = 0;
	DIR *dir_stream = opendir(directory);

	if (!dir_stream)
		return false;
	for (struct dirent *entry; (entry = readdir(dir_stream));) {
		const char *name = entry->d_name;
		unsigned int release = parse_release_from_name(name), *newest_release;

		if (has_prefix(name, "libibverbs.so."))
			newest_release = &library_release;
		else if (has_prefix(name, "libmlx5.so.") || has_prefix(name, "libefa.so."))
			newest_release = &provider_release;
		else
			continue;
		if (is_in_range(search, release) ||
		    is_future_library(search, directory, name, release))
			*newest_release = MAX(*newest_release, release);
	}
	closedir(dir_stream);
	search->release = library_release ?: provider_release;
	return search->release;
}

/* Searches the installation whose provider directory is `directory`, which may be absent. */
static bool search_installation(const char *directory, void *arg)
{
	struct release_search *search = arg;
	char parent[DIRECTORY_SIZE(directory)];

	search->release = detect_from_symlinks(directory, search->abi);
	search_get_directory(parent, directory);
	return is_in_range(search, search->release) ||
	       search->release > abi_layout_find_by_abi(search->abi)->last_release ||
	       search_library_names(directory, search) || search_library_names(parent, search);
}

/*
 * For a provider set without symlinks, or a provider that is installed alone. The last resort is
 * the release of the original library, since that library would use its own layouts for the
 * provider.
 */
static unsigned int infer_release(const char *directory, const char *abi)
{
	struct release_search search = { abi, release_range_detect(directory, abi) };
	bool has_one_layout = abi_layout_is_compatible(search.range.first, search.range.last);

	if (search_installation(directory, &search))
		return search.release;
	/* An unknown release can keep the newest ABI, so that ABI does not prove a layout. */
	if ((!has_one_layout || search.range.last == RELEASE_NEWEST) &&
	    search_provider_directories(search_installation, &search))
		return search.release;
	return has_one_layout ? search.range.first : 0;
}

/* Returns false if `release` precedes the introduction of `abi` or follows its replacement. */
static bool is_possible_release(const char *abi, unsigned int release)
{
	unsigned int last_release = abi_layout_find_by_abi(abi)->last_release;

	return release >= strtoul(abi, nullptr, 10) &&
	       (release <= last_release || last_release == RELEASE_NEWEST);
}

static unsigned int detect_from_location(const char *file, const char *abi)
{
	char directory[DIRECTORY_SIZE(file)];

	search_get_directory(directory, file);
	return detect_from_symlinks(directory, abi) ?: infer_release(directory, abi);
}

/*
 * If `file` is a symlink, uses the name and directory of its target. A name with an impossible
 * release has a vendor's own version, so the directory of `file` is used instead.
 */
static unsigned int detect_from_files(const char *file, const char *abi)
{
	char *target = readlink(file, &(char){}, 1) > 0 ? realpath(file, nullptr) : nullptr;
	unsigned int release = parse_release_from_name(target ?: file);

	if (!is_possible_release(abi, release))
		release = detect_from_location(target && !release ? target : file, abi);
	free(target);
	return release;
}

static void add_provider_values(struct diagnosis *diagnosis, const char *file, const char *abi)
{
	diagnosis_add_value(diagnosis, "provider", "%s", file);
	diagnosis_add_value(diagnosis, "abi", "%s", abi);
	diagnosis_add_value(diagnosis, "min_release", "%d", RELEASE_OLDEST);
	diagnosis_add_value(diagnosis, "max_release", "%d", RELEASE_NEWEST);
}

bool release_check_abi(const char *file, const char *abi, struct diagnosis *diagnosis)
{
	if (abi_layout_find_by_abi(abi))
		return true;
	add_provider_values(diagnosis, file, abi);
	diagnosis_set_cause(diagnosis, "provider_abi_unsupported",
			    "{provider} has provider ABI {abi}, which is not supported",
			    "upgrade Understudy, or install providers from rdma-core {min_release} "
			    "to {max_release}");
	return false;
}

/* Selects the description `text`, with a suffix if RELEASE_VARIABLE has the value `setting`. */
#define SELECT_DESCRIPTION(setting, text)                                                       \
	((setting) ? text ", and " RELEASE_VARIABLE "={setting} is not a release with that ABI" \
		   : (text))

static void diagnose_release(struct diagnosis *diagnosis, const char *abi, unsigned int release,
			     const char *setting)
{
	if (setting)
		diagnosis_add_value(diagnosis, "setting", "%.16s", setting);
	if (!release) {
		diagnosis_set_cause(
			diagnosis, "provider_release_unknown",
			SELECT_DESCRIPTION(
				setting,
				"{provider} has provider ABI {abi}, which has several layouts, and "
				"no file on this system identifies its rdma-core release"),
			"set " RELEASE_VARIABLE " to the release that it was built with");
		return;
	}
	diagnosis_add_value(diagnosis, "release", "%u", release);
	diagnosis_add_value(diagnosis, "last_release", "%u",
			    abi_layout_find_by_abi(abi)->last_release);
	diagnosis_set_cause(
		diagnosis, "provider_release_unsupported",
		SELECT_DESCRIPTION(setting, "{provider} is from rdma-core {release} with provider "
					    "ABI {abi}, an unsupported combination (supported "
					    "releases: {min_release} to {max_release})"),
		"install a supported release, or set " RELEASE_VARIABLE
		" to a release with the same struct layouts ({last_release} is the newest with "
		"that "
		"ABI)");
}

unsigned int release_detect(const char *file, const char *abi, struct diagnosis *diagnosis)
{
	const char *setting = setting_get_text(RELEASE_VARIABLE);
	unsigned int release =
		abi_layout_map_release(abi, setting ? strtoul(setting, nullptr, 10) : 0);
	unsigned int detected_release;

	if (release)
		return release;
	detected_release = detect_from_files(file, abi);
	release = abi_layout_map_release(abi, detected_release);
	if (!release) {
		add_provider_values(diagnosis, file, abi);
		diagnose_release(diagnosis, abi, detected_release, setting);
	}
	return release;
}
