#include "diagnostics/call.h"

#include "diagnostics/diagnose.h"
#include "diagnostics/object_tracker.h"
#include "diagnostics/trace.h"

#include <internal/diagnosis.h>

atomic_int intercept_flags = INTERCEPT_UNINITIALIZED;

/* The number of nested verb calls in this thread. */
static thread_local unsigned int nesting_depth;

static void read_settings(void)
{
	const char *file = setting_get_text("UNDERSTUDY_TRACE");
	int saved_errno = errno;

	intercept_flags = (diagnosis_is_enabled() ? INTERCEPT_EXPLAIN : 0) |
			  (file && trace_open(file) ? INTERCEPT_TRACE : 0);
	errno = saved_errno;
}

int call_get_intercept_flags(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_settings);
	return intercept_flags;
}

void call_begin(struct call *call)
{
	int saved_errno = errno, flags = call_get_intercept_flags();

	if (nesting_depth++)
		return;
	if (flags & INTERCEPT_EXPLAIN)
		object_tracker_begin_call(call);
	if (flags & INTERCEPT_TRACE)
		trace_begin(call);
	errno = saved_errno;
}

/* These verbs return a positive value on success. For all others it is an errno value. */
static bool returns_value(const struct call *call)
{
	return call_is_verb(call, "query_qp_data_in_order") ||
	       call_is_verb(call, "dm_export_dmabuf_fd") || call_is_verb(call, "query_gid_table") ||
	       call_is_verb(call, "get_pkey_index");
}

static int get_call_error(const struct call *call, int last_errno)
{
	int64_t result = call->result.size ? (int64_t)value_get_integer(&call->result) : 0;
	/* A provider may fail without setting errno. */
	int errno_value = last_errno ?: EPROTO;

	if (call->result.is_pointer)
		return result ? 0 : errno_value;
	if (result < 0)
		return result == -1 ? errno_value : -result;
	return result && !returns_value(call) ? result : 0;
}

/* Diagnoses and traces `call`, with thread cancellation disabled. */
static void report_call(struct call *call, int flags)
{
	int64_t duration_ns = trace_get_elapsed_ns(call);
	struct diagnosis diagnosis;
	bool is_diagnosed;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	is_diagnosed = call->err && flags & INTERCEPT_EXPLAIN && diagnose_call(call, &diagnosis);
	trace_end(call, duration_ns, is_diagnosed ? &diagnosis : nullptr);
	pthread_setcancelstate(cancel_state, nullptr);
}

void call_end(struct call *call)
{
	int saved_errno = errno, flags = intercept_flags;

	if (nesting_depth == 1) {
		call->err = get_call_error(call, saved_errno);
		if (flags & INTERCEPT_EXPLAIN)
			object_tracker_end_call(call);
		/* Test call->line, not `flags`: another thread may have disabled tracing. */
		if (call->err || call->line.json.out)
			report_call(call, flags);
	}
	nesting_depth--;
	errno = saved_errno;
}

const struct value *call_find_argument(const struct call *call, const char *name)
{
	for (const struct value *arg = call->args; arg->name; arg++)
		if (!strcmp(arg->name, name))
			return arg;
	return nullptr;
}

uint64_t call_get_integer(const struct call *call, const char *name)
{
	const struct value *arg = call_find_argument(call, name);

	return arg ? value_get_integer(arg) : 0;
}

void *call_get_pointer(const struct call *call, const char *name)
{
	return (void *)(uintptr_t)call_get_integer(call, name);
}

struct ibv_device *call_get_device(const struct call *call)
{
	return call->context ? call->context->device : call_get_pointer(call, "device");
}
