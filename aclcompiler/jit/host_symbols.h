/* The functions and instruction sets that the host process provides to loaded code. */
#ifndef JIT_HOST_SYMBOLS_H
#define JIT_HOST_SYMBOLS_H

#include "base/bytes.h"

/* Returns the address of a function that compiled code may call, or 0. */
uintptr_t jit_find_host_function(const char *name);

/* Whether the host supports the instructions of the processor that LLVM calls `name`. */
bool jit_is_processor_supported(struct span name);

#endif
