/*
 * Compiles BRIG with GCC 11's front end and runs its kernels on the host: an implementation of
 * HSAIL that is independent of ours. It ignores rounding modes, and its wavefront size is 1.
 */
#ifndef TESTS_HARNESS_GCCBRIG_H
#define TESTS_HARNESS_GCCBRIG_H

#include <stddef.h>
#include <stdint.h>

struct gccbrig_module;

struct gccbrig_dispatch {
	unsigned dimensions;
	uint32_t grid_size[3], group_size[3]; /* 1 in the unused dimensions */
	const void *kernargs;		      /* aligned to 16 bytes */
	uint32_t dynamic_group_size;	      /* bytes after gccbrig_get_static_group_size() */
};

/* Returns null if gccbrig fails. Its diagnostics go to stderr. */
struct gccbrig_module *gccbrig_load_module(const void *brig, size_t size);
void gccbrig_unload_module(struct gccbrig_module *module);

/* `kernel` is the HSAIL name without its "&". These exit if the module has no such kernel. */
uint32_t gccbrig_get_static_group_size(const struct gccbrig_module *module, const char *kernel);
void gccbrig_launch_kernel(const struct gccbrig_module *module, const char *kernel,
			   const struct gccbrig_dispatch *dispatch);

#endif
