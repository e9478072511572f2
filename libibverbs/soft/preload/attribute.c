/* Formats follow Linux's Documentation/ABI/stable/sysfs-class-infiniband. */
#include "soft/preload/attribute.h"

#include "soft/shm/directory.h"
#include "soft/shm/monitor.h"
#include "soft/shm/port.h"

#include <internal/util.h>

#include <errno.h>
#include <inttypes.h>
#include <net/if.h>
#include <stdlib.h>

struct attribute_request {
	uint16_t lid;
	unsigned int file_index; /* among the files of the attribute */
	struct text *contents;
};

static void append_hex_groups(struct text *contents, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += 2)
		text_append_format(contents, "%s%02x%02x", i ? ":" : "", bytes[i], bytes[i + 1]);
}

static int read_guid(const struct attribute_request *request)
{
	__be64 guid = soft_make_guid(request->lid);

	append_hex_groups(request->contents, (const uint8_t *)&guid, sizeof(guid));
	return 0;
}

static int read_lid(const struct attribute_request *request)
{
	text_append_format(request->contents, "0x%x", soft_is_roce_selected() ? 0 : request->lid);
	return 0;
}

static int read_link_layer(const struct attribute_request *request)
{
	text_append(request->contents, soft_is_roce_selected() ? "Ethernet" : "InfiniBand");
	return 0;
}

static int read_capability_mask(const struct attribute_request *request)
{
	text_append_format(request->contents, "0x%08x",
			   soft_get_port_capabilities(soft_is_roce_selected()));
	return 0;
}

/* Returns false, and a zero entry, for an unused index. */
static bool find_gid_entry(const struct attribute_request *request, struct ibv_gid_entry *entry)
{
	struct soft_gid_table table;
	bool is_used;

	soft_read_gid_table(request->lid, soft_is_roce_selected(), &table);
	is_used = request->file_index < table.count;
	*entry = is_used ? table.entries[request->file_index] : (struct ibv_gid_entry){};
	return is_used;
}

static int read_gid(const struct attribute_request *request)
{
	struct ibv_gid_entry entry;

	find_gid_entry(request, &entry);
	append_hex_groups(request->contents, entry.gid.raw, sizeof(entry.gid));
	return 0;
}

static int read_gid_type(const struct attribute_request *request)
{
	struct ibv_gid_entry entry;

	if (!find_gid_entry(request, &entry))
		return EINVAL;
	text_append(request->contents,
		    entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2" : "IB/RoCE v1");
	return 0;
}

static int read_gid_interface(const struct attribute_request *request)
{
	struct ibv_gid_entry entry;
	char name[IF_NAMESIZE];

	if (!find_gid_entry(request, &entry) || !if_indextoname(entry.ndev_ifindex, name))
		return EINVAL;
	text_append(request->contents, name);
	return 0;
}

/* Returns false if the fabric has no member, in which case its ports are up and unused. */
static bool open_monitor(struct soft_monitor *monitor)
{
	char directory[SOFT_PATH_SIZE];

	return !soft_directory_get_path(directory) && !soft_monitor_open(monitor, directory);
}

static bool is_port_down(const struct attribute_request *request)
{
	struct soft_monitor monitor;
	bool is_down;

	if (!open_monitor(&monitor))
		return false;
	is_down = soft_monitor_is_port_down(&monitor, request->lid - 1);
	soft_monitor_close(&monitor);
	return is_down;
}

static int read_state(const struct attribute_request *request)
{
	text_append(request->contents, is_port_down(request) ? "1: DOWN" : "4: ACTIVE");
	return 0;
}

static int read_physical_state(const struct attribute_request *request)
{
	text_append(request->contents, is_port_down(request) ? "3: Disabled" : "5: LinkUp");
	return 0;
}

static int read_counter(const struct attribute_request *request)
{
	uint64_t counters[SOFT_PORT_COUNTER_COUNT] = {};
	struct soft_monitor monitor;

	if (open_monitor(&monitor)) {
		soft_monitor_read_counters(&monitor, request->lid - 1, counters);
		soft_monitor_close(&monitor);
	}
	text_append_format(request->contents, "%" PRIu64, counters[request->file_index]);
	return 0;
}

/* A `directory` without a `name` has a file for each counter, or else for each GID index. */
static const struct attribute {
	const char *directory, *name;
	const char *constant;
	int (*read)(const struct attribute_request *request);
} attributes[] = {
	{ "", "board_id", "understudy" },
	{ "", "fw_ver", SOFT_LAYOUT_VERSION ".0.0" },
	{ "", "hca_type", "soft" },
	{ "", "hw_rev", "0" },
	{ "", "node_desc", "Understudy software device" },
	{ "", "node_guid", .read = read_guid },
	{ "", "node_type", "1: CA" },
	{ "", "sys_image_guid", .read = read_guid },
	{ "device/", "numa_node", "-1" },
	{ "ports/1/", "cap_mask", .read = read_capability_mask },
	{ "ports/1/", "lid", .read = read_lid },
	{ "ports/1/", "lid_mask_count", "0" },
	{ "ports/1/", "link_layer", .read = read_link_layer },
	{ "ports/1/", "phys_state", .read = read_physical_state },
	{ "ports/1/", "rate", "100 Gb/sec (4X EDR)" },
	{ "ports/1/", "sm_lid", "0x0" },
	{ "ports/1/", "sm_sl", "0" },
	{ "ports/1/", "state", .read = read_state },
	{ "ports/1/counters/", .read = read_counter },
	{ "ports/1/pkeys/", "0", "0xffff" },
	{ "ports/1/gids/", .read = read_gid },
	{ "ports/1/gid_attrs/types/", .read = read_gid_type },
	{ "ports/1/gid_attrs/ndevs/", .read = read_gid_interface },
};

/* Returns the value of a decimal number without leading zeroes that ends the component, or -1. */
static int parse_number(const char *text)
{
	size_t length = strspn(text, "0123456789");

	if (!length || length > 3 || (length > 1 && *text == '0') ||
	    (text[length] && text[length] != '/'))
		return -1;
	return strtol(text, nullptr, 10);
}

int attribute_parse_device(const char *path)
{
	int index =
		strncmp(path, "soft", strlen("soft")) ? -1 : parse_number(path + strlen("soft"));

	return index >= 0 && index < soft_get_device_count() ? index : -1;
}

static unsigned int count_files(const struct attribute *attribute)
{
	if (attribute->name)
		return 1;
	return attribute->read == read_counter ? SOFT_PORT_COUNTER_COUNT
					       : soft_get_gid_table_length(soft_is_roce_selected());
}

/* Returns the index of the attribute's file `name`, or -1. */
static int find_file(const struct attribute *attribute, const char *name)
{
	if (attribute->name)
		return *name == *attribute->name && !strcmp(name, attribute->name) ? 0 : -1;
	if (attribute->read != read_counter)
		return parse_number(name);
	for (int i = 0; i < SOFT_PORT_COUNTER_COUNT; i++)
		if (!strcmp(name, soft_port_counter_names[i]))
			return i;
	return -1;
}

bool attribute_format_path(unsigned int index, struct text *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct attribute *attribute = &attributes[i];

		if (index >= count_files(attribute)) {
			index -= count_files(attribute);
			continue;
		}
		text_append(path, attribute->directory);
		if (attribute->name || attribute->read == read_counter)
			/* NOLINTNEXTLINE(*.ArrayBound): count_files() bounds `index` */
			text_append(path, attribute->name ?: soft_port_counter_names[index]);
		else
			text_append_format(path, "%u", index);
		return true;
	}
	return false;
}

bool attribute_is_known_name(const char *name)
{
	if (strchr(name, '.'))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		if (find_file(&attributes[i], name) >= 0)
			return true;
	return false;
}

int attribute_read(unsigned int device_index, const char *path, struct text *contents)
{
	const char *name = basename(path);

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++) {
		const struct attribute *attribute = &attributes[i];
		int file_index = find_file(attribute, name), err = 0;

		if (file_index < 0 || strlen(attribute->directory) != (size_t)(name - path) ||
		    strncmp(path, attribute->directory, name - path) != 0)
			continue;
		if (attribute->read)
			err = attribute->read(&(struct attribute_request){ device_index + 1,
									   file_index, contents });
		else
			text_append(contents, attribute->constant);
		text_append(contents, "\n");
		return err;
	}
	return ENOENT;
}
