#include "provider/loader.h"

#include "abi/kernel.h"
#include "provider/abi_layout.h"
#include "provider/driver_table.h"
#include "provider/provider_file.h"
#include "provider/release.h"
#include "provider/search.h"
#include "sys/sysfs.h"

#include <dlfcn.h>
#include <unistd.h>

struct load_request {
	struct device_probe *probe;
	const char *stem; /* of the file name, such as "libmlx5"; NULL selects every candidate */
	bool has_file;	  /* a file with that stem exists */
};

/* A provider directory in /usr/lib64 is not from Debian's package, even on Debian. */
static const char *get_provider_package(void)
{
	return !access("/etc/debian_version", F_OK) && access("/usr/lib64/libibverbs", F_OK)
		       ? "the package ibverbs-providers"
		       : "rdma-core's providers";
}

static bool load_file(struct load_request *request, const char *file)
{
	struct diagnosis *diagnosis = probe_get_empty_diagnosis(request->probe);
	const char *error;

	/* Providers are never unloaded, so the handle is discarded. */
	if (dlopen(file, RTLD_NOW)) {
		request->has_file = true;
		return probe_registered_providers(request->probe);
	}
	error = dlerror();
	/* Do not report that a name without a slash is absent from the library search path. */
	if (strchr(file, '/') || strncmp(error, file, strlen(file)) != 0) {
		diagnosis_add_value(diagnosis, "dlerror", "%s", error);
		diagnosis_add_value(diagnosis, "package", "%s", get_provider_package());
		diagnosis_set_cause(diagnosis, "provider_load_failed",
				    "its provider does not load: {dlerror}", "reinstall {package}");
	}
	return false;
}

/* Searches the dynamic loader's path with each ABI's suffix, the newest first. */
static bool load_from_loader_path(struct load_request *request)
{
	for (const struct abi_layout *layout = abi_layouts; layout->abi; layout++) {
		char file[strlen(request->stem) + strlen(layout->abi) + sizeof(ABI_INFIX ".so")];

		snprintf(file, sizeof(file), "%s" ABI_INFIX "%s.so", request->stem, layout->abi);
		if (layout == abi_layout_find_by_abi(layout->abi) && load_file(request, file))
			return true;
	}
	return false;
}

/* If the driver table has an entry for the driver_id, excludes every provider in that table. */
static bool is_candidate(const struct device_probe *probe, const char *name)
{
	return probe->dev->driver_id == RDMA_DRIVER_UNKNOWN ||
	       !driver_table_find_provider(probe->dev) || !driver_table_has_provider(name);
}

static bool is_requested_file(const char *stem, const void *arg)
{
	const struct load_request *request = arg;

	if (request->stem)
		return !strcmp(stem, request->stem);
	return !strncmp(stem, "lib", strlen("lib")) &&
	       is_candidate(request->probe, stem + strlen("lib"));
}

/* One directory scan is faster than a path lookup for each ABI. */
static bool load_from_directory(const char *directory, void *arg)
{
	struct load_request *request = arg;
	struct device_probe *probe = request->probe;
	struct provider_file *files;
	int err = provider_file_list(directory, is_requested_file, request, &files);
	bool loaded = false;

	probe->err = filter_resource_error(err) ?: probe->err;
	for (const struct provider_file *file = files; file && !loaded; file = file->next)
		loaded = release_check_abi(file->path, file->abi,
					   request->stem ? probe_get_empty_diagnosis(probe)
							 : nullptr) &&
			 load_file(request, file->path);
	provider_file_free_list(files);
	return loaded;
}

/*
 * `name` is a provider name, or an absolute path without the suffix that starts at ABI_INFIX. Sets
 * `*has_file` to whether a file of that name was loaded.
 */
static bool load_provider(struct device_probe *probe, const char *name, bool *has_file)
{
	char text[DIRECTORY_SIZE(name) + strlen("lib")];
	struct load_request request = { probe, text };
	bool loaded;

	if (*name == '/') {
		search_get_directory(text, name);
		request.stem = strrchr(name, '/') + 1;
		loaded = load_from_directory(*text ? text : "/", &request);
	} else {
		stpcpy(stpcpy(text, "lib"), name);
		loaded = search_provider_directories(load_from_directory, &request) ||
			 load_from_loader_path(&request);
	}
	*has_file = request.has_file;
	return loaded;
}

/* The user selected `name`, so its absence is reported. */
static bool load_named_provider(const char *name, void *arg)
{
	struct device_probe *probe = arg;
	bool has_file, loaded = load_provider(probe, name, &has_file);

	if (!has_file) {
		struct diagnosis *diagnosis = probe_get_empty_diagnosis(probe);

		diagnosis_add_value(diagnosis, "provider", "%s%s" ABI_INFIX "*.so",
				    *name == '/' ? "" : "lib", name);
		diagnosis_set_cause(diagnosis, "named_provider_missing",
				    "the requested provider {provider} is missing",
				    "correct RDMAV_DRIVERS, IBV_DRIVERS or /etc/libibverbs.d");
	}
	return loaded;
}

/* A path in /etc/libibverbs.d replaces the distribution's provider, whose entry is a bare name. */
static bool load_configured_path(const char *name, void *probe)
{
	return *name == '/' && load_named_provider(name, probe);
}

static bool load_candidate_provider(const char *name, void *probe)
{
	return is_candidate(probe, name) && load_provider(probe, name, &(bool){});
}

static void diagnose_missing_provider(struct device_probe *probe, const char *provider_name)
{
	struct diagnosis *diagnosis = probe_get_empty_diagnosis(probe);
	const char *description = "no provider matches the device";

	if (provider_name) {
		diagnosis_add_value(diagnosis, "provider", "lib%s" ABI_INFIX "*.so", provider_name);
		description = "no provider: {provider} is missing or does not match the device";
	}
	diagnosis_add_value(diagnosis, "package", "%s", get_provider_package());
	diagnosis_set_cause(diagnosis, "no_provider", description,
			    "install {package}, or add the provider's directory to "
			    "UNDERSTUDY_PROVIDER_PATH");
}

/* Tries the providers that the user or the kernel driver selects. Their failures are reported. */
static bool load_selected_providers(struct device_probe *probe, const char *provider_name)
{
	bool loaded = search_named_providers(load_named_provider, probe);

	if (!loaded && provider_name)
		loaded = search_provider_config(provider_name, load_configured_path, probe) ||
			 load_provider(probe, provider_name, &(bool){});
	probe->has_rejected_provider = probe->diagnosis.cause;
	return loaded;
}

static bool search_providers(struct device_probe *probe, const char *provider_name)
{
	return load_selected_providers(probe, provider_name) ||
	       search_config_files(load_candidate_provider, probe) ||
	       search_provider_directories(load_from_directory, &(struct load_request){ probe });
}

/*
 * A failed search has loaded every candidate for its driver_id and provider name, so its result is
 * cached.
 */
struct negative_cache_entry {
	struct negative_cache_entry *next;
	uint32_t driver_id;
	const char *provider_name;
	bool has_rejected_provider;
	struct diagnosis diagnosis;
};
static struct negative_cache_entry *negative_cache;

static bool lookup_negative_cache(struct device_probe *probe, const char *provider_name)
{
	for (const struct negative_cache_entry *entry = negative_cache; entry;
	     entry = entry->next) {
		if (entry->driver_id == probe->dev->driver_id &&
		    entry->provider_name == provider_name) {
			if (!probe->diagnosis.cause) {
				probe->has_rejected_provider = entry->has_rejected_provider;
				probe->diagnosis = entry->diagnosis;
				diagnosis_set_subject(&probe->diagnosis, probe->dev->ibdev_name);
			}
			return true;
		}
	}
	return false;
}

static void add_negative_cache_entry(const struct device_probe *probe, const char *provider_name)
{
	struct negative_cache_entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return;
	*entry =
		(struct negative_cache_entry){ negative_cache, probe->dev->driver_id, provider_name,
					       probe->has_rejected_provider, probe->diagnosis };
	negative_cache = entry;
}

bool loader_find_provider(struct device_probe *probe)
{
	const char *provider_name = driver_table_find_provider(probe->dev);

	if (probe_registered_providers(probe))
		return true;
	if (lookup_negative_cache(probe, provider_name))
		return false;
	if (search_providers(probe, provider_name))
		return true;
	diagnose_missing_provider(probe, provider_name);
	if (!filter_resource_error(probe->err))
		add_negative_cache_entry(probe, provider_name);
	return false;
}
