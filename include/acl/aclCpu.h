/*
 * How to call a kernel that was compiled for x86-64. AMD never published its convention, so this
 * one is Understudy's own. A JIT image has two symbols to use for each kernel k:
 * __OpenCL_k_metadata, an aclCpuKernel, and __OpenCL_k_stub, an aclCpuStub.
 */
#ifndef ACL_CPU_H
#define ACL_CPU_H

#include <stddef.h>
#include <stdint.h>

#define ACL_CPU_MAGIC 0x31555043 /* "CPU1" */

/* One work-group of a range. In unused dimensions, counts and sizes are 1 and other fields are 0.
 */
typedef struct aclCpuGroup {
	size_t group_id[3];
	size_t group_count[3];
	size_t local_size[3];
	size_t global_offset[3];
	size_t dimensions;
	void *scratch; /* aclCpuScratchSize() bytes with any contents and alignment */
} aclCpuGroup;

/*
 * Runs every work-item of the group on the calling thread. args[i] points at the value of argument
 * i, so for a buffer it points at a pointer. Threads may run groups at once, each with its own
 * scratch and its own memory for local arguments.
 */
typedef void (*aclCpuStub)(const aclCpuGroup *group, void *const *args);

typedef enum aclCpuArgKind {
	ACL_CPU_ARG_VALUE,
	ACL_CPU_ARG_BUFFER, /* a global or constant pointer */
	ACL_CPU_ARG_LOCAL
} aclCpuArgKind;

typedef struct aclCpuArg {
	uint32_t kind; /* an aclCpuArgKind */
	uint32_t size; /* how many bytes the stub reads at args[i] */
} aclCpuArg;

typedef struct aclCpuKernel {
	uint32_t magic; /* ACL_CPU_MAGIC */
	uint32_t arg_count;
	uint64_t group_bytes, item_bytes; /* scratch sizes */
	uint64_t stack_bytes;		  /* maximum private data on the caller's stack */
	uint64_t required_size[3];	  /* the local size that must be used, or zeros */
} aclCpuKernel;

static inline const aclCpuArg *aclCpuArgs(const aclCpuKernel *kernel)
{
	return (const aclCpuArg *)(kernel + 1);
}

static inline size_t aclCpuScratchSize(const aclCpuKernel *kernel, const size_t local_size[3])
{
	return kernel->group_bytes +
	       kernel->item_bytes * local_size[0] * local_size[1] * local_size[2];
}

#endif
