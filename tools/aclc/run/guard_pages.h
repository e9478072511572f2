/* Kernel buffers with guard pages. An out-of-bounds access prints the buffer's name and exits. */
#ifndef RUN_GUARD_PAGES_H
#define RUN_GUARD_PAGES_H

#include <stddef.h>

/* Returns `size` zeroed bytes, which are never freed. `name` must remain valid until exit; it is
 * null for a work-group's scratch memory. Only one thread may call it. */
void *guard_pages_allocate(const char *name, size_t size);

/* Installs the handler that reports faults. Call it before the kernel runs. */
void guard_pages_install_handler(void);

/* Exits if the kernel wrote to the padding after a buffer. Call it after the kernel has run. */
void guard_pages_check_canaries(void);

#endif
