/* The builtin functions of OpenCL C, from PoCL's library for x86-64. */
#ifndef WORKER_BACKEND_X86_BUILTINS_H
#define WORKER_BACKEND_X86_BUILTINS_H

#include "worker/backend/x86/ir.h"

/* Links the builtins that the module calls, except barriers and work-item builtins. */
acl_error builtins_link_library(struct job *job, const struct ir *ir);

/* Logs each symbol that neither the optimised module nor the loader defines, and then fails. */
acl_error builtins_check_undefined(const struct job *job);

#endif
