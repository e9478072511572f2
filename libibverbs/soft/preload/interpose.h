/*
 * Definitions of libc's functions that call the next definition. They have C names of their own,
 * because libc's headers redirect the real names and declare their pointers non-null.
 */
#ifndef SOFT_PRELOAD_INTERPOSE_H
#define SOFT_PRELOAD_INTERPOSE_H

#include <dlfcn.h>
#include <stdatomic.h>

#ifndef FIND_NEXT_SYMBOL
#define FIND_NEXT_SYMBOL(name) dlsym(RTLD_NEXT, name)
#endif

/*
 * Starts the definition of the exported function `name`, in which get_next_NAME() returns the next
 * definition. A constructor looks that up, because dlsym() is not async-signal-safe; an earlier
 * constructor of another library may get there first.
 */
#define INTERPOSE(type, name, parameters)                                                \
	[[gnu::visibility("default")]] type interposed_##name parameters __asm__(#name); \
	static typeof(interposed_##name) *get_next_##name(void)                          \
	{                                                                                \
		static void *_Atomic next;                                               \
                                                                                         \
		if (!next)                                                               \
			next = FIND_NEXT_SYMBOL(#name);                                  \
		return (typeof(interposed_##name) *)next;                                \
	}                                                                                \
	[[gnu::constructor]] static void resolve_next_##name(void)                       \
	{                                                                                \
		get_next_##name();                                                       \
	}                                                                                \
	type interposed_##name parameters

#endif
