/* The symbol names of OpenCL's overloaded builtins, which follow the Itanium C++ ABI. */
#ifndef WORKER_LLVM_MANGLING_H
#define WORKER_LLVM_MANGLING_H

#include "base/bytes.h"

constexpr int MANGLED_SPACE_COUNT = 6;
constexpr int MANGLED_MAX_PARAMETERS = 16;

/* No builtin has a more complex parameter than a pointer to a qualified, atomic vector. */
struct mangled_type {
	bool is_pointer;
	unsigned address_space; /* this and the qualifiers are those of the pointee */
	bool is_volatile, is_const;
	bool is_atomic;
	unsigned vector_size; /* 0 for a scalar */
	struct span base;     /* as mangled: "f", "Dh" or "9ocl_event" */
};

struct mangled_signature {
	struct span name;
	struct mangled_type parameters[MANGLED_MAX_PARAMETERS];
	size_t parameter_count;
};

/* The vendor qualifier of each address space, such as "U3AS1". An empty one is not written. */
typedef const char *const mangled_spaces[MANGLED_SPACE_COUNT];

/* Numbered as in the symbol that was parsed. Address space 0 has no qualifier. */
extern mangled_spaces mangling_numbered_spaces;

/*
 * Parses a name from clang or from a SPIR 1.2 producer. `signature` points into `symbol`. Returns
 * false if `symbol` is not mangled like a builtin with numbered address spaces.
 */
bool mangling_parse_symbol(struct span symbol, struct mangled_signature *signature);

/* Appends the name that clang gives `signature`. */
void mangling_format_symbol(const struct mangled_signature *signature, mangled_spaces spaces,
			    struct buffer *symbol);

/* Whether `type` is an image without an access suffix, such as SPIR 1.2's "11ocl_image2d". */
bool mangling_is_spir_image(const struct mangled_type *type);

#endif
