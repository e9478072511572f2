/* The well-known symbols, and their names in each BIF version. */
#ifndef BIF_SYMBOL_KINDS_H
#define BIF_SYMBOL_KINDS_H

#include "bif/bif.h"

enum symbol_kind {
	/* One for the program. */
	SYMBOL_COMPILE_OPTIONS,
	SYMBOL_LINK_OPTIONS,
	SYMBOL_PRODUCER,
	SYMBOL_BRIG,
	SYMBOL_LOADER_MAP,
	SYMBOL_LOWERED, /* ours: the CG stage, as linked and optimised bitcode */
	SYMBOL_STATISTICS,
	SYMBOL_HEADER_LIST, /* ours: the result of -MD */
	/* One for each kernel. */
	SYMBOL_METADATA,
	SYMBOL_GPU_CODE,
	SYMBOL_ISA_METADATA,
	SYMBOL_LISTING,
	SYMBOL_HEADER,
	SYMBOL_AMDIL_TEXT,
	SYMBOL_AMDIL_BINARY,
	SYMBOL_FUNCTION_METADATA,
	SYMBOL_HSAIL_TEXT,
	SYMBOL_CPU_METADATA,
	SYMBOL_CPU_KERNEL,
	SYMBOL_CPU_STUB,
	SYMBOL_NONE
};

/* "k", given that, "__OpenCL_k_kernel" or "&__OpenCL_k_kernel". */
struct span kernel_undecorate_name(struct span name);

/* `kernel` is an undecorated name, and is ignored by the kinds of the whole program. */
struct bif_symbol *symbol_kind_find(const struct bif *bif, enum symbol_kind kind,
				    struct span kernel);
acl_error symbol_kind_set(struct bif *bif, enum symbol_kind kind, struct span kernel,
			  struct span bytes);

/* The first symbol of this kind, for any kernel. */
struct bif_symbol *symbol_kind_find_first(const struct bif *bif, enum symbol_kind kind);
/* The first one after `previous`. Programs in an AMD language are in the order of storing. */
struct bif_symbol *symbol_kind_find_next(const struct bif *bif, enum symbol_kind kind,
					 const struct bif_symbol *previous);
/* The undecorated name of the kernel that `symbol`, which is of that kind, belongs to. */
struct span symbol_kind_get_kernel(const struct bif *bif, enum symbol_kind kind,
				   const struct bif_symbol *symbol);
void symbol_kind_remove_all(struct bif *bif, enum symbol_kind kind);

/* The symbol of that name, or the one that has the same kind in this version of the file. */
struct bif_symbol *symbol_kind_find_by_name(const struct bif *bif, aclSections id,
					    const char *name);

/* Iterates over the undecorated names of the kernels. */
struct kernel_cursor {
	const struct bif_symbol *symbol;
	struct span name;
};
bool bif_next_kernel(const struct bif *bif, struct kernel_cursor *cursor);

/* A copy in another revision. */
acl_error bif_convert(const struct bif *bif, aclBIFVersion version, struct bif **copy);

#endif
