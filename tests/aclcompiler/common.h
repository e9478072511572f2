/* What the compiler's tests share. Each helper asserts that its calls succeed. */
#ifndef TESTS_ACLCOMPILER_COMMON_H
#define TESTS_ACLCOMPILER_COMMON_H

#include <acl/acl.h>
#include <stdio.h>
#include <string.h>

#include "fixtures.h"
#include "support/support.h"

#define SONAME "libamdocl-compiler.so.0"
#define assert_ok(call) assert_int_equal(call, ACL_SUCCESS)
#define assert_has_text(text, part) assert_has_text_at(text, part, __FILE__, __LINE__)
#define run_with_compiler(tests) cmocka_run_group_tests(tests, compiler_setup, compiler_teardown)

extern aclCompiler *cl;
extern const char saxpy_source[];

/* Proves the library, turns its cache off, and enters an empty directory that is also TMPDIR. */
int compiler_setup(void **state);
int compiler_teardown(void **state);

void assert_has_text_at(const char *text, const char *part, const char *file, int line);

aclBinary *create_binary(const char *arch, const char *chip);
aclBinary *read_fixture(enum fixture which);
aclBinary *create_source_binary(const char *chip, const char *source);
/* Shows the log if the compile fails. */
void compile_binary(aclBinary *bin, const char *options, aclType from, aclType to);
aclBinary *build_source(const char *chip, const char *source, const char *options);
/* Writes the binary, releases it, and reads it back. */
aclBinary *reload_binary(aclBinary *bin);

/* Each result is terminated, and lasts until the next call of the same helper. */
const void *query_info(const aclBinary *bin, aclQueryType type, const char *kernel, size_t *size);
const char *get_listing(aclBinary *bin, const char *kernel);
__attribute__((format(printf, 1, 2))) const char *run_command(const char *command, ...);

/* For a program that some Debian release lacks. With CI set, its absence fails the test. */
void skip_without_program(const char *name);

bool query_flag(const aclBinary *bin, aclQueryType type);
bool has_section(const aclBinary *bin, aclSections id);
void assert_same_section(const aclBinary *a, const aclBinary *b, aclSections id);
void save_section(const aclBinary *bin, aclSections id, const char *path);
void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *bytes, size_t size);
size_t count_directory_entries(const char *directory);

#endif
