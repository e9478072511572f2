#include "diagnostics/object_tracker.h"

#include "diagnostics/gid_text.h"
#include "diagnostics/interceptor.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>

enum { MAX_DEPENDENCIES = 6, MAX_LISTED_OBJECTS = 4 };

/*
 * A verbs object or, if `kind` is AS_GID, a QP's multicast attachment. `object` is only a key and
 * is never dereferenced.
 */
struct tracked_object {
	const void *object;
	union ibv_gid mgid;
	enum format kind;
	const void *dependencies[MAX_DEPENDENCIES];
	const char *id_name; /* name of the identifying member, or NULL */
	bool id_is_hex;
	uint64_t id;
};

static const char *const type_names[FORMAT_COUNT] = {
	[AS_GID] = "multicast group",
	[AS_pd] = "parent domain",
	[AS_mr] = "MR",
	[AS_mw] = "MW",
	[AS_cq] = "CQ",
	[AS_qp] = "QP",
	[AS_srq] = "SRQ",
	[AS_wq] = "WQ",
	[AS_ah] = "AH",
	[AS_flow] = "flow",
};

static int compare_objects(const void *left, const void *right)
{
	const struct tracked_object *a = left, *b = right;

	if (a->object != b->object)
		return (uintptr_t)a->object < (uintptr_t)b->object ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return memcmp(a->mgid.raw, b->mgid.raw, sizeof(a->mgid.raw));
}

void object_tracker_init(struct object_tracker *tracker)
{
	*tracker = (struct object_tracker){ PTHREAD_MUTEX_INITIALIZER };
}

void object_tracker_destroy(struct object_tracker *tracker)
{
	tdestroy(tracker->tree, free);
}

static struct object_tracker *get_tracker(struct ibv_context *context)
{
	struct interceptor *interceptor =
		context ? get_context_private(context)->interceptor : nullptr;

	return interceptor ? &interceptor->tracker : nullptr;
}

/* Takes ownership of `entry`, which replaces any entry with the same key. */
static void insert_object(struct object_tracker *tracker, struct tracked_object *entry)
{
	struct tracked_object **node, *unused_entry = entry;

	pthread_mutex_lock(&tracker->lock);
	node = tsearch(entry, &tracker->tree, compare_objects);
	if (node) {
		unused_entry = *node == entry ? nullptr : *node;
		tracker->counts[entry->kind] += !unused_entry;
		*node = entry;
	}
	pthread_mutex_unlock(&tracker->lock);
	free(unused_entry);
}

static struct tracked_object *remove_object(struct object_tracker *tracker,
					    const struct tracked_object *key)
{
	struct tracked_object **node, *entry;

	pthread_mutex_lock(&tracker->lock);
	node = tfind(key, &tracker->tree, compare_objects);
	entry = node ? *node : nullptr;
	if (entry) {
		tdelete(entry, &tracker->tree, compare_objects);
		tracker->counts[entry->kind]--;
	}
	pthread_mutex_unlock(&tracker->lock);
	return entry;
}

static struct tracked_object make_object_key(const struct value *object)
{
	return (struct tracked_object){ value_get_address(object), .kind = object->format };
}

static struct tracked_object make_mcast_attachment(const struct call *call)
{
	const void *qp = call_get_pointer(call, "qp");
	const union ibv_gid *mgid = call_get_pointer(call, "gid");

	return (struct tracked_object){ qp, *mgid, AS_GID, { qp } };
}

static bool is_destroy_verb(const struct call *call)
{
	static const char *const prefixes[] = { "destroy_", "dealloc_", "dereg_",
						"free_",    "close_",	"unimport_" };

	for (size_t i = 0; format_is_object(call->args->format) && i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(call->verb, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* Removes an object before its destruction, since another thread may reuse its address at once. */
void object_tracker_begin_call(struct call *call)
{
	struct object_tracker *tracker = get_tracker(call->context);
	struct tracked_object key;

	if (!tracker || !is_destroy_verb(call))
		return;
	key = make_object_key(call->args);
	call->pending_destroy = remove_object(tracker, &key);
}

static void add_dependency(struct tracked_object *entry, size_t *count, const struct value *value)
{
	if (format_is_object(value->format) && value_get_address(value) &&
	    *count < MAX_DEPENDENCIES)
		entry->dependencies[(*count)++] = value_get_address(value);
}

/* A new object depends on every object in the arguments of the verb that created it. */
static struct tracked_object describe_new_object(const struct call *call)
{
	struct tracked_object entry = make_object_key(&call->result);
	struct member_iterator iterator = member_iterator_create(&call->result, 0);
	struct value member;
	size_t count = 0;

	if (member_iterator_next(&iterator, &member)) {
		entry.id_name = member.name;
		entry.id_is_hex = member.format == AS_HEX;
		entry.id = value_get_integer(&member);
	}
	for (const struct value *arg = call->args; arg->name; arg++) {
		add_dependency(&entry, &count, arg);
		if (format_is_struct(arg->format))
			for (iterator = member_iterator_create(arg, 0);
			     member_iterator_next(&iterator, &member);)
				add_dependency(&entry, &count, &member);
	}
	return entry;
}

static void insert_object_copy(struct object_tracker *tracker, struct tracked_object entry)
{
	struct tracked_object *copy = malloc(sizeof(*copy));

	if (tracker && copy) {
		*copy = entry;
		insert_object(tracker, copy);
	} else {
		free(copy);
	}
}

static void update_mr_pd(struct object_tracker *tracker, const struct call *call)
{
	struct tracked_object key = make_object_key(call->args),
			      *mr_entry = remove_object(tracker, &key);

	if (mr_entry) {
		mr_entry->dependencies[0] = call_get_pointer(call, "pd");
		insert_object(tracker, mr_entry);
	}
}

void object_tracker_end_call(struct call *call)
{
	struct tracked_object key;

	if (call->err) {
		if (call->pending_destroy)
			insert_object(get_tracker(call->context), call->pending_destroy);
	} else if (call->pending_destroy) {
		free(call->pending_destroy);
	} else if (format_is_object(call->result.format)) {
		insert_object_copy(get_tracker(call->context), describe_new_object(call));
	} else if (call_is_verb(call, "attach_mcast")) {
		insert_object_copy(get_tracker(call->context), make_mcast_attachment(call));
	} else if (call_is_verb(call, "detach_mcast")) {
		key = make_mcast_attachment(call);
		free(remove_object(get_tracker(call->context), &key));
	} else if (call_is_verb(call, "rereg_mr") &&
		   call_get_integer(call, "flags") & IBV_REREG_MR_CHANGE_PD) {
		update_mr_pd(get_tracker(call->context), call);
	}
}

size_t object_tracker_get_count(struct ibv_context *context, enum format kind)
{
	struct object_tracker *tracker = get_tracker(context);
	size_t count;

	if (!tracker)
		return 0;
	pthread_mutex_lock(&tracker->lock);
	count = tracker->counts[kind];
	pthread_mutex_unlock(&tracker->lock);
	return count;
}

struct dependents {
	const void *object;
	struct {
		size_t count;
		const struct tracked_object *listed[MAX_LISTED_OBJECTS];
	} kinds[AS_comp_cntr + 1];
};

static void collect_dependent(const void *node, VISIT visit_order, void *arg)
{
	const struct tracked_object *entry = *(struct tracked_object *const *)node;
	struct dependents *dependents = arg;
	size_t *count = &dependents->kinds[entry->kind].count;

	for (size_t i = 0;
	     (visit_order == postorder || visit_order == leaf) && i < MAX_DEPENDENCIES; i++) {
		if (entry->dependencies[i] != dependents->object)
			continue;
		if (*count < MAX_LISTED_OBJECTS)
			dependents->kinds[entry->kind].listed[*count] = entry;
		++*count;
		return;
	}
}

static void append_object_ids(struct text *text, const struct tracked_object *const *listed,
			      size_t count)
{
	if (!listed[0]->id_name && listed[0]->kind != AS_GID)
		return;
	text_append_format(text, " (%s ", listed[0]->id_name ?: "GID");
	for (size_t i = 0; i < MIN(count, MAX_LISTED_OBJECTS); i++) {
		text_append(text, i ? ", " : "");
		if (listed[i]->kind == AS_GID)
			text_append(text, format_gid(&listed[i]->mgid).text);
		else
			text_append_format(text, listed[i]->id_is_hex ? "%#" PRIx64 : "%" PRIu64,
					   listed[i]->id);
	}
	text_append(text, count > MAX_LISTED_OBJECTS ? ", ...)" : ")");
}

bool object_tracker_list_dependents(struct ibv_context *context, const void *object,
				    struct text *text)
{
	struct object_tracker *tracker = get_tracker(context);
	struct dependents dependents = { object };
	bool has_dependents = false;

	if (!tracker)
		return false;
	pthread_mutex_lock(&tracker->lock);
	twalk_r(tracker->tree, collect_dependent, &dependents);
	for (size_t kind = 0; kind < ARRAY_SIZE(dependents.kinds); kind++) {
		size_t count = dependents.kinds[kind].count;

		if (!count)
			continue;
		text_append_format(text, "%s%zu %s%s", has_dependents ? ", " : "", count,
				   type_names[kind] ?: "other object", count > 1 ? "s" : "");
		append_object_ids(text, dependents.kinds[kind].listed, count);
		has_dependents = true;
	}
	pthread_mutex_unlock(&tracker->lock);
	return has_dependents;
}
