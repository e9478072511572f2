/* Runs kernels on the CPU target. $CPU_CHIP selects another chip than the host's. */
#include <stdlib.h>

#include "device.h"

struct device_info device_get_info(void)
{
	const char *chip = getenv("CPU_CHIP");

	return (struct device_info){
		.name = "Understudy",
		.version = "OpenCL 1.2 ",
		.language_version = "OpenCL C 1.2 ",
		.extra_extensions = "",
		.max_group_size = 4096,
		.target =
			chip ? aclGetTargetInfo("x86-64", chip, nullptr) : launch_get_host_target(),
		.code_type = ACL_TYPE_ISA,
	};
}

void *device_load_program(cl_program program, const void *object, size_t size)
{
	aclJITObjectImage image =
		aclJITObjectImageCreate(program->compiler, object, size, program->binary, nullptr);

	if (!image || aclJITObjectImageFinalize(program->compiler, image) == ACL_SUCCESS)
		return image;
	aclJITObjectImageDestroy(program->compiler, image);
	return nullptr;
}

void device_unload_program(cl_program program)
{
	aclJITObjectImageDestroy(program->compiler, program->image);
}

cl_int device_run_kernel(cl_kernel kernel, struct range *range)
{
	static void *null_buffer;
	struct kernel_entry entry;
	void *args[MAX_ARGS];

	if (!launch_find_kernel(kernel->program->compiler, kernel->program->image, kernel->name,
				&entry))
		return CL_INVALID_KERNEL;
	if (kernel->arg_count != entry.info->arg_count)
		return CL_INVALID_KERNEL_ARGS;
	for (size_t i = 0; i < kernel->arg_count; i++) {
		const aclCpuArg *expected = &aclCpuArgs(entry.info)[i];
		struct kernel_arg *arg = &kernel->args[i];

		if (expected->kind == ACL_CPU_ARG_LOCAL)
			args[i] = &arg->size;
		else if (arg->size == expected->size)
			args[i] = arg->value ?: &null_buffer;
		else
			return CL_INVALID_KERNEL_ARGS;
	}
	if (launch_resolve_range(&entry, range))
		return CL_INVALID_WORK_GROUP_SIZE;
	return launch_kernel(&entry, range, args, &(struct launch_options){}) ? CL_OUT_OF_RESOURCES
									      : CL_SUCCESS;
}
