/* Loads the IR fixtures of this directory. */
#ifndef TESTS_ACLCOMPILER_SPIR_IR_FIXTURES_H
#define TESTS_ACLCOMPILER_SPIR_IR_FIXTURES_H

#include "../cpu/program.h"

/* Returns the file after editing it with `sed_script`, valid until the next run_command(). */
const char *read_ir_fixture(const char *file_name, const char *sed_script);

/* A binary with `text` as its `section`. A null `gpu_chip` selects the host's CPU. */
aclBinary *create_ir_binary(const char *gpu_chip, aclSections section, const char *text);

/* Asserts that compiling `binary` fails with ACL_UNSUPPORTED and logs `reason`, and frees it. */
void expect_unsupported(aclBinary *binary, const char *reason);

#endif
