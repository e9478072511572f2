/* aclc's input files, and their compilation. On failure the functions print a message and exit. */
#ifndef ACLC_INPUT_H
#define ACLC_INPUT_H

#include "aclc.h"

/* A file that has been read. It may be a pipe, so nothing opens `path` again. */
struct input {
	const char *path;
	struct buffer bytes;
	aclType type; /* ACL_TYPE_DEFAULT for a BIF binary, and ACL_TYPE_ISA for a code object */
};

struct build_settings {
	const char *target; /* null for that of the first binary among the inputs, or the default */
	struct buffer options;
	/* If not null, it receives the path of each included file, NUL-terminated. */
	struct buffer *included_files;
};

struct input *input_read_files(char *const *paths, int count);
void input_free_files(struct input *inputs, int count);

static inline bool input_is_binary(const struct input *input)
{
	return input->type == ACL_TYPE_DEFAULT || input->type == ACL_TYPE_ISA;
}

/*
 * Parses a BIF binary, or stores the input in a new one. That is for `target`, unless the input is
 * a code object, which names its own.
 */
aclBinary *input_create_binary(const struct input *input, aclTargetInfo target);

/* Compiles `bin`, the binary of `input`, and prints the log to standard error. */
void input_compile_binary(const struct input *input, aclBinary *bin,
			  const struct build_settings *settings, aclType output_type);

/* Compiles and links `count` inputs to `output_type`, LLVM IR or ISA. */
aclBinary *input_build_program(const struct input *inputs, int count,
			       const struct build_settings *settings, aclType output_type);

aclTargetInfo input_choose_target(const struct input *inputs, int count,
				  const struct build_settings *settings);

/* Returns the names of the kernels, each NUL-terminated. `bin` is the binary of a code object too.
 */
struct buffer list_kernel_names(const aclBinary *bin);

/* Returns the HSA code object of `bin`, or a null span if it has other code or none. */
struct span get_code_object(const aclBinary *bin);

#endif
