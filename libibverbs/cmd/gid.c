/* Commands that read the GID table, with a sysfs fallback for old kernels. */
#include "cmd/cmd.h"
#include "sys/gid_sysfs.h"

static bool is_gid_unused(const struct ibv_gid_entry *entry)
{
	return !(entry->gid.global.subnet_prefix | entry->gid.global.interface_id);
}

/* sysfs reports IB and RoCE v1 with the same string, so the link layer distinguishes them. */
static int read_gid_type(struct ibv_context *context, struct ibv_gid_entry *entry,
			 const struct ibv_port_attr *port)
{
	struct ibv_port_attr queried_attr;
	int err = gid_sysfs_read_type(to_verbs_device(context->device)->sysfs, entry);

	if (err || entry->gid_type != IBV_GID_TYPE_IB)
		return err;
	if (!port) {
		err = ibv_query_port(context, entry->port_num, &queried_attr);
		port = &queried_attr;
	}
	if (!err && port->link_layer == IBV_LINK_LAYER_ETHERNET)
		entry->gid_type = IBV_GID_TYPE_ROCE_V1;
	return err;
}

/* The caller sets `entry->port_num` and `entry->gid_index`. `port` may be NULL. */
static int read_gid_entry(struct ibv_context *context, struct ibv_gid_entry *entry,
			  enum gid_field_mask fields, const struct ibv_port_attr *port)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(context->device)->sysfs;
	int err = dev ? 0 : EINVAL;

	if (!err && fields & GID_VALUE)
		err = gid_sysfs_read_gid(dev, entry) ?: is_gid_unused(entry) ? ENODATA : 0;
	if (!err && fields & GID_TYPE)
		err = read_gid_type(context, entry, port);
	if (!err && fields & GID_INTERFACE)
		err = gid_sysfs_read_ifindex(dev, entry);
	return err;
}

static void copy_gid_entry(struct span to, const struct ibv_gid_entry *entry)
{
	memset(to.data, 0, to.size);
	memcpy(to.data, entry, MIN(to.size, sizeof(*entry)));
}

int cmd_query_gid(struct ibv_context *context, uint32_t port, uint32_t index, uint32_t flags,
		  enum gid_field_mask fields, struct span entry)
{
	struct ibv_gid_entry sysfs_entry = { .port_num = port, .gid_index = index };
	struct method method;
	int err;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_ENTRY);
	method_add_u64(&method, UVERBS_ATTR_QUERY_GID_ENTRY_PORT, port);
	method_add_u64(&method, UVERBS_ATTR_QUERY_GID_ENTRY_GID_INDEX, index);
	method_add_u32(&method, UVERBS_ATTR_QUERY_GID_ENTRY_FLAGS, flags);
	method_add_output(&method, UVERBS_ATTR_QUERY_GID_ENTRY_RESP_ENTRY, entry);
	method.needs_ioctl = flags;
	err = method_try_call(context, &method);
	if (err != METHOD_FALL_BACK)
		return err;
	err = read_gid_entry(context, &sysfs_entry, fields, nullptr);
	if (!err)
		copy_gid_entry(entry, &sysfs_entry);
	return err;
}

struct gid_table {
	char *entries;
	size_t entry_size, max_entries;
	uint64_t count;
};

static int read_port_gid_table(struct ibv_context *context, uint32_t port, struct gid_table *table)
{
	struct ibv_port_attr attr;
	int err = ibv_query_port(context, port, &attr);

	for (int index = 0; !err && index < attr.gid_tbl_len; index++) {
		struct ibv_gid_entry entry = { .port_num = port, .gid_index = index };

		err = read_gid_entry(context, &entry, GID_ALL_FIELDS, &attr);
		if (!err && table->count == table->max_entries)
			err = EINVAL;
		if (!err)
			copy_gid_entry(
				make_span(table->entries + table->count++ * table->entry_size,
					  table->entry_size),
				&entry);
		if (err == ENODATA)
			err = 0;
	}
	return err;
}

static int read_gid_table(struct ibv_context *context, struct gid_table *table)
{
	struct ibv_device_attr attr;
	int err = ibv_query_device(context, &attr);

	for (uint32_t port = 1; !err && port <= attr.phys_port_cnt; port++)
		err = read_port_gid_table(context, port, table);
	return err;
}

int cmd_query_gid_table(struct ibv_context *context, uint32_t flags, void *entries,
			size_t entry_size, size_t max_entries, size_t *count)
{
	struct gid_table table = { entries, entry_size, max_entries };
	/* An attribute's length is limited to UINT16_MAX; a larger buffer is used only in part. */
	size_t buffer_size =
		entry_size ? MIN(max_entries, UINT16_MAX / entry_size) * entry_size : 0;
	struct method method;
	int err;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_QUERY_GID_TABLE);
	method_add_u64(&method, UVERBS_ATTR_QUERY_GID_TABLE_ENTRY_SIZE, entry_size);
	method_add_u32(&method, UVERBS_ATTR_QUERY_GID_TABLE_FLAGS, flags);
	method_add_output(&method, UVERBS_ATTR_QUERY_GID_TABLE_RESP_ENTRIES,
			  make_span(entries, buffer_size));
	method_add_output(&method, UVERBS_ATTR_QUERY_GID_TABLE_RESP_NUM_ENTRIES, SPAN(table.count));
	method.needs_ioctl = flags;
	err = method_try_call(context, &method);
	if (err == METHOD_FALL_BACK)
		err = read_gid_table(context, &table);
	*count = table.count;
	return err;
}
