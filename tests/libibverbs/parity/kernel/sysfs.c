/*
 * The GID tables and sysfs files of the mock device: a ConnectX-5 with one RoCE port and one
 * InfiniBand port.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <net/if.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "kernel.h"

static const struct {
	const char *address;
	enum ib_uverbs_gid_type type;
} gids[PORT_COUNT][GIDS_PER_PORT] = {
	{
		{ "fe80::1", IB_UVERBS_GID_TYPE_ROCE_V1 },
		{ "fe80::1", IB_UVERBS_GID_TYPE_ROCE_V2 },
		[3] = { "::ffff:192.0.2.1", IB_UVERBS_GID_TYPE_ROCE_V1 },
		{ "::ffff:192.0.2.1", IB_UVERBS_GID_TYPE_ROCE_V2 },
	},
	{ { "fe80::2", IB_UVERBS_GID_TYPE_IB } },
};

int kernel_query_gid(uint64_t port, uint64_t index, struct ib_uverbs_gid_entry *entry)
{
	if (port < 1 || port > PORT_COUNT || index >= GIDS_PER_PORT)
		return EINVAL;
	*entry = (struct ib_uverbs_gid_entry){ .gid_index = index,
					       .port_num = port,
					       .gid_type = gids[port - 1][index].type };
	if (!gids[port - 1][index].address)
		return ENODATA;
	inet_pton(AF_INET6, gids[port - 1][index].address, entry->gid);
	if (port == 1)
		entry->netdev_ifindex = if_nametoindex("lo");
	return 0;
}

__attribute__((format(printf, 2, 3))) static void write_sysfs_file(const char *text,
								   const char *format, ...)
{
	char path[PATH_MAX];
	int length = snprintf(path, sizeof(path), "%s/class/", getenv("SYSFS_PATH"));
	va_list values;
	FILE *file;

	va_start(values, format);
	vsnprintf(path + length, sizeof(path) - length, format, values);
	va_end(values);
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		mkdir(path, 0777);
	}
	file = fopen(path, "we");
	if (!file || fprintf(file, "%s\n", text) < 0 || fclose(file))
		err(1, "cannot write %s", path);
}

#define PORT_PATH_FORMAT "infiniband/parity0/ports/%d/"

static void write_gid_files(int port, int index)
{
	struct ib_uverbs_gid_entry entry;
	bool is_used = !kernel_query_gid(port, index, &entry);
	const uint8_t *bytes = (uint8_t *)entry.gid;
	char text[41];

	for (int i = 0; i < 8; i++)
		snprintf(text + 5 * i, 6, "%02x%02x%s", bytes[2 * i], bytes[2 * i + 1],
			 i < 7 ? ":" : "");
	write_sysfs_file(text, PORT_PATH_FORMAT "gids/%d", port, index);

	/* An unused entry has no files; open_file() in libc.c returns EINVAL for them. */
	if (is_used)
		write_sysfs_file(entry.gid_type == IB_UVERBS_GID_TYPE_ROCE_V2 ? "RoCE v2"
									      : "IB/RoCE v1",
				 PORT_PATH_FORMAT "gid_attrs/types/%d", port, index);
	if (entry.netdev_ifindex)
		write_sysfs_file("lo", PORT_PATH_FORMAT "gid_attrs/ndevs/%d", port, index);
}

void kernel_create_sysfs(void)
{
	static const char *const pkeys[] = { "0xffff", "0x8001", "0x0000" };

	if (!getenv("SYSFS_PATH"))
		errx(2, "SYSFS_PATH is not set");
	write_sysfs_file("6", "infiniband_verbs/abi_version");
	write_sysfs_file("parity0", "infiniband_verbs/uverbs0/ibdev");
	write_sysfs_file("1:5", "infiniband_verbs/uverbs0/dev"); /* /dev/zero */
	write_sysfs_file("1", "infiniband_verbs/uverbs0/abi_version");
	write_sysfs_file("1: CA", "infiniband/parity0/node_type");
	write_sysfs_file("0123:4567:89ab:cdef", "infiniband/parity0/node_guid");
	write_sysfs_file("pci:v000015B3d00001017sv000015B3sd00000001bc02sc07i00",
			 "infiniband/parity0/device/modalias");
	for (int port = 1; port <= PORT_COUNT; port++) {
		write_sysfs_file(port == 1 ? "Ethernet" : "InfiniBand",
				 PORT_PATH_FORMAT "link_layer", port);
		for (int i = 0; i < GIDS_PER_PORT; i++)
			write_gid_files(port, i);
		for (int i = 0; i < 3; i++)
			write_sysfs_file(pkeys[i], PORT_PATH_FORMAT "pkeys/%d", port, i);
	}
}
