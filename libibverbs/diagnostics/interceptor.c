#include "diagnostics/interceptor.h"

#include "provider/abi_layout.h"

#include <stdlib.h>

/* Returns the context pointer at `offset` in `object`, an operation's first argument. */
static struct ibv_context *get_object_context(const void *object, size_t offset)
{
	return *(struct ibv_context *const *)((const char *)object + offset);
}

// clang-format off
#define GET_CONTEXT(x) _Generic((x),                                                               \
	struct ibv_context *: (struct ibv_context *)(x),                                           \
	struct ibv_buf *: ((struct ibv_buf *)(x))->pd->context,                                    \
	struct ibv_flow *: get_object_context(x, offsetof(struct ibv_flow, context)),              \
	default: get_object_context(x, 0))
// clang-format on

/* Returns the name of the verb that calls the operation `op`. */
static inline const char *get_verb_name(const char *op)
{
	if (!strcmp(op, "free_context"))
		return "close_device";
	if (!strcmp(op, "async_event"))
		return "get_async_event";
	if (!strcmp(op, "query_device_ex"))
		return "query_device";
	return strcmp(op, "query_rt_values") ? op : "query_rt_values_ex";
}

static inline bool is_query_verb(const char *verb)
{
	return !strncmp(verb, "query_", strlen("query_")) || !strncmp(verb, "get_", strlen("get_"));
}

/* Returns true if a query verb's argument of this `format` is an output parameter. */
static inline bool is_output_format(enum format format)
{
	return format_is_struct(format) || format == AS_U32 || format == AS_U64;
}

#define PARAMETER_NAME(type, name) name
#define FIRST_PARAMETER_NAME(first, ...) PARAMETER_NAME first
#define ARGUMENT(type, name) \
	VALUE(name, DEDUCE_FORMAT(name), is_query &&is_output_format(DEDUCE_FORMAT(name)))
#define OP(first_release, type, name, slot, default_result, ...)                                   \
	__attribute__((cold)) static type intercept_##name(MAP_PARAMETERS(PARAMETER, __VA_ARGS__)) \
	{                                                                                          \
		struct ibv_context *owner = GET_CONTEXT(FIRST_PARAMETER_NAME(__VA_ARGS__));        \
		auto provider_op = get_context_private(owner)->interceptor->provider_ops.name;     \
		const bool is_query = is_query_verb(get_verb_name(#name));                         \
                                                                                                   \
		return CALL((get_verb_name(#name), owner,                                          \
			     .unsupported = provider_op == default_ops.name),                      \
			    provider_op(MAP_PARAMETERS(PARAMETER_NAME, __VA_ARGS__)),              \
			    MAP_PARAMETERS(ARGUMENT, __VA_ARGS__));                                \
	}
#include "provider/ops.def"
#undef OP

static void free_intercepted_context(struct ibv_context *context)
{
	struct interceptor *interceptor = get_context_private(context)->interceptor;

	intercept_free_context(context);
	object_tracker_destroy(&interceptor->tracker);
	free(interceptor);
}

/* Data path operations are not intercepted: ops_install() skips NULL entries. */
static void exclude_data_path(struct provider_ops *ops)
{
	ops->post_send = nullptr;
	ops->post_recv = nullptr;
	ops->post_srq_recv = nullptr;
	ops->post_srq_ops = nullptr;
	ops->bind_mw = nullptr;
	ops->poll_cq = nullptr;
	ops->req_notify_cq = nullptr;
	ops->cq_event = nullptr;
	ops->read_comp_cntr = ops->read_err_comp_cntr = nullptr;
	ops->inc_comp_cntr = ops->inc_err_comp_cntr = nullptr;
	ops->set_comp_cntr = ops->set_err_comp_cntr = nullptr;
}

void interceptor_attach(struct ibv_context *context)
{
	struct interceptor *interceptor =
		call_get_intercept_flags() ? malloc(sizeof(*interceptor)) : nullptr;
	struct provider_ops wrapper_ops;

	if (!interceptor)
		return;
	interceptor->provider_ops = *get_provider_ops(context);
	object_tracker_init(&interceptor->tracker);
	get_context_private(context)->interceptor = interceptor;
#define OP(first_release, type, name, ...) wrapper_ops.name = intercept_##name;
#include "provider/ops.def"
#undef OP
	wrapper_ops.free_context = free_intercepted_context;
	exclude_data_path(&wrapper_ops);
	ops_install(context, &wrapper_ops, RELEASE_NEWEST);
}
