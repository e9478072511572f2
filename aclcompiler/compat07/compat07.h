/* From the 0.7 interface's objects to the current ones, and back. */
#ifndef COMPAT07_COMPAT07_H
#define COMPAT07_COMPAT07_H

#include "acl/acl.h"
#include "acl/ocl.h"

/* Returns null for an invalid handle. */
aclCompiler *compat07_get_compiler(oclCompiler *cl);
/* The binary first takes on the target and capabilities that the caller has put in the handle. */
aclBinary *compat07_get_binary(const oclElf *elf);

/* Takes over `bin`, which may be null. */
oclElf *compat07_wrap(aclBinary *bin);

/* Ends each call that may write a log. Returns whether `err` is success. */
bool compat07_finish(oclCompiler *cl, acl_error err);

aclTargetInfo compat07_convert_target(const oclTargetInfo *target);
oclTargetInfo compat07_make_old_target(aclTargetInfo target);

#endif
