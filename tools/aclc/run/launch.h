/* Runs a kernel of a JIT image over a range, on all cores. It uses the public API alone. */
#ifndef RUN_LAUNCH_H
#define RUN_LAUNCH_H

#include <acl/acl.h>
#include <acl/aclCpu.h>
#include <stdint.h>

constexpr int LAUNCH_MAX_GROUP_SIZE = 65536; /* work-items */
constexpr int LAUNCH_ALIGNMENT = 128;	     /* alignment of the largest type, double16 */
constexpr size_t LAUNCH_SCRATCH_INDEX = SIZE_MAX;

struct kernel_entry {
	aclCpuStub stub;
	const aclCpuKernel *info;
};

/* An NDRange. A size of 0 is unspecified. */
struct range {
	size_t dimensions, global[3], local[3], offset[3];
};

/* Returns the newest x86-64 target that the host CPU supports. */
aclTargetInfo launch_get_host_target(void);

bool launch_find_kernel(aclCompiler *compiler, aclJITObjectImage image, const char *name,
			struct kernel_entry *kernel);

/*
 * Sets the unspecified sizes of `range`. Returns null, or an error message that is valid until the
 * thread's next call.
 */
const char *launch_resolve_range(const struct kernel_entry *kernel, struct range *range);

struct launch_options {
	size_t thread_count; /* 0 for one thread for each core */
	/*
	 * Optional. Allocates one thread's memory for the local argument `arg_index`, or its
	 * scratch memory for LAUNCH_SCRATCH_INDEX, aligned to LAUNCH_ALIGNMENT. The caller owns the
	 * memory.
	 */
	void *(*allocate_memory)(size_t size, size_t arg_index, const void *user_data);
	const void *user_data;
};

/*
 * args[i] is as for aclCpuStub, except that for a local argument it points to a size_t byte count.
 * Returns 0 or an errno value.
 */
int launch_kernel(const struct kernel_entry *kernel, const struct range *range, void *const *args,
		  const struct launch_options *options);

#endif
