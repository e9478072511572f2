/* The representations of a program in a container, addressed by aclType. */
#ifndef DRIVER_REPRESENTATION_H
#define DRIVER_REPRESENTATION_H

#include "driver/session.h"

/* `name` is a kernel's undecorated name or a null span. Only AMDIL, HSAIL text and ISA are kept by
 * kernel. */
acl_error representation_store(struct bif *bif, aclType type, struct span name, struct span bytes);

/* Returns a borrowed copy of the stored bytes. If only its counterpart in text or binary is there,
 * that is converted. */
acl_error representation_retrieve(struct session *session, struct bif *bif, aclType type,
				  struct span name, struct span *bytes);

/* The text that is stored for the kernel `name`, or else that of the whole program, or null. */
struct bif_symbol *representation_find_hsail_text(const struct bif *bif, struct span name);

/* Stores the counterpart of the stored `type`. */
acl_error representation_convert(struct session *session, struct bif *bif, aclType type,
				 struct span name);

#endif
