/* Binding of functions to versioned names. */
#ifndef INTERNAL_ABI_H
#define INTERNAL_ABI_H

/*
 * Exports `function` as "name@NODE", or as the default version with "name@@NODE". Use it in the
 * file that defines the function. GCC's link-time optimiser understands only the attribute.
 */
#if __has_attribute(symver)
#define ABI_BIND(function, versioned) \
	extern typeof(function) function __attribute__((symver(versioned)))
#else
#define ABI_BIND(function, versioned) __asm__(".symver " #function ", " versioned)
#endif

#endif
