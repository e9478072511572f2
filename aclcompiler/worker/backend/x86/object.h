/* The contract between the code generator and the loader of a CPU object. */
#ifndef WORKER_BACKEND_X86_OBJECT_H
#define WORKER_BACKEND_X86_OBJECT_H

/* This section holds LLVM's name of the processor that the code requires. */
#define CPU_PROCESSOR_SECTION ".acl.processor"

#define CPU_PRINTF "__acl_printf"

/* LLVM calls these where a processor has no instruction. Each libm function has a float variant. */
#define CPU_LIBM_IMPORTS(X) X(ceil) X(floor) X(fma) X(fmod) X(nearbyint) X(rint) X(round) X(trunc)
#define CPU_LIBC_IMPORTS(X) X(memcpy) X(memmove) X(memset)

#endif
