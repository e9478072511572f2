/* Renames builtins whose mangled names contain address spaces. */
#ifndef WORKER_LLVM_BUILTIN_NAMES_H
#define WORKER_LLVM_BUILTIN_NAMES_H

#include <llvm-c/Types.h>

#include "worker/llvm/mangling.h"

/*
 * If another function has `name`, that one takes over the uses of a declaration, and a definition
 * keeps its own name.
 */
void function_rename(LLVMValueRef function, const char *name);

/* Mangles the name of `function` again with `spaces`, if it is mangled like a builtin's. */
void function_map_mangled_spaces(LLVMValueRef function, mangled_spaces spaces);

/* Earlier versions of clang mangle AMDGPU's generic pointers as "PU3AS0", and clang 22 as "P". */
void module_update_generic_mangling(LLVMModuleRef module);

#endif
