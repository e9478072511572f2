/* A program that loads libibverbs with dlopen(), and unloads it with a device open. */
#include "support/support.h"

#include <infiniband/verbs.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void open_first_device(void *library)
{
	typeof(ibv_get_device_list) *get_device_list = dlsym(library, "ibv_get_device_list");
	typeof(ibv_open_device) *open_device = dlsym(library, "ibv_open_device");
	struct ibv_device **devices = get_device_list(nullptr);

	assert_non_null(devices);
	assert_non_null(open_device(devices[0]));
}

/* The library's threads, fork handlers and signal handlers outlive the handle. */
static void library_stays_loaded_after_dlclose(void **state)
{
	void *library = dlopen(OUR_LIBDIR "/libibverbs.so.1", RTLD_NOW);
	pid_t child;
	int status;

	assert_non_null(library);
	open_first_device(library);
	assert_int_equal(dlclose(library), 0);
	child = fork();
	if (!child)
		_exit(0);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_non_null(dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(library_stays_loaded_after_dlclose) };

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
