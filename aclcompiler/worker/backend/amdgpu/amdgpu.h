/* The back end for GCN, RDNA and CDNA chips. */
#ifndef WORKER_BACKEND_AMDGPU_AMDGPU_H
#define WORKER_BACKEND_AMDGPU_AMDGPU_H

#include "bif/kernel.h"
#include "worker/backend/address_spaces.h"
#include "worker/llvm/job.h"

/* Version 4 has the hidden arguments of AMD's HSAIL ABI. */
constexpr unsigned CODE_OBJECT_VERSION = 4;

/* gfx90a is 9, 0, 10. */
struct isa_version {
	unsigned major, minor, stepping;
};

struct isa_version amdgpu_get_isa_version(const struct job *job);
unsigned amdgpu_get_wavefront_size(const struct job *job);

/* Threads may link the device libraries once they are open. */
acl_error amdgpu_open_device_libraries(void);
acl_error amdgpu_link_device_libraries(struct job *job);

/* Links `objects`, which are frames, into a code object with one metadata note. */
acl_error amdgpu_link_objects(struct job *job, struct span objects, struct buffer *code_object);

/* Reserves an amd_kernel_code_t for each kernel of job->module, and adds its entry point. */
acl_error amdgpu_add_entry_points(struct job *job);
/* Whether `function` is a kernel, and not one of those entry points. */
bool amdgpu_is_program_kernel(LLVMValueRef function);
/* `notes` are the elements of amdhsa.kernels for all kernels and entry points of `file`. */
acl_error amdgpu_fill_code_headers(const struct job *job, struct span notes, struct buffer *file);

/* The size in bytes of a scalar; 0 for a type that the HSAIL ABI cannot pass directly. */
unsigned amdgpu_get_element_size(aclArgDataType type);
/* kernel_metadata_init(), with each value described as the HSAIL ABI passes it. */
void amdgpu_describe_kernel(const struct job *job, LLVMValueRef function, unsigned index,
			    struct kernel *kernel);
acl_error amdgpu_store_metadata(struct job *job);

/* Replaces each call of printf with stores to the runtime's buffer. */
acl_error amdgpu_lower_printf(struct job *job);

/* Declares a format for the kernel `function`, whose code fills the runtime's buffer itself. */
void amdgpu_record_printf_format(LLVMValueRef function, const aclPrintfFmt *format);

/* Adds to `kernel` the formats that `function` can print. */
void amdgpu_add_printf_formats(LLVMValueRef function, struct kernel *kernel);

/* These do nothing after gfx6. The check prevents an abort in LLVM's code generator at -O0. */
acl_error amdgpu_resolve_generic_pointers(struct job *job);
acl_error amdgpu_check_generic_pointers(struct job *job);

#endif
