/* Prepares a module for inlining each kernel into its work-item function. */
#ifndef WORKER_BACKEND_X86_INLINE_SETUP_H
#define WORKER_BACKEND_X86_INLINE_SETUP_H

#include "worker/backend/x86/ir.h"

/*
 * Legalizes the program's functions, and renames them so that they collide with neither the
 * builtins nor libc. Call it before linking the builtins.
 */
void inline_setup_prepare_program(const struct ir *ir);

/*
 * Makes all functions internal and independent of the processor, and forces inlining of those that
 * call a barrier or a work-item builtin. Call it after linking the builtins.
 */
void inline_setup_prepare_functions(const struct ir *ir);

/* Fails if inlining left a barrier, a work-item builtin or a local variable outside a kernel. */
acl_error inline_setup_check_result(const struct ir *ir);

#endif
