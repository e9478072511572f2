/* Compiles, loads and runs OpenCL C for the tests of the CPU target. A failure fails the test. */
#ifndef TESTS_CPU_PROGRAM_H
#define TESTS_CPU_PROGRAM_H

#include "../common.h"
#include "run/launch.h"

#define OPENCL(...) #__VA_ARGS__
#define BUFFER(array) (&(const void *){ array })
#define LOCAL(bytes) (&(size_t){ bytes })
#define assert_log_has(text) assert_has_text(aclGetCompilerLog(cl), text)
#define ARGS(...) ((void *[]){ __VA_ARGS__ })

/* A null `chip` selects the host's. */
aclBinary *create_cpu_binary(const char *chip, const char *source);
/* These two go through HSAIL if $HSAIL_CHIP is set. */
void compile_cpu_binary(aclBinary *binary, const char *options);
aclBinary *build_cpu_binary(const char *source, const char *options);

/* Load the binary's object. create_image() may return null; load_image() also finalises. */
aclJITObjectImage create_image(aclBinary *binary);
aclJITObjectImage load_image(aclBinary *binary);

/* Each runs the kernel named "k". */
void run_image(aclJITObjectImage image, struct range range, void *const *args);
void run_binary(aclBinary *binary, struct range range, void *const *args);
void run_source(const char *source, const char *options, struct range range, void *const *args);

static inline struct range make_range_1d(size_t global, size_t local)
{
	return (struct range){ 1, { global }, { local } };
}

#endif
