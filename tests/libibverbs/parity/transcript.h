/*
 * The log of a test run. It contains no addresses or other nondeterministic values, so two
 * libraries with the same behaviour produce the same text.
 */
#ifndef PARITY_TRANSCRIPT_H
#define PARITY_TRANSCRIPT_H

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

/* The buffer is shared memory, so a child process's lines are preserved if it crashes. */
void transcript_open(void);
void transcript_begin(const char *scenario, int kernel_version);
void transcript_flush(void);

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);

/*
 * Logs a hex dump. A poison byte prints as "..", and a pointer into a registered region as the
 * region's name.
 */
void dump_memory(const char *label, const void *memory, size_t size);
#define DUMP_OBJECT(object) dump_memory(#object, object, sizeof(*(object)))

/* Formats `value` as a region name or in hexadecimal. The result is valid until the next call. */
const char *format_value(uint64_t value);

/*
 * Registers a named region until the end of the current step or, outside a step, of the scenario.
 */
void register_region(const char *name, const void *start, size_t size);

/* Registers a region whose offsets differ between libraries and are therefore not printed. */
void register_opaque_region(const char *name, const void *start, size_t size);

/* Registers the segments of the shared object whose file name begins with `name`. */
void register_shared_object(const char *name, bool with_offsets);

/* If true, a pointer to mapped memory outside the registered regions prints as "<address>". */
extern bool mask_addresses;

/*
 * Allocates a registered region, followed by guard bytes that detect overruns. It is filled with
 * poison, or with a pattern that is seeded by `name`.
 */
void *alloc_poisoned(const char *name, size_t size);
void *alloc_patterned(const char *name, size_t size);
void fill_pattern(const char *seed, void *memory, size_t size);
#define DECLARE_POISONED(type, name) typeof(type) *name = alloc_poisoned(#name, sizeof(type))
#define DECLARE_PATTERNED(type, name) typeof(type) *name = alloc_patterned(#name, sizeof(type))

/* Unregisters all regions and frees the memory that the functions above allocated. */
void reset_regions(void);

/* Logging is disabled inside a WITHOUT_LOGGING() block. */
extern int log_disable_count;
#define WITHOUT_LOGGING()                                                               \
	for (bool is_first_iteration = (log_disable_count++, true); is_first_iteration; \
	     is_first_iteration = false, log_disable_count--)

/* A step's block runs once for each variant. */
extern struct test_variant {
	int error;		 /* injected into the next kernel command or provider operation */
	size_t driver_data_size; /* bytes appended to each request and response */
} variant;

enum variant_count { SINGLE_VARIANT = 1, VARIANTS_WITH_ERRORS = 3, VARIANTS_WITH_DRIVER_DATA = 6 };

__attribute__((format(printf, 2, 3))) void step_begin(enum variant_count variant_count,
						      const char *format, ...);
bool step_next(void);

#define STEP(...) for (step_begin(SINGLE_VARIANT, __VA_ARGS__); step_next();)
#define STEP_WITH_ERRORS(...) for (step_begin(VARIANTS_WITH_ERRORS, __VA_ARGS__); step_next();)
#define STEP_WITH_DRIVER_DATA(...) \
	for (step_begin(VARIANTS_WITH_DRIVER_DATA, __VA_ARGS__); step_next();)

/* Returns `variant.error` and resets it to 0. */
int consume_injected_error(void);

/* Logs `result`, and also errno if the call failed and set it. */
void log_result(const char *function, intptr_t result, bool is_pointer);
#define LOG_RESULT(function, result)             \
	log_result(function, (intptr_t)(result), \
		   __builtin_classify_type(result) == __builtin_classify_type((void *)0))

#define CALL_AND_LOG(name, function, ...)                       \
	({                                                      \
		auto callee = function;                         \
		auto result = (errno = 0, callee(__VA_ARGS__)); \
		LOG_RESULT(name, result);                       \
		result;                                         \
	})

#endif
