/*
 * The part of the OpenCL host API that piglit's program tester and the benchmarks call, implemented
 * on the compiler's public API. It is preloaded, so those programs run unchanged on Understudy and
 * on PoCL. There is one platform, device, context and queue, and every command is synchronous.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"
#include "hsail_round_trip.h"

#define COMMON_EXTENSIONS                                                             \
	"cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_global_int32_base_atomics " \
	"cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics "       \
	"cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics "              \
	"cl_khr_int64_extended_atomics"

static aclCompiler *compiler;
static void *const singleton_handle = &compiler;

/* The output parameters of a clGet*Info() call. `value` and `size` may be null. */
struct query_output {
	size_t capacity;
	void *value;
	size_t *size;
};

/* With $HSAIL_CHIP, that chip's front end determines the language. */
static struct device_info get_device_info(void)
{
	struct device_info info = device_get_info();

	if (getenv("HSAIL_CHIP")) {
		info.version = "OpenCL 2.0 ";
		info.language_version = "OpenCL C 2.0 ";
		info.extra_extensions = "cl_khr_fp16";
	}
	return info;
}

/* Returns `object`. Sets `*status` to `failure_status` if it is null, else to CL_SUCCESS. */
static void *report_creation(void *object, cl_int failure_status, cl_int *status)
{
	if (status)
		*status = object ? CL_SUCCESS : failure_status;
	return object;
}

static cl_int write_bytes(struct query_output output, const void *value, size_t size)
{
	if (output.value && output.capacity < size)
		return CL_INVALID_VALUE;
	if (output.value)
		memcpy(output.value, value, size);
	if (output.size)
		*output.size = size;
	return CL_SUCCESS;
}

static cl_int write_text(struct query_output output, const char *text)
{
	return write_bytes(output, text, strlen(text) + 1);
}

static cl_int list_singleton(void *handles, cl_uint *count)
{
	if (count)
		*count = 1;
	if (handles)
		memcpy(handles, &singleton_handle, sizeof(singleton_handle));
	return CL_SUCCESS;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
	return list_singleton(platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
		      cl_device_id *devices, cl_uint *count)
{
	return list_singleton(devices, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
			 void *value, size_t *size)
{
	struct query_output output = { capacity, value, size };

	if (name == CL_PLATFORM_VERSION)
		return write_text(output, get_device_info().version);
	return write_text(output, name == CL_PLATFORM_EXTENSIONS ? "" : "Understudy");
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t capacity, void *value,
		       size_t *size)
{
	struct query_output output = { capacity, value, size };
	struct device_info info = get_device_info();
	size_t max_sizes[] = { info.max_group_size, info.max_group_size, info.max_group_size };
	char extensions[512];

	switch (name) {
	case CL_DEVICE_NAME:
		return write_text(output, info.name);
	case CL_DEVICE_VERSION:
		return write_text(output, info.version);
	case CL_DEVICE_OPENCL_C_VERSION:
		return write_text(output, info.language_version);
	case CL_DEVICE_EXTENSIONS:
		snprintf(extensions, sizeof(extensions), COMMON_EXTENSIONS " %s",
			 info.extra_extensions);
		return write_text(output, extensions);
	case CL_DEVICE_IMAGE_SUPPORT:
		return write_bytes(output, &(cl_bool){ CL_FALSE }, sizeof(cl_bool));
	case CL_DEVICE_MAX_WORK_GROUP_SIZE:
		return write_bytes(output, max_sizes, sizeof(*max_sizes));
	case CL_DEVICE_MAX_WORK_ITEM_SIZES:
		return write_bytes(output, max_sizes, sizeof(max_sizes));
	default:
		return CL_INVALID_VALUE;
	}
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint device_count,
			   const cl_device_id *devices,
			   void (*notify)(const char *, const void *, size_t, void *),
			   void *user_data, cl_int *status)
{
	compiler = aclCompilerInit(nullptr, nullptr);
	return report_creation(compiler, CL_OUT_OF_HOST_MEMORY, status);
}

cl_int clReleaseContext(cl_context context)
{
	return aclCompilerFini(compiler) ? CL_INVALID_CONTEXT : CL_SUCCESS;
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
				      cl_command_queue_properties properties, cl_int *status)
{
	return report_creation(singleton_handle, CL_SUCCESS, status);
}

cl_int clReleaseCommandQueue(cl_command_queue queue)
{
	return CL_SUCCESS;
}

cl_int clFinish(cl_command_queue queue)
{
	return CL_SUCCESS;
}

cl_int clWaitForEvents(cl_uint event_count, const cl_event *events)
{
	return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event)
{
	return CL_SUCCESS;
}

/* A buffer's handle is its address. */
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_pointer,
		      cl_int *status)
{
	return report_creation(device_allocate_buffer(size), CL_OUT_OF_HOST_MEMORY, status);
}

cl_int clReleaseMemObject(cl_mem buffer)
{
	device_free_buffer(buffer);
	return CL_SUCCESS;
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			    size_t size, const void *source, cl_uint event_count,
			    const cl_event *events, cl_event *event)
{
	memcpy((char *)buffer + offset, source, size);
	return CL_SUCCESS;
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
			   size_t size, void *destination, cl_uint event_count,
			   const cl_event *events, cl_event *event)
{
	memcpy(destination, (char *)buffer + offset, size);
	return CL_SUCCESS;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **sources,
				     const size_t *sizes, cl_int *status)
{
	aclTargetInfo target = device_get_info().target;
	cl_program program = count == 1 && !sizes ? calloc(1, sizeof(*program)) : nullptr;

	if (program) {
		program->compiler = compiler;
		program->binary = aclBinaryInit(sizeof(aclBinary), &target, nullptr, nullptr);
		aclInsertSection(compiler, program->binary, *sources, strlen(*sources), aclSOURCE);
	}
	return report_creation(program, CL_INVALID_VALUE, status);
}

cl_int clBuildProgram(cl_program program, cl_uint device_count, const cl_device_id *devices,
		      const char *options, void (*notify)(cl_program, void *), void *user_data)
{
	aclType code_type = device_get_info().code_type;
	const void *object;
	size_t size;

	if (code_type == ACL_TYPE_ISA ? compile_source_to_isa(compiler, program->binary, options)
				      : aclCompile(compiler, program->binary, options,
						   ACL_TYPE_OPENCL, code_type, nullptr))
		return CL_BUILD_PROGRAM_FAILURE;
	object = aclRetrieveType(compiler, program->binary, nullptr, &size, code_type, nullptr);
	program->image = device_load_program(program, object, size);
	return program->image ? CL_SUCCESS : CL_BUILD_PROGRAM_FAILURE;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info name,
			     size_t capacity, void *value, size_t *size)
{
	if (name != CL_PROGRAM_BUILD_LOG)
		return CL_INVALID_VALUE;
	return write_text((struct query_output){ capacity, value, size },
			  aclGetCompilerLog(compiler));
}

cl_int clReleaseProgram(cl_program program)
{
	device_unload_program(program);
	aclBinaryFini(program->binary);
	free(program);
	return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *status)
{
	cl_kernel kernel = nullptr;
	size_t size;

	if (!aclQueryInfo(compiler, program->binary, RT_KERNEL_NAME, name, nullptr, &size))
		kernel = malloc(sizeof(*kernel));
	if (kernel)
		*kernel = (struct _cl_kernel){ program, strdup(name), .reference_count = 1 };
	return report_creation(kernel, CL_INVALID_KERNEL_NAME, status);
}

cl_int clRetainKernel(cl_kernel kernel)
{
	kernel->reference_count++;
	return CL_SUCCESS;
}

cl_int clReleaseKernel(cl_kernel kernel)
{
	if (--kernel->reference_count)
		return CL_SUCCESS;
	for (size_t i = 0; i < kernel->arg_count; i++)
		free(kernel->args[i].value);
	free(kernel->name);
	free(kernel);
	return CL_SUCCESS;
}

/* device_run_kernel() checks the number of arguments and their sizes. */
cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
	void *copy;

	if (index >= MAX_ARGS)
		return CL_INVALID_ARG_INDEX;
	copy = value ? malloc(size) : nullptr;
	if (value && !copy)
		return CL_OUT_OF_HOST_MEMORY;
	free(kernel->args[index].value);
	kernel->args[index] = (struct kernel_arg){ size, copy ? memcpy(copy, value, size) : copy };
	if (index >= kernel->arg_count)
		kernel->arg_count = index + 1;
	return CL_SUCCESS;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
			      const size_t *offset, const size_t *global, const size_t *local,
			      cl_uint event_count, const cl_event *events, cl_event *event)
{
	struct range range = { dimensions };

	for (size_t i = 0; i < dimensions; i++) {
		range.global[i] = global[i];
		range.local[i] = local ? local[i] : 0;
		range.offset[i] = offset ? offset[i] : 0;
	}
	return device_run_kernel(kernel, &range);
}
