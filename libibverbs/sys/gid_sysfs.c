#include "sys/gid_sysfs.h"

#include "sys/sysfs.h"

#include <net/if.h>
#include <string.h>
#include <unistd.h>

static int read_entry(char *text, size_t size, const struct verbs_sysfs_dev *dev, const char *table,
		      const struct ibv_gid_entry *entry)
{
	return sysfs_read(text, size, dev->ibdev_path, "ports/%u/%s/%u", entry->port_num, table,
			  entry->gid_index);
}

int gid_sysfs_read_gid(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry)
{
	char text[48];

	if (read_entry(text, sizeof(text), dev, "gids", entry))
		return EINVAL;
	return sysfs_parse_groups(text, entry->gid.raw, sizeof(entry->gid) / 2);
}

static bool has_gid_attributes(const struct verbs_sysfs_dev *dev, uint32_t port)
{
	int fd, err = sysfs_open(&fd, dev->ibdev_path, "ports/%u/gid_attrs", port);

	if (!err)
		close(fd);
	return err != ENOENT;
}

int gid_sysfs_read_type(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry)
{
	char text[16];
	int err = read_entry(text, sizeof(text), dev, "gid_attrs/types", entry);

	/* The read fails with EINVAL for an unused entry. Kernels before 4.5 have no GID types. */
	entry->gid_type = IBV_GID_TYPE_IB;
	if (err)
		return err == EINVAL || !has_gid_attributes(dev, entry->port_num) ? 0 : EINVAL;
	if (!strcmp(text, "RoCE v2"))
		entry->gid_type = IBV_GID_TYPE_ROCE_V2;
	else if (strcmp(text, "IB/RoCE v1") != 0)
		return EINVAL;
	return 0;
}

int gid_sysfs_read_ifindex(const struct verbs_sysfs_dev *dev, struct ibv_gid_entry *entry)
{
	char name[IF_NAMESIZE];

	entry->ndev_ifindex = 0;
	if (read_entry(name, sizeof(name), dev, "gid_attrs/ndevs", entry) || !*name)
		return 0;
	entry->ndev_ifindex = if_nametoindex(name);
	return entry->ndev_ifindex ? 0 : errno;
}
