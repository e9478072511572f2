/* Fuzzes the sysfs parsers. The input is the contents of `files`, in order, separated by "|". */
#include "sys/discover.h"
#include "sys/gid_sysfs.h"
#include "sys/pkey.h"

#include <internal/util.h>

#include <assert.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define UVERBS "class/infiniband_verbs/uverbs0/"
#define DEVICE "class/infiniband/d/"

static const char *const files[] = {
	UVERBS "ibdev",
	UVERBS "dev",
	UVERBS "abi_version",
	DEVICE "node_type",
	DEVICE "ports/1/gids/0",
	DEVICE "ports/1/gid_attrs/types/0",
	DEVICE "ports/1/gid_attrs/ndevs/0",
	DEVICE "ports/1/pkeys/0",
};
static int descriptors[ARRAY_SIZE(files)];
static char root[] = "/tmp/verbs-sysfs.XXXXXX";

static int create_file(const char *file)
{
	char path[256];

	snprintf(path, sizeof(path), "%s/%s", root, file);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	return creat(path, 0600);
}

static void write_file(int fd, const void *content, size_t size)
{
	if (ftruncate(fd, size) || pwrite(fd, content, size, 0) < 0)
		abort();
}

static int remove_entry(const char *path, const struct stat *status, int type_flag,
			struct FTW *ftw_info)
{
	return remove(path);
}

static void remove_tree(void)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	if (!mkdtemp(root) || setenv("SYSFS_PATH", root, 1) || atexit(remove_tree))
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		descriptors[i] = create_file(files[i]);
	write_file(create_file("class/infiniband_verbs/abi_version"), "6\n", 2);
	return 0;
}

static void read_port(const struct verbs_sysfs_dev *dev)
{
	struct ibv_gid_entry entry = { .port_num = 1 };
	struct pkey_cache_owner owner = {};

	gid_sysfs_read_gid(dev, &entry);
	gid_sysfs_read_ifindex(dev, &entry);
	gid_sysfs_read_type(dev, &entry);
	assert(entry.gid_type <= IBV_GID_TYPE_ROCE_V2);
	/* The second read uses the descriptor cache. */
	for (int i = 0; i < 2; i++)
		pkey_read(&owner, dev, 1, 0, &(__be16){});
	pkey_close_files(&owner);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct verbs_sysfs_dev *devices = nullptr;

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		const uint8_t *separator = memchr(data, '|', size);
		size_t length = separator ? (size_t)(separator - data) : size;

		write_file(descriptors[i], data, length);
		length += separator != nullptr;
		data += length;
		size -= length;
	}
	if (!discover_sysfs_devices(&devices) && devices)
		read_port(devices);
	discover_free_devices(devices);
	return 0;
}
