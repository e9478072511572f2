/* Loads libibverbs as NCCL does, and prints the number of devices. */
#include <dlfcn.h>
#include <err.h>
#include <stdio.h>

int main(void)
{
	void *library = dlopen("libibverbs.so", RTLD_NOW);
	void *(*get_device_list)(int *) =
		library ? dlvsym(library, "ibv_get_device_list", "IBVERBS_1.1") : nullptr;
	int device_count = 0;

	if (!get_device_list)
		errx(1, "%s", dlerror());
	get_device_list(&device_count);
	return printf("%d\n", device_count) < 0;
}
