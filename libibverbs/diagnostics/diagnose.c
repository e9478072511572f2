#include "diagnostics/diagnose.h"

#include "diagnostics/object_tracker.h"
#include "provider/context.h"
#include "sys/dso.h"

#include <execinfo.h>
#include <inttypes.h>
#include <sys/resource.h>

bool diagnose_limit(struct verb_failure *failure, const char *parameter, uint64_t value,
		    const char *limit_name, uint64_t limit)
{
	struct diagnosis *diagnosis = failure->diagnosis;

	if (!limit || value <= limit)
		return false;
	diagnosis_add_value(diagnosis, "parameter", "%s", parameter);
	diagnosis_add_detail(diagnosis, "value", "%" PRIu64, value);
	diagnosis_add_detail(diagnosis, "limit_name", "%s", limit_name);
	diagnosis_add_detail(diagnosis, "limit", "%" PRIu64, limit);
	return diagnosis_set_cause(
		diagnosis, "device_limit_exceeded",
		"{parameter} is {value}, and the device's {limit_name} is {limit}",
		"set {parameter} to at most {limit}");
}

const char *diagnose_get_provider_name(const struct verb_failure *failure)
{
	return to_verbs_device(failure->context->device)->ops->name;
}

static bool diagnose_busy_object(struct verb_failure *failure)
{
	const struct value *object = failure->call->args;
	char dependents[768];
	struct text list = text_wrap_buffer(dependents, sizeof(dependents));

	if (failure->err != EBUSY || !format_is_object(object->format))
		return false;
	if (!object_tracker_list_dependents(failure->context, value_get_address(object), &list))
		return diagnosis_set_cause(
			failure->diagnosis, "untracked_dependents",
			"the object is in use, but no tracked object of this context references it",
			"unbind its memory windows, and destroy the indirection tables, direct "
			"verbs objects and other processes' objects that reference it");
	diagnosis_add_detail(failure->diagnosis, "dependents", "%s", dependents);
	return diagnosis_set_cause(failure->diagnosis, "object_in_use",
				   "the object is still referenced by {dependents}",
				   object->format == AS_qp ? "detach or destroy those first"
							   : "destroy those first");
}

/* Other processes' objects count toward the same limits, and are not detected here. */
static bool diagnose_object_count(struct verb_failure *failure)
{
#define OBJECT_LIMIT(type)                                               \
	{                                                                \
		AS_##type, "max_" #type, failure->device_attr.max_##type \
	}
	const struct {
		enum format type;
		const char *name;
		int max_count;
	} limits[] = { OBJECT_LIMIT(pd), OBJECT_LIMIT(mr),  OBJECT_LIMIT(mw), OBJECT_LIMIT(cq),
		       OBJECT_LIMIT(qp), OBJECT_LIMIT(srq), OBJECT_LIMIT(ah) };

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		if (limits[i].type != failure->call->result.format || limits[i].max_count <= 0 ||
		    object_tracker_get_count(failure->context, limits[i].type) <
			    (size_t)limits[i].max_count)
			continue;
		diagnosis_add_value(failure->diagnosis, "limit_name", "%s", limits[i].name);
		diagnosis_add_value(failure->diagnosis, "limit", "%d", limits[i].max_count);
		return diagnosis_set_cause(
			failure->diagnosis, "object_limit_reached",
			"this context has reached the device's {limit_name} of {limit}",
			"destroy unused objects of this type");
	}
	return false;
}

/* Checks the causes that apply to every verb. `query_err` is the result of the device query. */
static bool diagnose_common_causes(struct verb_failure *failure, int query_err)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	struct rlimit file_limit;

	if (failure->err == EMFILE && !getrlimit(RLIMIT_NOFILE, &file_limit)) {
		diagnosis_add_value(diagnosis, "limit", "%ju", (uintmax_t)file_limit.rlim_cur);
		return diagnosis_set_cause(
			diagnosis, "file_limit_reached",
			"the process has reached its RLIMIT_NOFILE of {limit} open files",
			"close file descriptors, or raise the limit with \"ulimit -n\"");
	}
	if (failure->err == EIO && query_err == EIO)
		return diagnosis_set_cause(diagnosis, "device_removed",
					   "the device has been removed or reset",
					   "close the context, call ibv_get_device_list() again, "
					   "and reopen the device");
	if (failure->err == EOPNOTSUPP && failure->context && failure->call->unsupported) {
		diagnosis_add_value(diagnosis, "provider", "%s",
				    diagnose_get_provider_name(failure));
		return diagnosis_set_cause(diagnosis, "verb_unsupported",
					   "the provider {provider} does not implement this verb",
					   "avoid the verb, or use another device");
	}
	return diagnose_busy_object(failure) || diagnose_object_count(failure);
}

static const struct verb_diagnoser {
	char verb[24];
	bool (*diagnose)(struct verb_failure *failure); /* NULL if only common causes apply */
	bool is_probe; /* failures are routine, so one with an unknown cause is not reported */
} verb_diagnosers[] = {
	{ "get_device_list", diagnose_get_device_list, true },
	{ "open_device", diagnose_open_device },
	{ "query_device" },
	{ "alloc_pd" },
	{ "reg_mr", diagnose_reg_mr },
	{ "reg_mr_ex", diagnose_reg_mr_ex },
	{ "rereg_mr", diagnose_rereg_mr },
	{ "create_cq", diagnose_create_cq },
	{ "create_cq_ex", diagnose_create_cq },
	{ "resize_cq", diagnose_create_cq },
	{ "create_qp", diagnose_create_qp },
	{ "create_qp_ex", diagnose_create_qp },
	{ "create_srq", diagnose_create_srq },
	{ "create_srq_ex", diagnose_create_srq },
	{ "modify_qp", diagnose_modify_qp },
	{ "create_ah", diagnose_create_ah },
	{ "resolve_eth_l2_from_gid", diagnose_resolve_eth_l2 },
	{ "query_port", diagnose_port_query, true },
	{ "query_gid", diagnose_port_query, true },
	{ "query_gid_ex", diagnose_port_query, true },
	{ "query_pkey", diagnose_port_query, true },
};

/* The software device reports the causes that only it can know, and has no kernel log. */
static bool is_soft_device(const struct ibv_context *context)
{
	return context && !strcmp(to_verbs_device(context->device)->ops->name, "soft");
}

static bool run_verb_diagnoser(struct verb_failure *failure)
{
	for (size_t i = 0; i < ARRAY_SIZE(verb_diagnosers); i++) {
		const struct verb_diagnoser *diagnoser = &verb_diagnosers[i];

		if (!call_is_verb(failure->call, diagnoser->verb))
			continue;
		if (diagnoser->diagnose && diagnoser->diagnose(failure))
			return true;
		return !diagnoser->is_probe && !is_soft_device(failure->context) &&
		       diagnosis_set_cause(
			       failure->diagnosis, "unknown",
			       "the driver rejected the call, and the cause is unknown",
			       "check dmesg, and record the arguments with UNDERSTUDY_TRACE=FILE");
	}
	return false;
}

/* Returns whether the first caller outside this library is in an object named `prefix`*. */
static bool is_called_from(const char *prefix)
{
	const char *own_path = dso_find_path(is_called_from);
	void *frames[16];
	int frame_count = backtrace(frames, ARRAY_SIZE(frames));
	bool has_own_frame = false;

	/* A sanitizer's interceptor of backtrace() precedes this library's frames. */
	for (int i = 0; i < frame_count; i++) {
		const char *path = dso_find_path(frames[i]);

		if (path == own_path)
			has_own_frame = true;
		else if (has_own_frame)
			return !strncmp(basename(path), prefix, strlen(prefix));
	}
	return false;
}

/* librdmacm, UCX and libfabric discover a device's features by calls that they expect to fail. */
static bool is_feature_probe(const struct call *call)
{
	const struct ibv_qp_init_attr *attr;

	if (call_is_verb(call, "query_ece") || call_is_verb(call, "set_ece") ||
	    call_is_verb(call, "query_port_speed"))
		return call->err == EOPNOTSUPP;
	if (call_is_verb(call, "reg_dmabuf_mr"))
		return (int)call_get_integer(call, "fd") < 0;
	if (!call_is_verb(call, "create_qp"))
		return false;
	attr = call_get_pointer(call, "attr");
	return attr->cap.max_inline_data && attr->cap.max_send_wr == 1 &&
	       is_called_from("libfabric");
}

bool diagnose_call(const struct call *call, struct diagnosis *diagnosis)
{
	static struct reported_causes reported_causes;
	struct verb_failure failure = { call, call->context, call->err, diagnosis };
	struct ibv_device *device = call_get_device(call);
	int query_err = 0;

	/* ENODATA is the normal result for an unused entry of the GID table. */
	if (call->err == ENODATA && call_is_verb(call, "query_gid_ex"))
		return false;
	if (is_feature_probe(call))
		return false;
	if (failure.context)
		query_err =
			get_provider_ops(failure.context)
				->query_device_ex(failure.context, nullptr,
						  (struct ibv_device_attr_ex *)&failure.device_attr,
						  sizeof(failure.device_attr));
	if (query_err)
		memset(&failure.device_attr, 0, sizeof(failure.device_attr));
	*diagnosis = (struct diagnosis){ DIAGNOSIS_VERB_FAILED, call->verb, call->err };
	diagnosis_set_subject(diagnosis, device ? device->name : "");
	if (!diagnose_common_causes(&failure, query_err))
		run_verb_diagnoser(&failure);
	if (!diagnosis->cause)
		return false;
	diagnosis_report_once(&reported_causes, diagnosis);
	return true;
}
