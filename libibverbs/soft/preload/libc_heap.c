/*
 * free() and realloc(). glibc gives a large block a mapping of its own, and unmaps that with a
 * direct system call. Other allocators call the functions in libc_memory.c.
 */
#define FIND_NEXT_SYMBOL find_next_heap_function

#include "soft/preload/hooks.h"
#include "soft/preload/interpose.h"

#include <gnu/libc-version.h>
#include <malloc.h>
#include <unistd.h>

/* The symbol version of malloc(). */
#if defined(__x86_64__)
#define GLIBC_BASE_VERSION "GLIBC_2.2.5"
#elif defined(__i386__)
#define GLIBC_BASE_VERSION "GLIBC_2.0"
#elif defined(__s390x__)
#define GLIBC_BASE_VERSION "GLIBC_2.2"
#elif defined(__arm__)
#define GLIBC_BASE_VERSION "GLIBC_2.4"
#else
#define GLIBC_BASE_VERSION "GLIBC_2.17"
#endif

/* In the size field that precedes a block. */
enum { GLIBC_CHUNK_IS_MMAPPED = 2 };

static atomic_bool has_glibc_allocator;

static const void *get_object_base(const void *symbol)
{
	Dl_info info;

	return dladdr(symbol, &info) ? info.dli_fbase : nullptr;
}

static bool is_in_libc(const void *symbol)
{
	return get_object_base(symbol) == get_object_base(gnu_get_libc_version());
}

/* dlsym() skips libc_malloc_debug.so, whose symbols have no default version. */
static void *find_next_heap_function(const char *name)
{
	void *next = dlsym(RTLD_NEXT, name);

	return is_in_libc(next) ? dlvsym(RTLD_NEXT, name, GLIBC_BASE_VERSION) ?: next : next;
}

static bool has_own_mapping(const void *block)
{
	return device_hooks && has_glibc_allocator && block &&
	       ((const size_t *)block)[-1] & GLIBC_CHUNK_IS_MMAPPED;
}

/* Revokes the pages of `block` that begin at or after `offset`, or all of them if that is 0. */
static void revoke_block(void *block, size_t offset)
{
	uintptr_t start = (uintptr_t)block & -(uintptr_t)getpagesize();
	uintptr_t end = round_up_to_page((uintptr_t)block + malloc_usable_size(block));

	if (offset)
		start = round_up_to_page((uintptr_t)block + offset);
	hooks_revoke_pages(start, start < end ? end - start : 0);
}

/* dlsym() frees a pending error message, which is leaked if free() itself is being looked up. */
INTERPOSE(void, free, (void *block))
{
	[[gnu::tls_model("initial-exec")]] static thread_local volatile bool is_resolving;
	typeof(interposed_free) *next;

	if (is_resolving)
		return;
	is_resolving = true;
	next = get_next_free();
	is_resolving = false;
	if (has_own_mapping(block))
		revoke_block(block, 0);
	next(block);
}

/* A block that grows may move. One that shrinks keeps up to two words more than `size`. */
INTERPOSE(void *, realloc, (void *block, size_t size))
{
	if (has_own_mapping(block))
		revoke_block(block, size && size <= malloc_usable_size(block)
					    ? size + 2 * sizeof(size_t)
					    : 0);
	return get_next_realloc()(block, size);
}

[[gnu::constructor]] static void identify_allocator(void)
{
	has_glibc_allocator = is_in_libc(get_next_free());
}
