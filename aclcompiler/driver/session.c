#include "driver/session.h"

#include <pthread.h>

#include "driver/cache_settings.h"
#include "driver/graph.h"

constexpr unsigned int MAX_INPUT_SIZE = 256u << 20;

acl_error session_fail(struct session *session, acl_error err, const char *format, ...)
{
	va_list args;

	buffer_addf(&session->log, "error: ");
	va_start(args, format);
	buffer_vaddf(&session->log, format, args);
	va_end(args);
	buffer_addf(&session->log, "\n");
	return err;
}

static acl_error encode_task(struct session *session, const struct request *request,
			     struct buffer *out)
{
	struct task task = {
		.version = VERSION,
		.kind = request->kind,
		.arch = request->target.arch_id,
		.chip = request->target.chip_id,
		.wide = request->wide,
		.from = request->from,
		.to = request->to,
		.keep = request->keep,
		.route = request->route,
	};
	uint64_t total = 0;

	for (size_t i = 0; i < request->input_count; i++)
		total += request->inputs[i].size;
	if (total > MAX_INPUT_SIZE)
		return session_fail(session, ACL_INVALID_ARG, "the input is larger than %u MiB",
				    MAX_INPUT_SIZE >> 20);
	buffer_add_frame(out, SPAN_OF(task));
	buffer_add_frame(out, request->options);
	for (size_t i = 0; i < request->input_count; i++)
		buffer_add_frame(out, request->inputs[i]);
	return buffer_get_error(out);
}

/* The error for a task that ended the worker. */
static acl_error get_crash_error(const struct request *request)
{
	if (request->kind != TASK_COMPILE)
		return ACL_ERROR;
	if (graph_is_ancestor(REPR_IR, representation_from_type(request->to)))
		return ACL_CODEGEN_ERROR;
	return request->route.nodes[0] == REPR_SOURCE ? ACL_FRONTEND_FAILURE : ACL_INVALID_BITCODE;
}

static acl_error run_in_worker(struct session *session, const struct cache *cache,
			       const struct request *request, struct span task,
			       struct buffer *output)
{
	size_t log_start = session->log.size;
	struct buffer reply = {};
	acl_error err = worker_run(&session->worker, cache, task, &reply, &session->log);
	struct span rest = buffer_get_span(&reply);
	struct cached_result result = { .log = span_skip(buffer_get_span(&session->log),
							 log_start) };

	if (err == ACL_ERROR)
		err = get_crash_error(request);
	else if (!err)
		err = span_read_le(span_take_frame(&rest), 0, sizeof(acl_error));
	result.output = span_take_frame(&rest);
	result.dependencies = span_take_frame(&rest);
	if (!err && !session->log.failed) {
		buffer_add(output, result.output);
		cache_store(cache, task, &result);
	}
	buffer_free(&reply);
	return err;
}

acl_error session_run(struct session *session, const struct request *request, struct buffer *output)
{
	struct buffer task = {}, entry = {};
	acl_error err = encode_task(session, request, &task);
	struct cached_result result;
	struct cache cache;
	int cancel_state;

	/* Cancellation would leave the compiler locked and the scratch directory in place. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	cache_read_settings(&cache);
	if (!err && cache_find(&cache, buffer_get_span(&task), &entry, &result)) {
		buffer_add(&session->log, result.log);
		buffer_add(output, result.output);
	} else if (!err) {
		err = run_in_worker(session, &cache, request, buffer_get_span(&task), output);
	}
	buffer_free(&entry);
	buffer_free(&task);
	pthread_setcancelstate(cancel_state, nullptr);
	return err ?: buffer_get_error(&session->log) ?: buffer_get_error(output);
}
