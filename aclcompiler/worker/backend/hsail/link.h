/* Joins the text of HSAIL modules into one module. It does not use LLVM. */
#ifndef WORKER_BACKEND_HSAIL_LINK_H
#define WORKER_BACKEND_HSAIL_LINK_H

#include "base/bytes.h"

/*
 * Each frame of `modules` is one module. A symbol with module linkage is renamed if another module
 * declares the same name. On failure, `error` has the reason.
 */
acl_error hsail_join_modules(struct span modules, struct buffer *output, struct buffer *error);

#endif
