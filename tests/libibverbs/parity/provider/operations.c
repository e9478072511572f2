/* The provider's operation table, and the recording implementation of each operation. */
#include <internal/text.h>
#include <internal/util.h>

#include "provider.h"

typedef struct copy *copy;

struct argument {
	uint64_t value;
	bool is_copy;
};

/* Logs a call of operation `name`. Returns the injected error, or 0. */
static int record_operation_call(const char *name, const struct argument *arguments, size_t count)
{
	char line[256];
	struct text text = text_wrap_buffer(line, sizeof(line));
	void *copied_argument = nullptr;
	int error = consume_injected_error();

	for (size_t i = 0; i < count; i++) {
		text_append_format(&text, " %s",
				   arguments[i].is_copy ? "(a struct)"
							: format_value(arguments[i].value));
		if (arguments[i].is_copy)
			copied_argument = (void *)(uintptr_t)arguments[i].value;
	}
	log_line("provider %s%s", name, line);
	if (provider.hook && !error)
		provider.hook(copied_argument);
	if (error)
		errno = error;
	return error;
}

#define ARGUMENT(type, x)                                                 \
	{ _Generic(x, ptr: (uintptr_t)x, copy: (uintptr_t)x, default: x), \
	  __builtin_types_compatible_p(type, copy) }
#define PARAMETER(type, x) type x

#define EACH_1(f, a) f(a, x1)
#define EACH_2(f, a, ...) f(a, x2), EACH_1(f, __VA_ARGS__)
#define EACH_3(f, a, ...) f(a, x3), EACH_2(f, __VA_ARGS__)
#define EACH_4(f, a, ...) f(a, x4), EACH_3(f, __VA_ARGS__)
#define EACH_5(f, a, ...) f(a, x5), EACH_4(f, __VA_ARGS__)
#define EACH_6(f, a, ...) f(a, x6), EACH_5(f, __VA_ARGS__)
#define SELECT_SEVENTH(a, b, c, d, e, f, g, ...) g
#define EACH(f, ...)                                                                     \
	SELECT_SEVENTH(__VA_ARGS__, EACH_6, EACH_5, EACH_4, EACH_3, EACH_2, EACH_1, )(f, \
										      __VA_ARGS__)

#define TYPE_STATUS int
#define TYPE_OBJECT void *
#define TYPE_NOTHING void
#define RESULT_STATUS(error) ((error) ?: provider.status)
#define RESULT_OBJECT(error) ((error) ? nullptr : provider.object)
#define RESULT_NOTHING(error) ((void)(error))

#define OP(since, result, name, ...)                                                     \
	static TYPE_##result recording_##name(EACH(PARAMETER, __VA_ARGS__))              \
	{                                                                                \
		const struct argument arguments[] = { EACH(ARGUMENT, __VA_ARGS__) };     \
		return RESULT_##result(                                                  \
			record_operation_call(#name, arguments, ARRAY_SIZE(arguments))); \
	}
#include "operations.def"
#undef OP

static const struct operation {
	int since;
	const char *name;
	void *recording;
} operations[] = {
#define OP(since, result, name, ...) { since, #name, recording_##name },
#include "operations.def"
};

static void *get_operation_function(const struct operation *operation, enum operations set)
{
	if (operation->since > provider.implemented_release || set == NO_OPERATIONS)
		return nullptr;
	if (set == RECORDING_OPERATIONS)
		return operation->recording;
	for (const struct named_operation *entry = kernel_operations; entry->name; entry++)
		if (!strcmp(entry->name, operation->name))
			return entry->function;
	return nullptr;
}

/* Like a real provider, installs a base table and then a second table that overrides entries. */
void operations_install(void *context, void (*free_context)(struct ibv_context *))
{
	void **table = alloc_poisoned("operations", sizeof(void * [ARRAY_SIZE(operations)]));
	size_t count = 0, free_context_index = 0;

	for (size_t i = 0; i < ARRAY_SIZE(operations); i++) {
		if (!strcmp(operations[i].name, "free_context"))
			free_context_index = count;
		if (operations[i].since <= provider.release)
			table[count++] =
				get_operation_function(&operations[i], provider.operations);
	}
	CALL_VOID(verbs_set_ops, context, table);
	memset(table, 0, count * sizeof(*table));
	table[free_context_index] = free_context;
	CALL_VOID(verbs_set_ops, context, table);
}

void operations_register_regions(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(operations); i++)
		register_region(operations[i].name, operations[i].recording, 1);
}
