/* Symbol version resolution by dlsym and dlvsym. */
#include "support/support.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void dlsym_resolves_version_1_1_and_dlvsym_version_1_0(void **state)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW);
	FILE *exports = fopen(TESTS_DIR "/abi/required/libibverbs.so.1", "r");
	char name[128], version[64];
	int shim_count = 0;

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	assert_non_null(exports);
	while (fscanf(exports, " %127[^@]@%63[^\n]", name, version) == 2) {
		if (strcmp(version, "IBVERBS_1.0") != 0)
			continue;
		assert_non_null(dlvsym(library, name, version));
		assert_ptr_equal(dlsym(library, name), dlvsym(library, name, "IBVERBS_1.1"));
		assert_ptr_not_equal(dlsym(library, name), dlvsym(library, name, version));
		shim_count++;
	}
	assert_int_equal(shim_count, 33);
	fclose(exports);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dlsym_resolves_version_1_1_and_dlvsym_version_1_0),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
