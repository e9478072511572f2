#include "gccbrig.h"

#include <dlfcn.h>
#include <err.h>
#include <hsa/hsa.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "bif/elf_view.h"
#include "internal/util.h"

constexpr size_t SEGMENT_ALIGNMENT = 256;

struct gccbrig_module {
	void *library;
	struct buffer file; /* of `library`, for its kernel descriptors */
};

/* The first parameter of a kernel's entry point. libhsail-rt fills the reserved words. */
struct launch_data {
	hsa_kernel_dispatch_packet_t *packet;
	size_t reserved[12];
	const void *kernargs;
};

/* Offsets of 32-bit fields in the section "phsa.desc.KERNEL". */
enum descriptor_field { GROUP_SEGMENT_SIZE = 1, PRIVATE_SEGMENT_SIZE = 5 };

static bool run_gccbrig(char *input_path, char *output_path)
{
	/* libhsail-rt calls libm without depending on it. */
	char *argv[] = { "gccbrig-11", "-O1",	    "-w",
			 "-fPIC",      "-shared",   input_path,
			 "-o",	       output_path, "-Wl,--no-as-needed,-lm",
			 nullptr };
	int status;
	pid_t pid;

	return !posix_spawnp(&pid, *argv, nullptr, nullptr, argv, environ) &&
	       waitpid(pid, &status, 0) == pid && !status;
}

struct gccbrig_module *gccbrig_load_module(const void *brig, size_t size)
{
	struct gccbrig_module *module = calloc(1, sizeof(*module));
	struct buffer directory = {}, input_path = {}, output_path = {};

	buffer_addf(&directory, "%s/gccbrig-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!module || directory.failed || !mkdtemp(directory.data))
		err(EXIT_FAILURE, "cannot create a temporary directory");
	buffer_addf(&input_path, "%s/module.brig", directory.data);
	buffer_addf(&output_path, "%s/module.so", directory.data);
	if (!file_replace(input_path.data, (struct span){ brig, size }, false) &&
	    run_gccbrig(input_path.data, output_path.data) &&
	    !file_read(output_path.data, SIZE_MAX / 2, &module->file)) {
		module->library = dlopen(output_path.data, RTLD_NOW);
		if (!module->library)
			warnx("%s", dlerror());
	}
	file_remove_tree(directory.data);
	buffer_free(&output_path);
	buffer_free(&input_path);
	buffer_free(&directory);
	if (module->library)
		return module;
	gccbrig_unload_module(module);
	return nullptr;
}

void gccbrig_unload_module(struct gccbrig_module *module)
{
	if (module->library)
		dlclose(module->library);
	buffer_free(&module->file);
	free(module);
}

static uint32_t read_descriptor_field(const struct gccbrig_module *module, const char *kernel,
				      enum descriptor_field field)
{
	struct span descriptor = {};
	struct buffer name = {};
	struct elf_view elf;

	buffer_addf(&name, "phsa.desc.%s", kernel);
	if (!name.failed && elf_open(&elf, buffer_get_span(&module->file)))
		descriptor = elf_find_section(&elf, name.data);
	if (!descriptor.data)
		errx(EXIT_FAILURE, "gccbrig's output has no descriptor for kernel %s", kernel);
	buffer_free(&name);
	return span_read_le(descriptor, field, sizeof(uint32_t));
}

uint32_t gccbrig_get_static_group_size(const struct gccbrig_module *module, const char *kernel)
{
	return read_descriptor_field(module, kernel, GROUP_SEGMENT_SIZE);
}

void gccbrig_launch_kernel(const struct gccbrig_module *module, const char *kernel,
			   const struct gccbrig_dispatch *dispatch)
{
	void (*entry_point)(struct launch_data *, void *) = dlsym(module->library, kernel);
	hsa_kernel_dispatch_packet_t packet = {
		.setup = dispatch->dimensions,
		.workgroup_size_x = dispatch->group_size[0],
		.workgroup_size_y = dispatch->group_size[1],
		.workgroup_size_z = dispatch->group_size[2],
		.grid_size_x = dispatch->grid_size[0],
		.grid_size_y = dispatch->grid_size[1],
		.grid_size_z = dispatch->grid_size[2],
		.private_segment_size = read_descriptor_field(module, kernel, PRIVATE_SEGMENT_SIZE),
		.group_segment_size = gccbrig_get_static_group_size(module, kernel) +
				      dispatch->dynamic_group_size,
		.kernarg_address = (void *)dispatch->kernargs,
	};
	void *group_segment = aligned_alloc(
		SEGMENT_ALIGNMENT, roundup(packet.group_segment_size + 1ul, SEGMENT_ALIGNMENT));

	if (!entry_point || !group_segment)
		errx(EXIT_FAILURE, "cannot launch kernel %s", kernel);
	entry_point(&(struct launch_data){ .packet = &packet, .kernargs = dispatch->kernargs },
		    group_segment);
	free(group_segment);
}
