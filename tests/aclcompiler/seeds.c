/* acl-seeds DIRECTORY: writes the fixtures and a few binaries of our own, for the fuzzer to vary.
 */
#include "common.h"

int main(int argc, char **argv)
{
	static const char *const chips[] = { "gfx700", "gfx900" };
	char path[4096];

	assert_int_equal(argc, 2);
	for (enum fixture which = 0; which < FIXTURE_COUNT; which++) {
		struct bytes file = fixture_make(which);

		snprintf(path, sizeof(path), "%s/fixture-%d", argv[1], which);
		write_bytes(path, file.data, file.size);
		free(file.data);
	}
	setenv("UNDERSTUDY_CACHE", "0", true);
	cl = aclCompilerInit(nullptr, nullptr);
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		aclBinary *bin =
			build_source(chips[i], "kernel void k(int n) { if (n) printf(\"%d\", n); }",
				     "-fno-bin-llvmir -fno-bin-cg");

		snprintf(path, sizeof(path), "%s/%s", argv[1], chips[i]);
		assert_ok(aclWriteToFile(bin, path));
		aclBinaryFini(bin);
	}
	return aclCompilerFini(cl);
}
