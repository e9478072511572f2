/* Each kernel's AMDIL may be text or tokens, and needs the container's constant data. */
#ifndef DRIVER_AMDIL_INPUTS_H
#define DRIVER_AMDIL_INPUTS_H

#include "protocol/representation.h"

/*
 * Appends a struct span to `inputs` for each program in `language`, and for each other kernel's
 * program in the other encoding. Only tokens contain a NUL. `copies` owns the bytes.
 */
acl_error amdil_gather_inputs(const struct bif *bif, enum representation language,
			      struct pool *copies, struct buffer *inputs);

#endif
