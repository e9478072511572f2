#include "ir_fixtures.h"

const char *read_ir_fixture(const char *file_name, const char *sed_script)
{
	return run_command("sed '%s' \"$SOURCE_DIR/tests/aclcompiler/spir/%s\"", sed_script,
			   file_name);
}

aclBinary *create_ir_binary(const char *gpu_chip, aclSections section, const char *text)
{
	aclTargetInfo host = launch_get_host_target();
	aclBinary *binary = gpu_chip ? create_binary("hsail64", gpu_chip)
				     : create_binary("x86-64", aclGetChip(&host));

	assert_ok(aclInsertSection(cl, binary, text, strlen(text), section));
	return binary;
}

void expect_unsupported(aclBinary *binary, const char *reason)
{
	assert_int_equal(aclCompile(cl, binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA, nullptr),
			 ACL_UNSUPPORTED);
	assert_log_has(reason);
	aclBinaryFini(binary);
}
