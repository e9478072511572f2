/*
 * Runs HSAIL for the chip $HSAIL_CHIP through gccbrig. The arguments are laid out from the kernel's
 * metadata by the rules of AMD's runtime, and not from the declarations in the HSAIL.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "gccbrig.h"
#include "internal/util.h"

struct kernargs {
	alignas(16) char bytes[MAX_ARGS * LAUNCH_ALIGNMENT];
	size_t size;
};

struct device_info device_get_info(void)
{
	return (struct device_info){
		.name = "gccbrig",
		.max_group_size = 256,
		.target = aclGetTargetInfo("hsail64", getenv("HSAIL_CHIP"), nullptr),
		.code_type = ACL_TYPE_HSAIL_BINARY,
	};
}

void *device_load_program(cl_program program, const void *object, size_t size)
{
	return gccbrig_load_module(object, size);
}

void device_unload_program(cl_program program)
{
	if (program->image)
		gccbrig_unload_module(program->image);
}

static void append_kernarg(struct kernargs *kernargs, const void *value, size_t size,
			   size_t alignment)
{
	kernargs->size = roundup(kernargs->size, alignment);
	memcpy(kernargs->bytes + kernargs->size, value, size);
	kernargs->size += size;
}

static void append_u64(struct kernargs *kernargs, uint64_t value)
{
	append_kernarg(kernargs, &value, sizeof(value), sizeof(value));
}

static void append_argument(struct kernargs *kernargs, const aclArgData *info,
			    const struct kernel_arg *arg, size_t *group_size)
{
	unsigned lane_count = info->arg.value.numElements == 3 ? 4 : info->arg.value.numElements;

	if (info->type == ARG_TYPE_POINTER && info->arg.pointer.memory == PTR_MT_LDS) {
		*group_size = roundup(*group_size, info->arg.pointer.align);
		append_u64(kernargs, *group_size);
		*group_size += arg->size;
	} else if (info->type == ARG_TYPE_POINTER) {
		append_u64(kernargs, arg->value ? *(uint64_t *)arg->value : 0);
	} else if (info->arg.value.data == DATATYPE_struct ||
		   info->arg.value.data == DATATYPE_union) {
		append_u64(kernargs, (uintptr_t)arg->value);
	} else {
		append_kernarg(kernargs, arg->value, arg->size, arg->size / lane_count);
	}
}

cl_int device_run_kernel(cl_kernel kernel, struct range *range)
{
	static aclArgData infos[MAX_HIDDEN_KERNARGS_NUM + MAX_ARGS + 1];
	struct gccbrig_dispatch dispatch = { range->dimensions };
	size_t size = sizeof(infos), required[3], static_size, group_size;
	cl_program program = kernel->program;
	struct kernargs kernargs = {};
	char symbol[256];

	if (aclQueryInfo(program->compiler, program->binary, RT_ARGUMENT_ARRAY, kernel->name, infos,
			 &size) ||
	    aclQueryInfo(program->compiler, program->binary, RT_WORK_GROUP_SIZE, kernel->name,
			 required, &(size_t){ sizeof(required) }))
		return CL_INVALID_KERNEL;
	snprintf(symbol, sizeof(symbol), "__OpenCL_%s_kernel", kernel->name);
	group_size = static_size = gccbrig_get_static_group_size(program->image, symbol);
	for (size_t i = 0; i < MAX_HIDDEN_KERNARGS_NUM; i++)
		append_u64(&kernargs, i < ARRAY_SIZE(range->offset) ? range->offset[i] : 0);
	for (size_t i = 0; i < kernel->arg_count; i++)
		append_argument(&kernargs, &infos[MAX_HIDDEN_KERNARGS_NUM + i], &kernel->args[i],
				&group_size);
	for (size_t i = 0; i < ARRAY_SIZE(required); i++) {
		dispatch.grid_size[i] = range->global[i] ?: 1;
		dispatch.group_size[i] = range->local[i] ?: required[i] ?: 1;
	}
	dispatch.kernargs = kernargs.bytes;
	dispatch.dynamic_group_size = group_size - static_size;
	gccbrig_launch_kernel(program->image, symbol, &dispatch);
	return CL_SUCCESS;
}
