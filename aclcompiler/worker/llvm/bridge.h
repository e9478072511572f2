/* The parts of clang, lld and LLVM that have no C API. */
#ifndef WORKER_LLVM_BRIDGE_H
#define WORKER_LLVM_BRIDGE_H

#include <llvm-c/Types.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct clang_job {
	const char *const *argv; /* driver arguments; -E selects the preprocessor */
	size_t argc;
	const char *source; /* replaces the contents of the input file that `argv` names */
	size_t source_size;
	const char *header_path, *header; /* a file that exists only for clang, and its text */
	LLVMContextRef context;		  /* null to check the syntax only */
	LLVMModuleRef module;		  /* output, owned by `context` */
	char *log;			  /* output, which the caller frees */
};

/* Reports each file lookup to the dependency tracker. Returns false if clang reported an error. */
bool bridge_run_clang(struct clang_job *job);

/* Writes diagnostics to stderr. Returns false if the link failed. */
bool bridge_run_lld(const char *const *argv, size_t argc);

/* Maps a pointer or target extension type. */
typedef LLVMTypeRef leaf_type_mapper(LLVMTypeRef type, void *state);

/* Applies `map_leaf` to the type of every value in `module`, and so moves global variables too. */
void bridge_remap_types(LLVMModuleRef module, leaf_type_mapper *map_leaf, void *state);

LLVMMetadataRef bridge_create_distinct_node(LLVMContextRef context, LLVMMetadataRef *operands,
					    size_t count);

typedef void line_visitor(void *state, uint64_t address, const char *path, unsigned line);

/* Visits the DWARF line table of the ELF file `data`, for `size` bytes of code at `address`. */
void bridge_visit_line_table(const char *data, size_t data_size, uint64_t address, uint64_t size,
			     line_visitor *visit, void *state);

/*
 * Returns a new module with copies of `function` and of everything that it references. It has the
 * named metadata of the original, apart from nodes that list functions.
 */
LLVMModuleRef bridge_extract_function(LLVMValueRef function);

#ifdef __cplusplus
}
#endif

#endif
