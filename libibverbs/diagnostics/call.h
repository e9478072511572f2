/* The state of an intercepted verb call, for tracing, diagnosis and object tracking. */
#ifndef DIAGNOSTICS_CALL_H
#define DIAGNOSTICS_CALL_H

#include "diagnostics/json.h"
#include "diagnostics/reflection.h"

#include <internal/util.h>

#include <stdatomic.h>

struct call {
	const char *verb;	     /* without "ibv_" */
	struct ibv_context *context; /* or NULL; a successful call may free it */
	const struct value *args;    /* terminated by an entry with a NULL name */
	bool unsupported;	     /* the provider has no such operation */
	struct value result;	     /* size is 0 for a void verb */
	int err;

	struct tracked_object *pending_destroy;
	struct trace_line {
		struct json json;
		char *text;
		size_t length;
		struct timespec start_time;
	} line;
};

enum { INTERCEPT_EXPLAIN = 1 << 0, INTERCEPT_TRACE = 1 << 1, INTERCEPT_UNINITIALIZED = 1 << 2 };

/*
 * INTERCEPT_ flags. Zero after the first verb if UNDERSTUDY_EXPLAIN and UNDERSTUDY_TRACE are off.
 */
extern atomic_int intercept_flags;

/* Reads the settings on the first call. Returns intercept_flags. */
int call_get_intercept_flags(void);

/* Both preserve errno. Nested verb calls are not traced, diagnosed or tracked. */
void call_begin(struct call *call);
void call_end(struct call *call);

/* These return NULL or 0 if the verb has no parameter called `name`. */
const struct value *call_find_argument(const struct call *call, const char *name);
uint64_t call_get_integer(const struct call *call, const char *name);
void *call_get_pointer(const struct call *call, const char *name);

static inline bool call_is_verb(const struct call *call, const char *verb)
{
	return !strcmp(call->verb, verb);
}

/* Returns NULL if the verb has neither a context nor a device. */
struct ibv_device *call_get_device(const struct call *call);

#define VALUE(x, format, is_output) { #x, &(x), sizeof(x), format, IS_POINTER(x), is_output }
#define IN(x) VALUE(x, DEDUCE_FORMAT(x), false)
#define OUT(x) VALUE(x, DEDUCE_FORMAT(x), true)
#define OUT_AS(x, format) VALUE(x, format, true)

#define IS_VOID(expression) __builtin_types_compatible_p(typeof(expression), void)

/*
 * Evaluates `expression` between call_begin() and call_end(), and yields its value. `header` is a
 * parenthesized list of initializers for struct call.
 */
#define CALL(header, expression, ...)                                                              \
	({                                                                                         \
		const struct value args_[] = { __VA_ARGS__ __VA_OPT__(, ){ nullptr } };            \
		struct call call_ = { CALL_HEADER header, .args = args_ };                         \
		call_begin(&call_);                                                                \
		auto result_ = __builtin_choose_expr(IS_VOID(expression), ((void)(expression), 0), \
						     expression);                                  \
		if (!IS_VOID(expression))                                                          \
			call_.result = (struct value)IN(result_);                                  \
		call_end(&call_);                                                                  \
		(typeof(expression))result_;                                                       \
	})
#define CALL_HEADER(...) __VA_ARGS__

/* Intercepts a verb that is not a provider operation. Costs one branch if intercept_flags is 0. */
#define INTERCEPT_VERB(verb, context, expression, ...)                         \
	(likely(!atomic_load_explicit(&intercept_flags, memory_order_relaxed)) \
		 ? (expression)                                                \
		 : CALL((#verb, context), expression, __VA_ARGS__))

#endif
