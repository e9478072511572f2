/* Resolves symbols and applies relocations, in an image that is loaded and still writable. */
#ifndef JIT_LINK_H
#define JIT_LINK_H

#include "jit/image.h"

acl_error jit_link(struct jit_image *image, struct buffer *log);

/* Returns null if `symbol` is not in a loaded section. */
char *jit_get_symbol_address(const struct jit_image *image, const Elf64_Sym *symbol);

/* Logs `reason`, and returns ACL_ELF_ERROR. */
acl_error jit_reject_object(struct buffer *log, const char *reason);

#endif
