/* Builds and runs kernels through the OpenCL API, of PoCL or of tests/harness/opencl. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../../include/internal/util.h"
#include "bench.h"

#define MAX_ELEMENTS (40 << 20)
#define SMALL_SIZE 256

struct kernel {
	const char *name; /* file name in the working directory, without ".cl" */
	size_t local[2];
	int sizes[3]; /* values of n, the global size in each dimension */
	float (*expected)(size_t index, int n);
	size_t checked_index; /* index of the output element to verify */
};

static cl_context context;
static cl_command_queue queue;
static cl_device_id device;
static cl_mem buffers[3];
static cl_kernel current_kernel;
static size_t global[2];
static const size_t *local;

static float get_input_value(size_t index)
{
	return (float)(index % 7);
}

static float compute_saxpy(size_t index, int n)
{
	return 3.5F * get_input_value(index);
}

static float compute_reduction(size_t index, int n)
{
	float sum = 0;

	for (size_t i = 0; i < 256; i++)
		sum += get_input_value(index * 256 + i);
	return sum;
}

static float compute_matrix_product(size_t index, int n)
{
	float sum = 0;

	for (size_t i = 0; i < (size_t)n; i++)
		sum += get_input_value(index / n * n + i) * get_input_value(i * n + index % n);
	return sum;
}

static float compute_stencil(size_t index, int n)
{
	if (index < (size_t)n)
		return get_input_value(index);
	return (get_input_value(index - n) + get_input_value(index - 1) +
		get_input_value(index + 1) + get_input_value(index + n)) /
	       4;
}

static float compute_math_functions(size_t index, int n)
{
	float x = get_input_value(index);

	return expf(-x) * sinf(x) + sqrtf(x) * logf(1 + x) + floorf(x / 2);
}

static const struct kernel kernels[] = {
	{ "saxpy", { 256 }, { 1 << 16, 4 << 20, 40 << 20 }, compute_saxpy, 3 },
	{ "reduction", { 256 }, { 1 << 16, 1 << 20, 10 << 20 }, compute_reduction, 0 },
	{ "tiled-product", { 16, 16 }, { 128, 480, 1024 }, compute_matrix_product, 131 },
	{ "stencil", { 32, 8 }, { 256, 2048, 6400 }, compute_stencil, 7000 },
	{ "plain-product", { 16, 16 }, { 480 }, compute_matrix_product, 131 },
	{ "maths", { 256 }, { 1 << 20 }, compute_math_functions, 3 },
	{ "vector-maths", { 256 }, { 1 << 17 }, compute_math_functions, 3 },
};

static void check_cl_status(cl_int status)
{
	if (status)
		errx(1, "OpenCL error %d", status);
}

static void open_device(const char *platform_name, size_t count)
{
	float *data = malloc(count * sizeof(*data));
	cl_platform_id platforms[8];
	char name[256] = "";
	cl_uint platform_count;
	cl_int status;

	check_cl_status(clGetPlatformIDs(ARRAY_SIZE(platforms), platforms, &platform_count));
	while (platform_count && strcmp(name, platform_name) != 0)
		check_cl_status(clGetPlatformInfo(platforms[--platform_count], CL_PLATFORM_NAME,
						  sizeof(name), name, nullptr));
	if (!data || strcmp(name, platform_name) != 0)
		errx(1, "cannot use the platform %s", platform_name);
	check_cl_status(
		clGetDeviceIDs(platforms[platform_count], CL_DEVICE_TYPE_CPU, 1, &device, nullptr));
	context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
	check_cl_status(status);
	queue = clCreateCommandQueue(context, device, 0, nullptr);
	for (size_t i = 0; i < count; i++)
		data[i] = get_input_value(i);
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++) {
		buffers[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(*data),
					    nullptr, nullptr);
		check_cl_status(clEnqueueWriteBuffer(queue, buffers[i], CL_TRUE, 0,
						     count * sizeof(*data), data, 0, nullptr,
						     nullptr));
	}
	free(data);
}

static void run_kernel(long count)
{
	while (count--) {
		check_cl_status(clEnqueueNDRangeKernel(queue, current_kernel, local[1] ? 2 : 1,
						       nullptr, global, local, 0, nullptr,
						       nullptr));
		check_cl_status(clFinish(queue));
	}
}

static void run_and_check(const struct kernel *kernel, int n)
{
	float result;

	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		check_cl_status(clSetKernelArg(current_kernel, i, sizeof(cl_mem), &buffers[i]));
	check_cl_status(clSetKernelArg(current_kernel, ARRAY_SIZE(buffers), sizeof(n), &n));
	global[0] = global[1] = n;
	local = kernel->local;
	run_kernel(1);
	check_cl_status(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE,
					    kernel->checked_index * sizeof(result), sizeof(result),
					    &result, 0, nullptr, nullptr));
	if (!(fabsf(result / kernel->expected(kernel->checked_index, n) - 1) < 1e-5F))
		errx(1, "%s: output[%zu] is %g, expected %g", kernel->name, kernel->checked_index,
		     result, kernel->expected(kernel->checked_index, n));
}

/* Returns the milliseconds from the source to a checked result. */
static double build_and_run(const struct kernel *kernel)
{
	double start = bench_get_time_ns(CLOCK_MONOTONIC);
	char path[100], source[4096] = {};
	cl_program program;
	FILE *file;

	snprintf(path, sizeof(path), "%s.cl", kernel->name);
	file = fopen(path, "re");
	if (!file || !fread(source, 1, sizeof(source) - 1, file) || fclose(file))
		err(1, "%s", path);
	program =
		clCreateProgramWithSource(context, 1, (const char *[]){ source }, nullptr, nullptr);
	check_cl_status(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
	current_kernel = clCreateKernel(program, "k", nullptr);
	run_and_check(kernel, SMALL_SIZE);
	return (bench_get_time_ns(CLOCK_MONOTONIC) - start) / 1e6;
}

/* cpu_kernels PLATFORM [first] */
int main(int argc, char **argv)
{
	double start = bench_get_time_ns(CLOCK_MONOTONIC);
	char name[100];

	open_device(argv[1], argc > 2 ? SMALL_SIZE : MAX_ELEMENTS);
	build_and_run(&kernels[0]);
	if (argc > 2) {
		bench_report_result("First result of a new process, saxpy",
				    (bench_get_time_ns(CLOCK_MONOTONIC) - start) / 1e6, "ms");
		return 0;
	}
	for (const struct kernel *kernel = kernels; kernel < kernels + ARRAY_SIZE(kernels);
	     kernel++) {
		snprintf(name, sizeof(name), "Source to first result, %s", kernel->name);
		bench_report_result(name, build_and_run(kernel), "ms");
		for (size_t i = 0; i < ARRAY_SIZE(kernel->sizes) && kernel->sizes[i]; i++) {
			snprintf(name, sizeof(name), "Run %s, n = %d", kernel->name,
				 kernel->sizes[i]);
			run_and_check(kernel, kernel->sizes[i]);
			bench_measure_time(name, run_kernel);
		}
	}
	return 0;
}
