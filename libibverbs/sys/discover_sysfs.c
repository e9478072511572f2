/* Device discovery from sysfs, for old kernels and for sandboxes without netlink. */
#include "abi/kernel.h"
#include "sys/discover.h"
#include "sys/sysfs.h"

#include <internal/text.h>

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

/* Sets `*number` to 0 if the file is missing or not numeric. Returns only resource errors. */
static int read_number(unsigned long *number, const char *directory, const char *subdirectory,
		       const char *file)
{
	char text[32];
	int err = sysfs_read(text, sizeof(text), directory, "%s/%s", subdirectory, file);

	*number = err ? 0 : strtoul(text, nullptr, 10);
	return filter_resource_error(err);
}

/* `directory`/`uverbs` is the uverbs device of `dev`, whose ibdev_path is set. */
static int read_uverbs_attributes(struct verbs_sysfs_dev *dev, const char *directory,
				  const char *uverbs)
{
	struct text name = text_wrap_buffer(dev->sysfs_name, sizeof(dev->sysfs_name));
	char text[32], *colon, *end;
	unsigned long major_number, minor_number, abi;
	struct stat status;
	int err;

	text_append(&name, uverbs);
	if (name.truncated)
		return ENAMETOOLONG;
	if (stat(dev->ibdev_path, &status))
		return errno;
	err = sysfs_read(text, sizeof(text), directory, "%s/dev", uverbs);
	if (err)
		return err;
	major_number = strtoul(text, &colon, 10);
	if (*colon != ':')
		return EINVAL;
	minor_number = strtoul(colon + 1, &end, 10);
	if (*end)
		return EINVAL;
	dev->sysfs_cdev = makedev(major_number, minor_number);
	dev->time_created = status.st_mtim;
	err = read_number(&abi, directory, uverbs, "abi_version");
	dev->abi_ver = abi;
	return err;
}

static DIR *open_subdirectory(char path[PATH_MAX], const char *parent, const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", parent, name);
	return opendir(path);
}

/*
 * Skips entries that are not uverbs devices. A resource error ends the scan and is stored in
 * `*err`.
 */
static const char *read_next_uverbs(DIR *dir_stream, const char *directory,
				    char ibdev[IBV_SYSFS_NAME_MAX], int *err)
{
	for (struct dirent *entry; !filter_resource_error(*err) && (entry = readdir(dir_stream));) {
		int read_err;

		if (entry->d_name[0] == '.')
			continue;
		read_err =
			sysfs_read(ibdev, IBV_SYSFS_NAME_MAX, directory, "%s/ibdev", entry->d_name);
		if (!read_err)
			return entry->d_name;
		*err = filter_resource_error(read_err) ?: *err;
	}
	return nullptr;
}

int discover_uverbs_device(struct verbs_sysfs_dev *dev)
{
	char directory[PATH_MAX], ibdev[IBV_SYSFS_NAME_MAX];
	DIR *dir_stream = open_subdirectory(directory, dev->ibdev_path, "device/infiniband_verbs");
	int err = ENOENT;

	if (!dir_stream)
		return errno;
	/* One PCI function can have several RDMA devices. */
	for (const char *uverbs;
	     err && (uverbs = read_next_uverbs(dir_stream, directory, ibdev, &err));)
		if (!strcmp(ibdev, dev->ibdev_name))
			err = read_uverbs_attributes(dev, directory, uverbs);
	closedir(dir_stream);
	return err;
}

/* Skips a device that is removed during the scan or has invalid attributes. */
static int add_device(struct verbs_sysfs_dev ***tail, const char *directory, const char *uverbs,
		      const char *ibdev)
{
	struct verbs_sysfs_dev *dev = calloc(1, sizeof(*dev));
	char class_path[PATH_MAX];
	unsigned long type;
	int err;

	if (!dev)
		return ENOMEM;
	dev->ibdev_idx = -1;
	snprintf(dev->ibdev_name, sizeof(dev->ibdev_name), "%s", ibdev);
	snprintf(class_path, sizeof(class_path), "%s/class/infiniband", sysfs_get_root());
	err = read_number(&type, class_path, ibdev, "node_type");
	if (!err)
		err = discover_init_device(dev, type)
			      ?: read_uverbs_attributes(dev, directory, uverbs);
	if (err) {
		free(dev);
		return filter_resource_error(err);
	}
	**tail = dev;
	*tail = &dev->next;
	return 0;
}

/* Every kernel since 2.6.18 reports IB_USER_VERBS_ABI_VERSION. */
static int check_abi_version(const char *directory)
{
	unsigned long abi;
	int err = read_number(&abi, directory, ".", "abi_version");

	if (abi && abi != IB_USER_VERBS_ABI_VERSION)
		fprintf(stderr,
			"libibverbs: Fatal: kernel ABI version %lu doesn't match library version "
			"%d.\n",
			abi, IB_USER_VERBS_ABI_VERSION);
	return abi == IB_USER_VERBS_ABI_VERSION ? 0 : err ?: ENOSYS;
}

int discover_sysfs_devices(struct verbs_sysfs_dev **devices)
{
	char directory[PATH_MAX], ibdev[IBV_SYSFS_NAME_MAX];
	DIR *dir_stream = open_subdirectory(directory, sysfs_get_root(), "class/infiniband_verbs");
	struct verbs_sysfs_dev **tail = devices;
	int err = 0;

	if (!dir_stream)
		return filter_resource_error(errno) ?: ENOSYS;
	for (const char *uverbs;
	     !err && (uverbs = read_next_uverbs(dir_stream, directory, ibdev, &err));)
		err = add_device(&tail, directory, uverbs, ibdev);
	closedir(dir_stream);
	return err || !*devices ? err : check_abi_version(directory);
}
