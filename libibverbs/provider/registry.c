#include "provider/registry.h"

#include "abi/export.h"
#include "provider/release.h"
#include "sys/dso.h"

#include <dlfcn.h>
#include <stdlib.h>

static struct driver *_Atomic drivers;

struct driver *registry_get_first_driver(void)
{
	return drivers;
}

/* Runs in a provider's constructor: before main(), or inside any dlopen() call. */
static void register_driver(const struct verbs_device_ops *ops, const char *abi)
{
	struct driver *driver = calloc(1, sizeof(*driver));
	struct driver *_Atomic *tail = &drivers;

	if (!driver) {
		fprintf(stderr, "libibverbs: Warning: couldn't allocate driver for %s\n",
			ops->name);
		return;
	}
	driver->ops = ops;
	driver->abi = abi;
	driver->file = dso_find_path(ops);
	/* A provider cannot be unregistered, so prevent dlclose() from unloading it. */
	if (!dlopen(driver->file, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
		dlerror();
	for (struct driver *last = nullptr; !atomic_compare_exchange_strong(tail, &last, driver);
	     last = nullptr)
		tail = &last->next;
}

#define DEFINE_REGISTER_DRIVER(abi)                                                    \
	void registry_add_driver_##abi(const struct verbs_device_ops *ops)             \
	{                                                                              \
		register_driver(ops, #abi);                                            \
	}                                                                              \
	ABI_BIND(registry_add_driver_##abi, "verbs_register_driver_" #abi "@@IBVERBS_" \
					    "PRIVATE_" #abi)

DEFINE_REGISTER_DRIVER(34);
DEFINE_REGISTER_DRIVER(57);
DEFINE_REGISTER_DRIVER(59);
DEFINE_REGISTER_DRIVER(64);
DEFINE_REGISTER_DRIVER(64amzn0);
DEFINE_REGISTER_DRIVER(65);

/* Providers older than release 13 are unsupported. Old libfabric calls this and needs no effect. */
void registry_ignore_legacy_driver(const char *name, void (*init)(void))
{
}
ABI_BIND(registry_ignore_legacy_driver, "ibv_register_driver@IBVERBS_1.1");

unsigned int driver_get_release(struct driver *driver, struct diagnosis *diagnosis)
{
	if (!driver->release)
		driver->release = release_detect(driver->file, driver->abi, diagnosis);
	return driver->release;
}

unsigned int registry_get_device_release(const struct verbs_device *device)
{
	const char *file;

	for (struct driver *driver = drivers; driver; driver = driver->next)
		if (driver->ops == device->ops)
			return driver_get_release(driver, nullptr);
	/* mlx5 creates its VFIO devices with a second, unregistered verbs_device_ops. */
	file = dso_find_path(device->ops);
	for (struct driver *driver = drivers; driver; driver = driver->next)
		if (!strcmp(driver->file, file))
			return driver_get_release(driver, nullptr);
	return 0;
}
