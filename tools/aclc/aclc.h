/* Functions shared by aclc's commands. On failure they print a message and exit. */
#ifndef ACLC_H
#define ACLC_H

#include "acl/acl.h"
#include "base/bytes.h"

constexpr int EXIT_USAGE = 2;

/* argv[0] is the command's name. Each returns the exit status. */
int command_compile(int argc, char **argv);
int command_disassemble(int argc, char **argv);
int command_run(int argc, char **argv);
int command_show(int argc, char **argv);
int command_targets(int argc, char **argv);

void print_help(void);
/* Flushes standard output and returns `status`. Exits if any write to it has failed. */
int flush_output(int status);

/* Returns the process's compiler handle, which is created on first use and released at exit. */
aclCompiler *get_compiler(void);

[[noreturn]] __attribute__((format(printf, 1, 2))) void exit_with_usage_error(const char *format,
									      ...);
/* Exits if `err` is an error. `subject`, a file or kernel name, prefixes the message. */
void check_acl_error(acl_error err, const char *subject);

/* Returns zeroed memory, even for a `count` of 0. */
void *allocate_array(size_t count, size_t size);

/* `name` is "ARCH:CHIP", or "CHIP" for the first architecture that has that chip. */
aclTargetInfo find_target(const char *name);

/* `extension` includes its dot. The comparison ignores letter case. */
bool has_extension(const char *path, const char *extension);

/* A `path` of "-" means standard input or standard output. */
void read_input(const char *path, struct buffer *bytes);
void write_output(const char *path, struct span bytes);

/* Appends `prefix` and `argument` to `options` as one option, quoting `argument` as necessary. */
void append_build_option(struct buffer *options, const char *prefix, const char *argument);

/*
 * Returns the result of aclQueryInfo(), followed by zero bytes. The caller frees it. `size` may be
 * null.
 */
void *query_info(const aclBinary *bin, aclQueryType type, const char *kernel, size_t *size);

/* Returns the result of the RT_CONTAINS_* query `type`. */
bool has_representation(const aclBinary *bin, aclQueryType type);

#endif
