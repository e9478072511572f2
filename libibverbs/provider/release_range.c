#include "provider/release_range.h"

#include "provider/abi_layout.h"
#include "provider/provider_file.h"

#include <internal/util.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The symbol versions and imports that a provider gained at or near a change of layout. */
static const struct release_marker {
	const char *provider, *symbol;
	unsigned int first_release;
} release_markers[] = {
	{ "mlx5", "MLX5_1.24", 42 }, { "efa", "EFA_1.2", 43 },
	{ "mana", "MANA_1.0", 44 },  { "irdma", "ibv_cmd_reg_dmabuf_mr", 45 },
	{ "efa", "EFA_1.3", 50 },    { "mlx5", "MLX5_1.25", 54 },
	{ "mlx5", "MLX5_1.26", 62 },
};

/* Searches the file `path` for `string` and its NUL. Returns false if the file cannot be read. */
static bool search_file(const char *path, const char *string, bool *found)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	void *bytes = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return false;
	if (!fstat(fd, &status))
		bytes = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	*found = memmem(bytes, status.st_size, string, strlen(string) + 1);
	munmap(bytes, status.st_size);
	return true;
}

bool release_range_has_abi(const char *directory, const char *name, const char *abi)
{
	char path[strlen(directory) + strlen(name) + sizeof("/")];
	char version[sizeof("IBVERBS_PRIVATE_") + strlen(abi)];
	bool has_version;

	snprintf(path, sizeof(path), "%s/%s", directory, name);
	snprintf(version, sizeof(version), "IBVERBS_PRIVATE_%s", abi);
	return search_file(path, version, &has_version) && has_version;
}

static struct release_range get_abi_range(const char *abi)
{
	struct release_range range = { RELEASE_NEWEST, RELEASE_OLDEST };

	for (const struct abi_layout *layout = abi_layouts; layout->abi; layout++)
		if (!strcmp(layout->abi, abi))
			range = (struct release_range){ MIN(range.first, layout->first_release),
							MAX(range.last, layout->last_release) };
	return range;
}

struct release_range release_range_detect(const char *directory, const char *abi)
{
	struct release_range range = get_abi_range(abi);

	for (size_t i = 0; i < ARRAY_SIZE(release_markers); i++) {
		const struct release_marker *marker = &release_markers[i];
		char path[strlen(directory) + NAME_MAX];
		bool has_symbol;

		if (marker->first_release <= range.first || marker->first_release > range.last)
			continue;
		snprintf(path, sizeof(path), "%s/lib%s" ABI_INFIX "%s.so", directory,
			 marker->provider, abi);
		if (!search_file(path, marker->symbol, &has_symbol))
			continue;
		if (has_symbol)
			range.first = marker->first_release;
		else
			range.last = marker->first_release - 1;
	}
	return range;
}
