/* Function attributes and atomic accessors for the data path. */
#ifndef SOFT_BASE_COMPILER_H
#define SOFT_BASE_COMPILER_H

#include <internal/util.h>

#include <stdatomic.h>

enum { CACHE_LINE_SIZE = 64 };

/* A FAST_PATH function inlines all its callees, except the SLOW_PATH ones. */
#define FAST_PATH __attribute__((flatten))
#define SLOW_PATH __attribute__((cold, noinline))

/* Without -mprfchw, GCC would prefetch for reading. Every x86-64 processor accepts PREFETCHW. */
static inline void prefetch_for_write(const void *address)
{
#ifdef __x86_64__
	__asm__("prefetchw (%0)" : : "r"(address));
#else
	__builtin_prefetch(address, 1);
#endif
}

#define LOAD(object) atomic_load_explicit(&(object), memory_order_acquire)
#define STORE(object, value) atomic_store_explicit(&(object), value, memory_order_release)

/* Avoids a store, and so keeps the cache line shared, if `object` already equals `value`. */
#define STORE_IF_CHANGED(object, value) \
	(unlikely(LOAD(object) != (value)) ? STORE(object, value) : (void)0)

#endif
