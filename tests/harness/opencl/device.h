/* The interface between api.c and a device, which loads and runs the compiler's output. */
#ifndef OPENCL_DEVICE_H
#define OPENCL_DEVICE_H

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "run/launch.h"

constexpr int MAX_ARGS = 256;

struct _cl_program {
	aclCompiler *compiler;
	aclBinary *binary;
	void *image; /* the result of device_load_program() */
};

/* The parameters of clSetKernelArg(). `value` is a copy, or null. */
struct kernel_arg {
	size_t size;
	void *value;
};

struct _cl_kernel {
	cl_program program;
	char *name;
	struct kernel_arg args[MAX_ARGS];
	size_t arg_count;
	int reference_count;
};

struct device_info {
	const char *name;
	const char *version, *language_version;
	const char *extra_extensions; /* besides those that all devices have */
	size_t max_group_size;
	aclTargetInfo target;
	aclType code_type; /* what device_load_program() takes */
};

struct device_info device_get_info(void);

/* Returns `size` bytes that the host and kernels can access, or null. */
void *device_allocate_buffer(size_t size);
void device_free_buffer(void *buffer);

/* Loads the `size` bytes of `object`, the code of `program`. Returns null on failure. */
void *device_load_program(cl_program program, const void *object, size_t size);
void device_unload_program(cl_program program);

/* Returns when the kernel has finished. */
cl_int device_run_kernel(cl_kernel kernel, struct range *range);

#endif
