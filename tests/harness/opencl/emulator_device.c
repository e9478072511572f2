/*
 * Runs GPU kernels for the processor $EMULATOR_PROCESSOR in the parent process,
 * tests/integration/piglit-emulator. Code objects and buffers are in the shared memory file
 * $EMULATOR_MEMORY_FD. Each launch is one line of JSON on the socket $EMULATOR_SOCKET_FD, and the
 * response is one byte: 0 for success.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "internal/util.h"

struct code_object {
	size_t size;
	char bytes[];
};

static char *shared_memory;
static size_t shared_size, allocated_size;

static const char *get_setting(const char *name)
{
	const char *value = getenv(name);

	if (!value)
		errx(EXIT_FAILURE, "%s is not set", name);
	return value;
}

static int get_descriptor(const char *name)
{
	return (int)strtol(get_setting(name), nullptr, 10);
}

struct device_info device_get_info(void)
{
	const char *processor = get_setting("EMULATOR_PROCESSOR");

	return (struct device_info){
		.name = processor,
		.version = "OpenCL 2.0 ",
		.language_version = "OpenCL C 2.0 ",
		.extra_extensions = "cl_khr_fp16",
		.max_group_size = 256,
		.target = aclGetTargetInfo("hsail64", processor, nullptr),
		.code_type = ACL_TYPE_ISA,
	};
}

void *device_allocate_buffer(size_t size)
{
	size_t offset = roundup(allocated_size, LAUNCH_ALIGNMENT);

	if (!shared_memory) {
		int fd = get_descriptor("EMULATOR_MEMORY_FD");

		shared_size = lseek(fd, 0, SEEK_END);
		shared_memory =
			mmap(nullptr, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (shared_memory == MAP_FAILED)
			err(EXIT_FAILURE, "cannot map descriptor %d", fd);
	}
	if (size > shared_size - offset)
		return nullptr;
	allocated_size = offset + size;
	return shared_memory + offset;
}

/* The parent releases the shared memory after each test file. */
void device_free_buffer(void *buffer)
{
}

void *device_load_program(cl_program program, const void *object, size_t size)
{
	struct code_object *copy = device_allocate_buffer(sizeof(*copy) + size);

	if (copy) {
		copy->size = size;
		memcpy(copy->bytes, object, size);
	}
	return copy;
}

void device_unload_program(cl_program program)
{
	device_free_buffer(program->image);
}

static void send_sizes(int socket, const char *key, const size_t sizes[3])
{
	dprintf(socket, "\"%s\": [%zu, %zu, %zu], ", key, sizes[0], sizes[1], sizes[2]);
}

/* An argument with a value is a hexadecimal string, and one without is its size. */
static void send_arg(int socket, const struct kernel_arg *arg)
{
	if (!arg->value) {
		dprintf(socket, "%zu", arg->size);
		return;
	}
	dprintf(socket, "\"");
	for (size_t i = 0; i < arg->size; i++)
		dprintf(socket, "%02x", ((unsigned char *)arg->value)[i]);
	dprintf(socket, "\"");
}

cl_int device_run_kernel(cl_kernel kernel, struct range *range)
{
	const struct code_object *object = kernel->program->image;
	int socket = get_descriptor("EMULATOR_SOCKET_FD");
	char response = 1;

	dprintf(socket,
		"{\"kernel\": \"%s\", \"memory_address\": %zu, \"code_offset\": %td, "
		"\"code_size\": %zu, \"dimensions\": %zu, ",
		kernel->name, (size_t)shared_memory, object->bytes - shared_memory, object->size,
		range->dimensions);
	send_sizes(socket, "global", range->global);
	send_sizes(socket, "local", range->local);
	send_sizes(socket, "offset", range->offset);
	dprintf(socket, "\"args\": [");
	for (size_t i = 0; i < kernel->arg_count; i++) {
		dprintf(socket, "%s", i ? ", " : "");
		send_arg(socket, &kernel->args[i]);
	}
	dprintf(socket, "]}\n");
	return read(socket, &response, 1) == 1 && !response ? CL_SUCCESS : CL_OUT_OF_RESOURCES;
}
