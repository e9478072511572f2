/* A port's GID table. */
#include "api/api.h"

enum sysfs_gid_type { SYSFS_GID_IB_OR_ROCE_V1, SYSFS_GID_ROCE_V2 };

/* Returns an unused entry as all zeros, as ibv_query_gid() and ibv_query_gid_type() require. */
static int query_gid_entry(struct ibv_context *context, uint8_t port, uint32_t index,
			   enum gid_field_mask fields, struct ibv_gid_entry *entry)
{
	int err = get_context_private(context)->core->query_gid(context, port, index, 0, fields,
								SPAN(*entry));

	if (err != ENODATA)
		return err;
	*entry = (struct ibv_gid_entry){};
	return 0;
}

static int query_gid_value(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	struct ibv_gid_entry entry = {};
	int err = query_gid_entry(context, port, index, GID_VALUE, &entry);

	if (!err)
		*gid = entry.gid;
	return set_errno_and_return_minus_one(err);
}

int verbs_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid)
{
	return INTERCEPT_VERB(query_gid, context, query_gid_value(context, port, index, gid),
			      IN(context), IN(port), IN(index), OUT(gid));
}
CURRENT(query_gid);

int verbs_query_gid_type(struct ibv_context *context, uint8_t port, unsigned int index,
			 enum sysfs_gid_type *type)
{
	struct ibv_gid_entry entry = {};
	int err = query_gid_entry(context, port, index, GID_TYPE, &entry);

	if (!err)
		*type = entry.gid_type >= IBV_GID_TYPE_ROCE_V2 ? SYSFS_GID_ROCE_V2
							       : SYSFS_GID_IB_OR_ROCE_V1;
	return set_errno_and_return_minus_one(err);
}
PRIVATE_SINCE_34(verbs_query_gid_type, ibv_query_gid_type);

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_size)
{
	const struct core_ops *core = get_context_private(context)->core;

	return set_errno_and_return(
		INTERCEPT_VERB(query_gid_ex, context,
			       core->query_gid(context, port, index, flags, GID_ALL_FIELDS,
					       make_span(entry, entry_size)),
			       IN(context), IN(port), IN(index), IN(flags), OUT(entry)));
}

static ssize_t query_gid_entries(struct ibv_context *context, struct ibv_gid_entry *entries,
				 size_t max_entries, uint32_t flags, size_t entry_size)
{
	size_t count;
	int err = get_context_private(context)->core->query_gid_table(
		context, flags, entries, entry_size, max_entries, &count);

	return set_errno_and_return(err) ? -err : (ssize_t)count;
}

ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t max_entries, uint32_t flags, size_t entry_size)
{
	return INTERCEPT_VERB(query_gid_table, context,
			      query_gid_entries(context, entries, max_entries, flags, entry_size),
			      IN(context), IN(max_entries), IN(flags));
}

/* Returns ENOENT if the entry at `index` does not match `gid` and `is_roce_v2`. */
static int match_gid_entry(struct ibv_context *context, uint8_t port, uint32_t index,
			   const union ibv_gid *gid, bool is_roce_v2)
{
	struct ibv_gid_entry entry = {};
	int err = query_gid_entry(context, port, index, GID_VALUE | GID_TYPE, &entry);

	if (err)
		return err;
	if ((entry.gid_type >= IBV_GID_TYPE_ROCE_V2) != is_roce_v2)
		return ENOENT;
	return !memcmp(&entry.gid, gid, sizeof(*gid)) ? 0 : ENOENT;
}

int verbs_find_gid(struct ibv_context *context, uint8_t port, const union ibv_gid *gid,
		   bool is_roce_v2, uint32_t *index)
{
	atomic_uint *cached_index = &get_context_private(context)->last_gid_index;
	int err;

	/* Most packets have the same destination GID, so validate the cached index first. */
	*index = atomic_load_explicit(cached_index, memory_order_relaxed);
	if (*index && !match_gid_entry(context, port, *index, gid, is_roce_v2))
		return 0;
	for (*index = 0; (err = match_gid_entry(context, port, *index, gid, is_roce_v2)) == ENOENT;)
		++*index;
	if (!err)
		atomic_store_explicit(cached_index, *index, memory_order_relaxed);
	return err;
}
