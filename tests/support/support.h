/* Common test header: cmocka, and the helpers shared by the tests of several libraries. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "../../include/internal/util.h"

/* cmocka's assertions exit through longjmp, which the static analyser does not model. */
#ifdef __clang_analyzer__
#undef assert_true
#undef assert_non_null
#undef fail
#define assert_true(condition) ((condition) ? (void)0 : abort())
#define assert_non_null(pointer) assert_true(pointer)
#define fail() abort()
#endif

/* Prints `reason` and exits with status 77 (skipped). */
[[noreturn]] void skip_program(const char *reason);

/* Exits with status 1 unless the loaded `soname` is the file in `directory`. */
void require_library_loaded_from(const char *soname, const char *directory);

/* Loads `soname` from ORIGINAL_LIBDIR into a new link-map namespace and verifies its path. */
void *open_original_library(const char *soname);

/* Like open_original_library(), but loads `soname` from `directory`. */
void *open_library_from(const char *soname, const char *directory);

/* Allocates `size` bytes that are immediately followed by a PROT_NONE guard page. */
void *alloc_guarded_buffer(size_t size);
void free_guarded_buffer(void *memory, size_t size);

/* Returns the next value of a deterministic PRNG. Any `*state` is a valid seed. */
uint64_t get_next_random(uint64_t *state);

/* Opens `path` for reading. Exits with status 1 on failure. */
FILE *open_input_file(const char *path);

/*
 * Redirects stderr. stderr_capture_end() restores it and returns the captured text, which the
 * caller frees.
 */
void stderr_capture_begin(void);
char *stderr_capture_end(void);

#endif
