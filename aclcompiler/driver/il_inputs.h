/* Finds HSAIL and AMDIL in a container, where each kernel may have a program of its own. */
#ifndef DRIVER_IL_INPUTS_H
#define DRIVER_IL_INPUTS_H

#include "protocol/representation.h"

/* Appends a struct span to `inputs` for each distinct program in `language`. */
void il_gather_inputs(const struct bif *bif, enum representation language, struct buffer *inputs);

/* Of the stored languages that lead to `goal`, returns the one stored last, or REPR_NONE. */
enum representation il_find_newest(const struct bif *bif, enum representation goal);

/* Whether the container has been compiled, and `language` was stored after that. */
bool il_is_newer_than_compile(const struct bif *bif, enum representation language);

/* Returns REPR_HSAIL or REPR_BRIG, whichever was stored last, or REPR_NONE. */
enum representation il_find_newest_hsail(const struct bif *bif);

#endif
