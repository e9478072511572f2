#include "diagnostics/trace.h"

#include "diagnostics/gid_text.h"
#include "internal/descriptor.h"
#include "internal/write.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static struct owned_fd trace_file;

bool trace_open(const char *file)
{
	/* Mode 0600, because the trace contains addresses and rkeys. */
	trace_file = owned_fd_adopt(
		open(file, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0600));
	if (trace_file.fd >= 0)
		return true;
	fprintf(stderr, "understudy: cannot open the UNDERSTUDY_TRACE file %s: %s\n", file,
		strerrordesc_np(errno));
	return false;
}

static void stop_tracing(const char *reason)
{
	if (atomic_fetch_and(&intercept_flags, ~INTERCEPT_TRACE) & INTERCEPT_TRACE)
		fprintf(stderr, "understudy: tracing stopped: %s\n", reason);
}

/* A single O_APPEND write keeps the lines of different threads and processes from interleaving. */
static void append_line(const char *line, size_t length)
{
	int err;

	if (!owned_fd_is_valid(&trace_file)) {
		stop_tracing("the program has closed the trace file descriptor");
		return;
	}
	err = write_all(trace_file.fd, line, length);
	if (err)
		stop_tracing(strerrordesc_np(err));
}

static void write_value(struct json *json, const char *key, struct value value, uint64_t mask);

static void write_members(struct json *json, const struct value *parent, uint64_t mask)
{
	struct member_iterator iterator = member_iterator_create(parent, mask);

	for (struct value member; member_iterator_next(&iterator, &member);)
		write_value(json, member.name, member, UINT64_MAX);
}

static void write_integer(struct json *json, const char *key, const struct value *value)
{
	uint64_t number = value_get_integer(value);
	const char *name = get_constant_name(value->format, number);
	char flags[768];

	if (format_is_flags(value->format)) {
		struct text out = text_wrap_buffer(flags, sizeof(flags));

		text_append_flags(&out, value->format, number);
		json_write_string(json, key, flags);
	} else if (name) {
		json_write_string(json, key, name);
	} else if (value->is_pointer || value->format == AS_HEX) {
		json_write_literal(json, key, "\"0x%" PRIx64 "\"", number);
	} else if (value->format == AS_SIGNED) {
		json_write_literal(json, key, "%" PRId64, (int64_t)number);
	} else {
		json_write_literal(json, key, "%" PRIu64, number);
	}
}

static void write_value(struct json *json, const char *key, struct value value, uint64_t mask)
{
	const void *target = value_get_address(&value);
	const uint8_t *byte = target;

	if (!target) {
		json_write_string(json, key, nullptr);
	} else if (format_is_struct(value.format)) {
		json_begin_container(json, key, '{');
		write_members(json, &value, mask);
		json_end_container(json, '}');
	} else if (value.format == AS_DEVICE_LIST) {
		json_begin_container(json, key, '[');
		for (struct ibv_device *const *device = target; *device; device++)
			json_write_string(json, nullptr, (*device)->name);
		json_end_container(json, ']');
	} else if (value.format == AS_DEVICE) {
		json_write_string(json, key, ((const struct ibv_device *)target)->name);
	} else if (value.format == AS_GID) {
		json_write_string(json, key, format_gid(target).text);
	} else if (value.format == AS_PKEY) {
		json_write_literal(json, key, "\"0x%02x%02x\"", byte[0], byte[1]);
	} else if (value.format == AS_MAC) {
		json_write_literal(json, key, "\"%02x:%02x:%02x:%02x:%02x:%02x\"", byte[0], byte[1],
				   byte[2], byte[3], byte[4], byte[5]);
	} else if (value.is_output && value.format == AS_U32) {
		json_write_literal(json, key, "%" PRIu32, *(const uint32_t *)target);
	} else if (value.is_output && value.format == AS_U64) {
		json_write_literal(json, key, "%" PRIu64, *(const uint64_t *)target);
	} else {
		write_integer(json, key, &value);
	}
}

/* Selects the format by parameter name where the C type is a generic integer. */
static enum format get_argument_format(const struct call *call, const struct value *arg)
{
	if (!strcmp(arg->name, "attr_mask"))
		return call_find_argument(call, "qp") ? AS_qp_mask : AS_srq_mask;
	if (!strcmp(arg->name, "access"))
		return AS_access;
	return strcmp(arg->name, "iova") ? arg->format : AS_HEX;
}

static void write_arguments(struct call *call, bool outputs)
{
	const struct value *mask = call_find_argument(call, "attr_mask");

	for (const struct value *arg = call->args; arg->name; arg++) {
		struct value formatted_arg = *arg;

		formatted_arg.format = get_argument_format(call, arg);
		if (arg->is_output == outputs)
			write_value(&call->line.json, arg->name, formatted_arg,
				    mask ? value_get_integer(mask) : UINT64_MAX);
	}
}

void trace_begin(struct call *call)
{
	struct ibv_device *device = call_get_device(call);
	struct json *json = &call->line.json;
	struct timespec now;

	json->out = open_memstream(&call->line.text, &call->line.length);
	if (!json->out)
		return;
	clock_gettime(CLOCK_REALTIME, &now);
	json_begin_container(json, nullptr, '{');
	json_write_literal(json, "time", "%jd.%06ld", (intmax_t)now.tv_sec,
			   (long)now.tv_nsec / 1000);
	json_write_literal(json, "pid", "%d", getpid());
	json_write_literal(json, "tid", "%d", gettid());
	json_write_literal(json, "verb", "\"ibv_%s\"", call->verb);
	json_write_string(json, "device", device ? device->name : nullptr);
	json_begin_container(json, "args", '{');
	write_arguments(call, false);
	json_end_container(json, '}');
	clock_gettime(CLOCK_MONOTONIC, &call->line.start_time);
}

int64_t trace_get_elapsed_ns(const struct call *call)
{
	struct timespec now;

	if (!call->line.json.out)
		return 0;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (now.tv_sec - call->line.start_time.tv_sec) * INT64_C(1000000000) + now.tv_nsec -
	       call->line.start_time.tv_nsec;
}

static void write_diagnosis(struct json *json, const struct diagnosis *diagnosis)
{
	char explanation[DIAGNOSIS_TEXT_SIZE];
	struct text output = text_wrap_buffer(explanation, sizeof(explanation));

	diagnosis_expand_template(&output, diagnosis, diagnosis->description);
	diagnosis_format_remedy(&output, diagnosis);
	json_write_string(json, "why", explanation);
	json_write_string(json, "cause", diagnosis->cause);
	json_begin_container(json, "values", '{');
	for (unsigned int i = 0; i < diagnosis->value_count; i++)
		json_write_string(json, diagnosis->values[i].name,
				  diagnosis_get_value(diagnosis, i));
	json_end_container(json, '}');
}

void trace_end(struct call *call, int64_t duration_ns, const struct diagnosis *diagnosis)
{
	struct json *json = &call->line.json;
	bool is_complete;

	if (!json->out)
		return;
	if (call->result.size)
		write_value(json, "result", call->result, 0);
	if (call->err) {
		json_write_literal(json, "errno", "%d", call->err);
		json_write_string(json, "error", strerrorname_np(call->err));
	} else {
		json_begin_container(json, "out", '{');
		write_arguments(call, true);
		if (format_is_object(call->result.format))
			write_members(json, &call->result, 0);
		json_end_container(json, '}');
	}
	if (diagnosis)
		write_diagnosis(json, diagnosis);
	json_write_literal(json, "duration_ns", "%" PRId64, duration_ns);
	fputs("}\n", json->out);
	is_complete = !ferror(json->out);
	if (!fclose(json->out) && is_complete && call->line.text)
		append_line(call->line.text, call->line.length);
	free(call->line.text);
}
