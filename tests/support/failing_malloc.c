#include "failing_malloc.h"

#include <errno.h>
#include <stdlib.h>

/* Selects the sanitizer's allocator if one is linked, otherwise libc's. */
#define REAL_ALLOCATOR(function) \
	(__interceptor_##function ? __interceptor_##function : __libc_##function)
#define DECLARE_REAL_ALLOCATOR(function, ...)                              \
	void *__interceptor_##function(__VA_ARGS__) __attribute__((weak)); \
	void *__libc_##function(__VA_ARGS__)

/* The allocator functions can run before the sanitizer runtime is initialized. */
#ifdef __clang__
#define UNINSTRUMENTED __attribute__((disable_sanitizer_instrumentation, no_sanitize("coverage")))
#else
#define UNINSTRUMENTED
#endif

DECLARE_REAL_ALLOCATOR(malloc, size_t);
DECLARE_REAL_ALLOCATOR(calloc, size_t, size_t);
DECLARE_REAL_ALLOCATOR(realloc, void *, size_t);
DECLARE_REAL_ALLOCATOR(memalign, size_t, size_t);

static thread_local long allocations_until_failure;
static thread_local bool failure_injected;

void inject_alloc_failure(long count)
{
	allocations_until_failure = count + 1;
	failure_injected = false;
}

bool cancel_alloc_failure(void)
{
	allocations_until_failure = 0;
	return failure_injected;
}

UNINSTRUMENTED static bool should_fail_allocation(void)
{
	if (!allocations_until_failure || --allocations_until_failure)
		return false;
	errno = ENOMEM;
	return failure_injected = true;
}

UNINSTRUMENTED void *malloc(size_t size)
{
	return should_fail_allocation() ? nullptr : REAL_ALLOCATOR(malloc)(size);
}

UNINSTRUMENTED void *calloc(size_t count, size_t size)
{
	return should_fail_allocation() ? nullptr : REAL_ALLOCATOR(calloc)(count, size);
}

UNINSTRUMENTED void *realloc(void *memory, size_t size)
{
	return should_fail_allocation() ? nullptr : REAL_ALLOCATOR(realloc)(memory, size);
}

UNINSTRUMENTED void *aligned_alloc(size_t alignment, size_t size)
{
	return should_fail_allocation() ? nullptr : REAL_ALLOCATOR(memalign)(alignment, size);
}

/*
 * LeakSanitizer ignores the dynamic loader's allocations only if the loader is the direct caller.
 */
const char *__lsan_default_suppressions(void)
{
	return "leak:_dl_map_object_deps";
}
